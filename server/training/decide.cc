#include "server/training/decide.h"

#include <cmath>

#include "server/analysis/ranking.h"

namespace scorenet {
namespace {

constexpr size_t kMaxRecallClasses = 100;

// What in the settings has no meaning without a positive class, or "".
std::string_view NeedForPositive(const v1::Settings& settings, bool multi_label) {
  if (!settings.increasing().empty() || !settings.decreasing().empty())
    return "an increasing or decreasing field";
  if (settings.has_scorecard()) return "a scorecard";
  return settings.decision_case() != v1::Settings::DECISION_NOT_SET && !multi_label ? "a threshold" : "";
}

}  // namespace

absl::StatusOr<stored::Decision> StatedDecision(const v1::Settings& settings, const Classes& classes) {
  stored::Decision decision;
  if (!settings.positive().empty()) {
    ASSIGN_OR_RETURN(const uint32_t positive, classes.Find(settings.positive(), "the positive class"));
    decision.set_positive(positive);
  }
  const std::string_view need = NeedForPositive(settings, classes.multi_label);
  if (!need.empty() && !decision.has_positive()) {
    return Invalid("{} needs the positive class; name one of {} with --positive (settings.positive)", need,
                   classes.List());
  }
  if (!need.empty() && need != "a threshold" && classes.task() != Task::kBinary)
    return Invalid("{} needs a model with two classes", need);
  if (settings.has_threshold()) decision.set_threshold(settings.threshold());
  if (settings.has_scorecard()) *decision.mutable_scorecard() = settings.scorecard();
  return decision;
}

void RecordRecalls(const ScoredRows& scored, stored::Statistics& statistics) {
  const size_t classes = scored.targets.classes;
  const auto record = [&](size_t first, size_t end) {
    const std::vector<float> thresholds =
        Ranking(scored, first, end).RecallThresholds(classes == 2 ? 1000 : 200);
    statistics.add_recall_thresholds()->mutable_values()->Add(thresholds.begin(), thresholds.end());
  };
  statistics.clear_recall_thresholds();
  if (scored.targets.task == Task::kMultilabel) return record(0, classes);
  for (size_t k = 0; k < classes && classes <= kMaxRecallClasses; ++k) record(k, k + 1);
}

absl::StatusOr<stored::Decision> Decide(const v1::Settings& settings, const Model& model) {
  ASSIGN_OR_RETURN(stored::Decision decision, StatedDecision(settings, model.classes));
  if (!settings.has_target_recall()) return decision;
  const int list = model.classes.multi_label ? 0 : static_cast<int>(decision.positive());
  if (list >= model.statistics.recall_thresholds_size() ||
      model.statistics.recall_thresholds(list).values().empty()) {
    return Invalid(
        "a target recall needs measured rows of the positive class, and at most {} classes; state a "
        "threshold instead",
        kMaxRecallClasses);
  }
  const auto& thresholds = model.statistics.recall_thresholds(list).values();
  decision.set_threshold(thresholds[std::max(1, static_cast<int>(std::ceil(
                                                    settings.target_recall() * thresholds.size() - 1e-9))) -
                                    1]);
  return decision;
}

}  // namespace scorenet
