#include "server/training/threshold.h"

#include <cmath>

#include "server/analysis/ranking.h"
#include "server/analysis/skill.h"
#include "server/training/settings.h"
#include "server/training/version_record.h"

namespace scorenet {
namespace {

constexpr size_t kMaxRecallClasses = 100;

// The setting that requires a binary model with a positive class, or "".
std::string_view NeedForTwoClasses(const v1::Settings& settings) {
  if (!settings.increasing().empty() || !settings.decreasing().empty())
    return "an increasing or decreasing field";
  return settings.has_scorecard() ? "a scorecard" : "";
}

// The rows are gone, so the measures that depend on the threshold cannot be taken again.
void DropDecisionMeasures(v1::Evaluation& evaluation) {
  evaluation.clear_accuracy();
  evaluation.clear_micro_f1();
  evaluation.clear_macro_f1();
  evaluation.clear_confusion();
  for (v1::ClassMeasures& measures : *evaluation.mutable_classes()) {
    measures.clear_selection_rate();
    measures.clear_precision();
    measures.clear_recall();
    measures.clear_f1();
  }
}

}  // namespace

absl::StatusOr<stored::Decision> DecisionFromSettings(const v1::Settings& settings, const Classes& classes) {
  stored::Decision decision;
  if (!settings.positive().empty()) {
    ASSIGN_OR_RETURN(const uint32_t positive, classes.Find(settings.positive(), "the positive class"));
    decision.set_positive(positive);
  }
  const std::string_view need = NeedForTwoClasses(settings);
  const bool has_threshold =
      settings.decision_case() != v1::Settings::DECISION_NOT_SET && !classes.multi_label;
  if ((has_threshold || !need.empty()) && !decision.has_positive()) {
    return Invalid("{} needs the positive class; name one of {} with `settings.positive`",
                   need.empty() ? "a threshold" : need, classes.List());
  }
  if (!need.empty() && classes.task() != Task::kBinary)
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

// For calibrated probabilities, the threshold that maximises F1 is half of that F1 (Lipton, Elkan and
// Naryanaswamy, 2014), which is far steadier than the best threshold of a sample. Each class gets the mean of
// its own and of the one for micro-F1, so that a rare class is not given to every other row.
void ChooseClassThresholds(const ScoredRows& scored, stored::Decision& decision) {
  decision.clear_class_thresholds();
  if (scored.targets.task != Task::kMultilabel || scored.rows.size() < kFewRows) return;
  const double overall = Ranking(scored, 0, scored.targets.classes).BestF1();
  for (size_t k = 0; k < scored.targets.classes && overall > 0; ++k) {
    const double own = Ranking(scored, k, k + 1).BestF1();
    decision.add_class_thresholds(own > 0 ? static_cast<float>(own + overall) / 4 : 0.5F);
  }
}

absl::StatusOr<stored::Decision> Decide(const v1::Settings& settings, const Model& model) {
  ASSIGN_OR_RETURN(stored::Decision decision, DecisionFromSettings(settings, model.classes));
  *decision.mutable_class_thresholds() = model.decision.class_thresholds();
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

absl::StatusOr<TrainedModel> Rethreshold(TrainedModel version, const v1::Settings& change) {
  RETURN_IF_ERROR(CheckSettings(change));
  v1::Settings& settings = *version.info.mutable_settings();
  settings.clear_decision();
  settings.MergeFrom(change);
  ASSIGN_OR_RETURN(const stored::Decision decision, Decide(settings, version.model));
  if (version.model.decision.has_positive() && decision.positive() != version.model.decision.positive()) {
    return Invalid("the positive class is {}; only training can change it",
                   Quoted(version.model.classes.names[version.model.decision.positive()]));
  }
  version.model.decision = decision;
  version.info.set_origin(v1::VersionInfo::RETHRESHOLDED);
  if (version.info.has_evaluation()) DropDecisionMeasures(*version.info.mutable_evaluation());
  Describe(version.model, version.info);
  return version;
}

}  // namespace scorenet
