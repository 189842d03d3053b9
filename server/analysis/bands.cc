#include "server/analysis/bands.h"

#include <absl/time/civil_time.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace scorenet {
namespace {

constexpr size_t kPositions = Bin::kCount - Bin::kOrdinary;

Bands StartBands() {
  return {{"(missing)", "(unseen)", "(special)"}, {Bin::kMissing, Bin::kUnseen, Bin::kSpecial}};
}

// Merges adjacent bins into about `parts` equal-frequency bands. `lowest` formats a bin's lower bound.
Bands PoolNeighbours(std::span<const uint64_t> counts, size_t parts,
                     const std::function<std::string(size_t)>& lowest) {
  const auto ordinary = counts.subspan(Bin::kOrdinary);
  const uint64_t total = std::ranges::fold_left(ordinary, uint64_t{0}, std::plus());
  const bool has_few =
      static_cast<size_t>(std::ranges::count_if(ordinary, [](uint64_t count) { return count > 0; })) <= parts;
  Bands bands = StartBands();
  bands.labels.emplace_back("all");
  uint64_t in_band = 0;
  for (size_t position = 0; position < kPositions; ++position) {
    const bool is_full =
        has_few ? in_band > 0 : (2 * in_band + ordinary[position]) * parts > 2 * total && in_band > 0;
    if (is_full && ordinary[position] > 0) {
      if (bands.labels.size() == Bin::kOrdinary + 1) bands.labels.back() = "below " + lowest(position);
      bands.labels.push_back("from " + lowest(position));
      in_band = 0;
    }
    in_band += ordinary[position];
    bands.of_bin[Bin::kOrdinary + position] = bands.labels.size() - 1;
  }
  return bands;
}

Bands PoolRareLevels(std::span<const uint64_t> counts, size_t parts, const stored::Terms& levels) {
  const uint64_t total = std::ranges::fold_left(counts, uint64_t{0}, std::plus());
  const size_t named = std::min<size_t>(levels.names_size(), kPositions - 1);
  Bands bands = StartBands();
  std::vector<size_t> pooled;
  for (size_t position = 0; position < kPositions; ++position) {
    if (position >= named || (named > parts && counts[Bin::kOrdinary + position] * parts * 5 < total)) {
      pooled.push_back(position);
      continue;
    }
    bands.of_bin[Bin::kOrdinary + position] = bands.labels.size();
    bands.labels.push_back(levels.names(static_cast<int>(position)));
  }
  for (const size_t position : pooled) bands.of_bin[Bin::kOrdinary + position] = bands.labels.size();
  bands.labels.emplace_back("(other)");
  return bands;
}

std::string LowestOfElement(const stored::Vectors& vectors, int input, size_t position) {
  double deviations = (static_cast<double>(position) - kCentrePosition) / kPositionsPerDeviation;
  if (vectors.squash()) deviations /= std::sqrt(std::max(1e-6, 1 - std::pow(deviations / kSoftClipLimit, 2)));
  return fmt::format("{:.4g}", vectors.shifts(input) + deviations / vectors.scales(input));
}

std::string LowestOfField(const stored::Field& field, size_t position) {
  if (field.knots().empty())
    return fmt::format("{:.0f} {}", std::ldexp(0.5, static_cast<int>(position)),
                       field.type() == v1::TEXT ? "words" : "keys");
  const double knot =
      field.knots(std::min(static_cast<int>(position) << BinShift(field), field.knots_size() - 1));
  if (field.type() == v1::NUMBER) return fmt::format("{:.7g}", knot);
  if (field.type() == v1::TIME) {
    const auto minutes = static_cast<int>(std::clamp(60 * knot + 0.001, 0.0, 1440.0));
    return fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
  }
  return absl::FormatCivilTime(absl::CivilDay() + static_cast<int64_t>(std::clamp(knot, -1e7, 1e7)));
}

}  // namespace

std::span<const uint64_t> TrainingCounts(const Model& model, size_t series) {
  return {model.statistics.bin_counts().data() + series * Bin::kCount, Bin::kCount};
}

Bands BandsOfField(const Model& model, size_t field, size_t parts) {
  const stored::Encoder& encoder = model.encoder->stored();
  const std::span<const uint64_t> counts = TrainingCounts(model, field + 1);
  const auto index = static_cast<int>(field);
  if (encoder.has_vectors())
    return PoolNeighbours(counts, parts,
                          [&](size_t at) { return LowestOfElement(encoder.vectors(), index, at); });
  const stored::Field& stored = encoder.fields(index);
  if (stored.type() == v1::CATEGORY || stored.type() == v1::BOOLEAN)
    return PoolRareLevels(counts, parts, stored.terms());
  return PoolNeighbours(counts, parts, [&](size_t at) { return LowestOfField(stored, at); });
}

Bands OneOrdinaryBand() {
  Bands bands = StartBands();
  std::fill(bands.of_bin.begin() + Bin::kOrdinary, bands.of_bin.end(), bands.labels.size());
  bands.labels.emplace_back("all");
  return bands;
}

Bands BandsOfScore(const Model& model) {
  const auto& cuts = model.statistics.score_cuts();
  return PoolNeighbours(TrainingCounts(model, 0), kPositions, [&](size_t at) {
    return fmt::format("{:.4g}", static_cast<int>(at) <= cuts.size() ? cuts[static_cast<int>(at) - 1] : 1);
  });
}

}  // namespace scorenet
