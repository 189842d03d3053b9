#include "server/training/version_record.h"

#include <bit>

#include "server/analysis/skill.h"
#include "server/base/hash.h"
#include "server/model/reason_codes.h"
#include "server/training/stacking/folds.h"
#include "server/training/threshold.h"
#include "server/training/typing/name_hints.h"

namespace scorenet {

ScoredDataset ScoreHeldOut(const Targets& targets, std::span<const uint32_t> rows, Matrix logits) {
  ScoredDataset dataset{.targets = {.task = targets.task, .classes = targets.classes},
                        .probabilities = std::vector<float>(rows.size() * targets.classes),
                        .rows = AllRows(rows.size())};
  ToClassProbabilities(targets.task, logits, dataset.probabilities.data());
  for (const uint32_t row : rows) dataset.targets.Append(targets, row);
  return dataset;
}

absl::StatusOr<ScoredDataset> ScoreValidation(const Model& model, const v1::Settings& settings,
                                              const Spool& validation, ThreadPool& workers) {
  Evaluator evaluator(model, settings, "", workers);
  const absl::Status added = validation.ForEach([&](const Table& table) { return evaluator.Add(table); });
  absl::StatusOr<ScoredDataset> dataset = added.ok() ? evaluator.Finish() : added;
  if (dataset.ok()) return dataset;
  return InValidationRows(dataset.status());
}

absl::Status EvaluateAndSetThreshold(const TrainingJob& job, const ScoredDataset* held_out,
                                     ThreadPool& workers, TrainedModel& trained) {
  Model& model = trained.model;
  trained.info.set_validated(job.validation.rows() > 0);
  if (trained.info.validated()) {
    ASSIGN_OR_RETURN(trained.validation, ScoreValidation(model, job.settings, job.validation, workers));
  }
  const ScoredDataset* dataset = trained.validation ? &*trained.validation : held_out;
  if (held_out != nullptr) {
    RecordRecalls(dataset->scored(), model.statistics);
    ChooseClassThresholds(held_out->scored(), model.decision);
    ASSIGN_OR_RETURN(model.decision, Decide(job.settings, model));
  }
  trained.info.clear_evaluation();
  if (dataset != nullptr) *trained.info.mutable_evaluation() = dataset->Evaluate(model);
  Describe(model, trained.info);
  return absl::OkStatus();
}

void RecordRows(const TrainingSet& rows, const LabelledRows& labelled, v1::VersionInfo& info) {
  const Targets& targets = labelled.targets;
  v1::TrainingInfo& training = *info.mutable_training();
  training.set_rows(targets.rows());
  training.set_unlabelled_rows(labelled.unlabelled_rows);
  uint64_t fingerprint = rows.fingerprint();
  for (size_t row = 0; row < targets.rows(); ++row)
    fingerprint =
        Combine(Combine(fingerprint, targets.LabelHash(row)), std::bit_cast<uint32_t>(targets.weights[row]));
  training.set_fingerprint(fmt::format("{:016x}", fingerprint));
  info.mutable_notes()->Assign(labelled.notes.begin(), labelled.notes.end());
}

void RecordLearningCurve(const std::vector<EpochLoss>& curve, std::chrono::steady_clock::time_point start,
                         v1::TrainingInfo& training) {
  training.set_seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  for (const EpochLoss& loss : curve) {
    v1::EpochLoss& point = *training.add_learning_curve();
    point.set_training(loss.training);
    point.set_held_out(loss.held_out);
  }
}

void AddFieldWarnings(const Model& model, v1::VersionInfo& info) {
  const ReasonCodes codes(model, info.settings());
  // A list of names, cut short as a list of classes is.
  Classes barred;
  Classes uncoded;
  for (uint32_t source = 0; const stored::Field& field : model.encoder->stored().fields()) {
    if (IsNamedLikeProtectedTrait(field.name())) barred.names.push_back(field.name());
    if (codes.Of(source++) == nullptr) uncoded.names.push_back(field.name());
  }
  if (!barred.names.empty()) {
    info.add_warnings(
        fmt::format("the model uses {}, which lenders are usually barred from deciding on; to leave such "
                    "fields out, use `settings.ignore`",
                    barred.List()));
  }
  if (!info.settings().reasons().empty() && !uncoded.names.empty())
    info.add_warnings(fmt::format("`settings.reasons` has no code for {}, so their reasons have no wording",
                                  uncoded.List()));
}

void AddQualityWarnings(const Model& model, v1::VersionInfo& info) {
  for (const v1::FieldInfo& field : info.fields()) {
    if (!field.leaks_label()) continue;
    info.add_warnings(
        fmt::format("field {} alone gives the label away; if it is not known at the time of a decision, "
                    "leave it out with `settings.ignore`",
                    Quoted(field.name())));
  }
  const stored::Statistics& statistics = model.statistics;
  // A correction has no measures of its own, and keeps its parent's skill.
  const bool is_chance =
      info.evaluation().has_roc_auc() ? info.evaluation().roc_auc() < 0.53 : statistics.skill() <= 0;
  if (statistics.rows() < kFewRows) {
    info.add_warnings(
        fmt::format("{} rows are too few to calibrate or measure a model; do not rely on its probabilities",
                    statistics.rows()));
  } else if (!info.training().transformer_precision().empty() && info.has_evaluation() && !info.validated() &&
             info.evaluation().rows() < kFewRows) {
    info.add_warnings(
        fmt::format("fine-tuning could hold out only {} rows, so its calibration and metrics are rough; "
                    "`settings.frozen` measures on every row",
                    info.evaluation().rows()));
  } else if (is_chance) {
    info.add_warnings("the model ranks rows no better than chance");
  }
}

void Describe(const Model& model, v1::VersionInfo& info) {
  info.mutable_classes()->Assign(model.classes.names.begin(), model.classes.names.end());
  info.set_multi_label(model.classes.multi_label);
  model.decision.has_threshold() ? info.set_threshold(model.decision.threshold()) : info.clear_threshold();
  *info.mutable_class_thresholds() = model.decision.class_thresholds();
  if (info.has_threshold()) info.clear_class_thresholds();
  info.set_takes_vectors(model.encoder->stored().has_vectors());
  info.set_width(model.encoder->stored().vectors().width());
  v1::TrainingInfo& training = *info.mutable_training();
  training.clear_hidden();
  training.clear_trees();
  training.clear_parameters();
  for (const PartHandle& part : model.ensemble.parts) part->Describe(training);
}

}  // namespace scorenet
