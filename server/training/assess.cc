#include "server/training/assess.h"

#include <bit>

#include "server/base/hash.h"
#include "server/training/decide.h"
#include "server/training/folds.h"

namespace scorenet {

Assessment FromHeldOut(const Targets& targets, std::span<const uint32_t> rows, Matrix logits) {
  Assessment assessment{.targets = {.task = targets.task, .classes = targets.classes},
                        .probabilities = std::vector<float>(rows.size() * targets.classes),
                        .rows = AllRows(rows.size())};
  ToClassProbabilities(targets.task, logits, assessment.probabilities.data());
  for (const uint32_t row : rows) {
    assessment.targets.weights.push_back(targets.weights[row]);
    if (!targets.labels.empty()) assessment.targets.labels.push_back(targets.labels[row]);
    for (size_t k = 0; k < targets.classes && targets.labels.empty(); ++k)
      assessment.targets.flags.push_back(targets.HasClass(row, k));
  }
  return assessment;
}

absl::StatusOr<Assessment> FromValidation(const Model& model, const v1::Settings& settings,
                                          const Spool& validation, Workers& workers) {
  Evaluator evaluator(model, settings, "", workers);
  const absl::Status added = validation.ForEach([&](const Table& table) { return evaluator.Add(table); });
  absl::StatusOr<Assessment> assessment = added.ok() ? evaluator.Finish() : added;
  if (assessment.ok()) return assessment;
  return InValidationRows(assessment.status());
}

absl::Status Conclude(const TrainingJob& job, const Assessment& held_out, Threshold threshold,
                      Workers& workers, Trained& trained) {
  Model& model = trained.model;
  trained.info.set_validated(job.validation.rows() > 0);
  ASSIGN_OR_RETURN(
      const Assessment validated,
      trained.info.validated() ? FromValidation(model, job.settings, job.validation, workers) : Assessment());
  const Assessment& assessment = trained.info.validated() ? validated : held_out;
  if (threshold == Threshold::kChoose) {
    RecordRecalls(assessment.scored(), model.statistics);
    ASSIGN_OR_RETURN(model.decision, Decide(job.settings, model));
  }
  *trained.info.mutable_evaluation() = assessment.Evaluate(model);
  Describe(model, trained.info);
  return absl::OkStatus();
}

void RecordTraining(const TrainingSet& rows, const Targets& targets, const std::vector<EpochLoss>& curve,
                    std::chrono::steady_clock::time_point start, v1::TrainingInfo& training) {
  training.set_seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  training.clear_learning_curve();
  training.set_rows(targets.rows());
  training.set_unlabelled_rows(rows.unlabelled_rows());
  uint64_t fingerprint = rows.fingerprint();
  for (const uint32_t label : targets.labels) fingerprint = Combine(fingerprint, label);
  for (const bool flag : targets.flags) fingerprint = Combine(fingerprint, flag ? 1 : 0);
  for (const float weight : targets.weights)
    fingerprint = Combine(fingerprint, std::bit_cast<uint32_t>(weight));
  training.set_fingerprint(fmt::format("{:016x}", fingerprint));
  for (const EpochLoss& loss : curve) {
    v1::EpochLoss& point = *training.add_learning_curve();
    point.set_training(loss.training);
    point.set_held_out(loss.held_out);
  }
}

void Describe(const Model& model, v1::VersionInfo& info) {
  info.mutable_classes()->Assign(model.classes.names.begin(), model.classes.names.end());
  info.set_multi_label(model.classes.multi_label);
  model.decision.has_threshold() ? info.set_threshold(model.decision.threshold()) : info.clear_threshold();
  info.set_takes_vectors(model.encoder->stored().has_vectors());
  info.set_width(model.encoder->stored().vectors().width());
  v1::TrainingInfo& training = *info.mutable_training();
  const std::vector<Layer>& layers = model.ensemble->members.front().layers;
  training.clear_hidden();
  for (size_t i = 0; i + 1 < layers.size(); ++i) training.add_hidden(layers[i].units());
  training.set_members(model.ensemble->members.size());
  training.set_parameters(model.ensemble->CountParameters());
}

}  // namespace scorenet
