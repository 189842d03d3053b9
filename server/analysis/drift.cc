#include "server/analysis/drift.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/analysis/bands.h"
#include "server/analysis/ranking.h"
#include "server/kernels/sort.h"

namespace scorenet {
namespace {

constexpr size_t kBands = 10;
// The usual PSI floor on a band's share, since an empty band's logarithm would be infinite.
constexpr double kPsiShareFloor = 1e-4;

template <typename Visit>
void ForEachScore(const Model& model, std::span<const float> probabilities, const Visit& visit) {
  const size_t classes = model.classes.names.size();
  const bool has_class = model.statistics.has_watched_class();
  const size_t klass = model.statistics.watched_class();
  for (size_t at = 0; at < probabilities.size(); at += classes) {
    visit(has_class ? probabilities[at + klass] : std::ranges::max(probabilities.subspan(at, classes)));
  }
}

void Compare(const Bands& bands, std::span<const uint64_t> training, std::span<const uint64_t> recent,
             v1::FieldDrift& drift) {
  const auto shares = [&](std::span<const uint64_t> counts) {
    const double total = std::ranges::fold_left(counts, 0.0, std::plus());
    std::vector<double> by_band(bands.labels.size());
    for (size_t bin = 0; bin < Bin::kCount; ++bin)
      by_band[bands.of_bin[bin]] += Share(static_cast<double>(counts[bin]), total);
    return by_band;
  };
  const std::vector<double> before = shares(training);
  const std::vector<double> now = shares(recent);
  double psi = 0;
  for (size_t i = 0; i < bands.labels.size(); ++i) {
    if (before[i] == 0 && now[i] == 0) continue;
    v1::DriftBand& band = *drift.add_bands();
    band.set_label(bands.labels[i]);
    band.set_training(before[i]);
    band.set_recent(now[i]);
    const double expected = std::max(before[i], kPsiShareFloor);
    const double actual = std::max(now[i], kPsiShareFloor);
    psi += (actual - expected) * std::log(actual / expected);
  }
  drift.set_rows(std::ranges::fold_left(recent, uint64_t{0}, std::plus()));
  if (drift.rows() > 0) drift.set_psi(psi);
  drift.set_missing_rate(now[Bin::kMissing]);
  drift.set_unseen_rate(now[Bin::kUnseen]);
  drift.set_training_missing_rate(before[Bin::kMissing]);
}

// Whether many more dates than in training are at the end of the training range or after it, as the dates of
// new applications are, but not the applicants' birthdays.
bool DatesAdvancedPastTraining(const stored::Field& field, std::span<const uint64_t> training,
                               std::span<const uint64_t> recent) {
  if (field.type() != v1::DATE) return false;
  const size_t last = Bin::Ordinary((field.knots_size() - 1) >> BinShift(field));
  const auto share = [last](std::span<const uint64_t> counts) {
    return Share(static_cast<double>(counts[last]),
                 std::accumulate(counts.begin() + Bin::kOrdinary, counts.end(), 0.0));
  };
  return share(recent) > share(training) + 0.05;
}

}  // namespace

void CountScores(const Model& model, std::span<const float> probabilities, std::span<uint64_t> counts) {
  // A fixed length lets the compiler compare with all cuts at once.
  std::array<float, 12> cuts{};
  std::fill(std::ranges::copy(model.statistics.score_cuts(), cuts.begin()).out, cuts.end(), HUGE_VALF);
  ForEachScore(model, probabilities, [&](float score) {
    int position = 0;
    for (const float cut : cuts) position += cut <= score ? 1 : 0;
    ++counts[Bin::kOrdinary + position];
  });
}

void CountBins(std::span<const uint8_t> bins, std::span<uint64_t> counts) {
  const size_t fields = counts.size() / Bin::kCount - 1;
  for (size_t at = 0; at < bins.size(); at += fields) {
    for (size_t field = 0; field < fields; ++field) ++counts[(field + 1) * Bin::kCount + bins[at + field]];
  }
}

void RecordDriftReference(std::span<const float> probabilities, std::span<const uint8_t> bins, Model& model) {
  stored::Statistics& statistics = model.statistics;
  if (model.classes.task() == Task::kBinary) statistics.set_watched_class(1);
  if (model.decision.has_positive()) statistics.set_watched_class(model.decision.positive());
  std::vector<float> scores;
  ForEachScore(model, probabilities, [&](float score) { scores.push_back(score); });
  Sort(scores);
  statistics.clear_score_cuts();
  // Sampling alone gives a PSI of about (bands - 1) / rows, so few rows get few bands.
  const size_t bands = std::clamp<size_t>(scores.size() / 40, 2, kBands);
  for (size_t band = 1; band < bands; ++band) {
    // Served scores differ a little from held-out ones, so a cut must not lie on a value that many rows
    // share.
    const auto below = scores.begin() + static_cast<ptrdiff_t>(scores.size() * band / bands);
    const auto above = std::upper_bound(below, scores.end(), *below);
    if (above == scores.end()) break;
    const float cut = std::midpoint(*below, *above);
    if (statistics.score_cuts().empty() || cut > *statistics.score_cuts().rbegin())
      statistics.add_score_cuts(cut);
  }
  std::vector<uint64_t> counts((1 + BinnedFields(model.encoder->stored())) * Bin::kCount);
  CountScores(model, probabilities, counts);
  CountBins(bins, counts);
  statistics.mutable_bin_counts()->Assign(counts.begin(), counts.end());
}

v1::Drift MeasureDrift(const Model& model, std::span<const uint64_t> counts) {
  const auto recent = [&](size_t series) { return counts.subspan(series * Bin::kCount, Bin::kCount); };
  v1::Drift drift;
  drift.mutable_score()->set_name(
      model.statistics.has_watched_class()
          ? fmt::format("p({})", model.classes.names[model.statistics.watched_class()])
          : "highest probability");
  Compare(BandsOfScore(model), TrainingCounts(model, 0), recent(0), *drift.mutable_score());
  drift.set_rows(drift.score().rows());
  const stored::Encoder& encoder = model.encoder->stored();
  for (size_t i = 0; i < BinnedFields(encoder); ++i) {
    v1::FieldDrift& field = *drift.add_fields();
    field.set_name(model.encoder->NameOf(
        encoder.has_vectors() ? encoder.vectors().dense_elements(static_cast<int>(i)) : i));
    // Time moving on is no drift, so all such dates are one band.
    const bool has_moved_on =
        !encoder.has_vectors() && DatesAdvancedPastTraining(encoder.fields(static_cast<int>(i)),
                                                            TrainingCounts(model, i + 1), recent(i + 1));
    Compare(has_moved_on ? OneOrdinaryBand() : BandsOfField(model, i, kBands), TrainingCounts(model, i + 1),
            recent(i + 1), field);
  }
  return drift;
}

}  // namespace scorenet
