#include "server/analysis/measures.h"

#include <array>

#include "server/analysis/ranking.h"
#include "server/model/decision.h"

namespace scorenet {
namespace {

constexpr size_t kMaxConfusionClasses = 100;
constexpr size_t kMaxTabledClasses = 10;

// For one class, the total weight of its actual, predicted and true-positive rows.
struct Tally {
  double actual = 0;
  double chosen = 0;
  double both = 0;

  double f1() const { return Share(2 * both, actual + chosen); }
};

size_t GivenClass(const ScoredRows& scored, size_t row, const stored::Decision& decision) {
  return scored.given != nullptr ? scored.given->labels[row] : ChooseClass(decision, scored.Of(row));
}

bool IsGiven(const ScoredRows& scored, size_t row, size_t klass, const stored::Decision& decision) {
  return scored.given != nullptr ? scored.given->HasClass(row, klass)
                                 : IsChosen(decision, klass, scored.Of(row)[klass]);
}

class CalibrationGaps {
 public:
  void Add(float probability, bool outcome, double weight) {
    const size_t bin = std::min(static_cast<size_t>(probability * 10.0), gaps_.size() - 1);
    gaps_[bin] += weight * (static_cast<double>(probability) - (outcome ? 1 : 0));
    total_ += weight;
  }

  double Mean() const {
    double sum = 0;
    for (const double gap : gaps_) sum += std::abs(gap);
    return Share(sum, total_);
  }

 private:
  std::array<double, 10> gaps_{};
  double total_ = 0;
};

struct Totals {
  double weight = 0;
  double correct = 0;
  double log_loss = 0;
  double squares = 0;
  CalibrationGaps calibration;
  std::vector<Tally> tallies;
  // [classes, classes], if it is kept.
  std::vector<double> confusion;

  void AddSingle(const ScoredRows& scored, size_t row, double row_weight, const stored::Decision& decision) {
    const std::span<const float> probabilities = scored.Of(row);
    const size_t label = scored.targets.labels[row];
    const size_t chosen = GivenClass(scored, row, decision);
    tallies[label].actual += row_weight;
    tallies[chosen].chosen += row_weight;
    if (chosen == label) {
      tallies[label].both += row_weight;
      correct += row_weight;
    }
    if (!confusion.empty()) confusion[label * tallies.size() + chosen] += row_weight;
    log_loss += row_weight * NegativeLogLikelihood(probabilities[label]);
    for (size_t k = 0; k < probabilities.size(); ++k) AddSquare(probabilities[k], k == label, row_weight);
    const size_t judged = decision.has_positive() ? decision.positive() : ChooseClass({}, probabilities);
    calibration.Add(probabilities[judged], judged == label, row_weight);
  }

  void AddMulti(const ScoredRows& scored, size_t row, double row_weight, const stored::Decision& decision) {
    bool all_correct = true;
    for (size_t k = 0; k < tallies.size(); ++k) {
      const float probability = scored.Of(row)[k];
      const bool actual = scored.targets.HasClass(row, k);
      const bool chosen = IsGiven(scored, row, k, decision);
      tallies[k].actual += actual ? row_weight : 0;
      tallies[k].chosen += chosen ? row_weight : 0;
      tallies[k].both += actual && chosen ? row_weight : 0;
      all_correct = all_correct && actual == chosen;
      log_loss += row_weight * NegativeLogLikelihood(actual ? probability : 1.0 - probability);
      AddSquare(probability, actual, row_weight);
      calibration.Add(probability, actual, row_weight);
    }
    correct += all_correct ? row_weight : 0;
  }

  void AddSquare(float probability, bool outcome, double row_weight) {
    const double error = static_cast<double>(probability) - (outcome ? 1 : 0);
    squares += row_weight * error * error;
  }
};

void AddClasses(const ScoredRows& scored, const Classes& classes, const stored::Decision& decision,
                Detail detail, const Totals& totals, v1::Evaluation& evaluation) {
  Tally pooled;
  double f1_sum = 0;
  double area_sum = 0;
  double areas = 0;
  for (size_t k = 0; k < classes.names.size(); ++k) {
    const Tally& tally = totals.tallies[k];
    v1::ClassMeasures& measures = *evaluation.add_classes();
    measures.set_name(classes.names[k]);
    measures.set_support(tally.actual);
    measures.set_selection_rate(Share(tally.chosen, totals.weight));
    measures.set_precision(Share(tally.both, tally.chosen));
    measures.set_recall(Share(tally.both, tally.actual));
    measures.set_f1(tally.f1());
    const Ranking ranking(scored, k, k + 1);
    ranking.AddAreas(measures);
    const bool is_of_interest =
        decision.has_positive() ? k == decision.positive() : classes.names.size() <= kMaxTabledClasses;
    if (detail == Detail::kWithTables && is_of_interest) ranking.AddTables(measures);
    pooled = {pooled.actual + tally.actual, pooled.chosen + tally.chosen, pooled.both + tally.both};
    f1_sum += tally.f1();
    area_sum += measures.roc_auc();
    areas += measures.has_roc_auc() ? 1 : 0;
  }
  evaluation.set_micro_f1(pooled.f1());
  evaluation.set_macro_f1(f1_sum / static_cast<double>(classes.names.size()));
  if (areas > 0) evaluation.set_roc_auc(area_sum / areas);
}

}  // namespace

bool IsCorrect(const ScoredRows& scored, size_t row, const stored::Decision& decision) {
  if (scored.targets.task != Task::kMultilabel)
    return GivenClass(scored, row, decision) == scored.targets.labels[row];
  for (size_t k = 0; k < scored.targets.classes; ++k) {
    if (IsGiven(scored, row, k, decision) != scored.targets.HasClass(row, k)) return false;
  }
  return true;
}

v1::Evaluation Measure(const ScoredRows& scored, const Classes& classes, const stored::Decision& decision,
                       Detail detail) {
  const size_t count = classes.names.size();
  const bool has_confusion =
      detail == Detail::kWithTables && !classes.multi_label && count <= kMaxConfusionClasses;
  Totals totals{.tallies = std::vector<Tally>(count),
                .confusion = std::vector<double>(has_confusion ? count * count : 0)};
  for (const uint32_t row : scored.rows) {
    const double weight = scored.targets.weights[row];
    totals.weight += weight;
    classes.multi_label ? totals.AddMulti(scored, row, weight, decision)
                        : totals.AddSingle(scored, row, weight, decision);
  }
  const double cells = totals.weight * static_cast<double>(count);
  v1::Evaluation evaluation;
  evaluation.set_rows(scored.rows.size());
  evaluation.set_accuracy(Share(totals.correct, totals.weight));
  evaluation.set_log_loss(Share(totals.log_loss, classes.multi_label ? cells : totals.weight));
  evaluation.set_brier_score(
      Share(totals.squares, classes.task() == Task::kMulticlass ? totals.weight : cells));
  evaluation.set_calibration_error(totals.calibration.Mean());
  AddClasses(scored, classes, decision, detail, totals, evaluation);
  for (auto row = totals.confusion.begin(); row != totals.confusion.end();
       row += static_cast<ptrdiff_t>(count)) {
    evaluation.add_confusion()->mutable_predicted()->Add(row, row + static_cast<ptrdiff_t>(count));
  }
  return evaluation;
}

}  // namespace scorenet
