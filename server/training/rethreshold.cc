#include "server/training/rethreshold.h"

#include "server/training/assess.h"
#include "server/training/decide.h"
#include "server/training/settings.h"

namespace scorenet {
namespace {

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

absl::StatusOr<Trained> Rethreshold(Trained version, const v1::Settings& change) {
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
