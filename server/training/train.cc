#include "server/training/train.h"

#include <algorithm>
#include <chrono>

#include "server/analysis/leaks.h"
#include "server/base/hash.h"
#include "server/base/limits.h"
#include "server/features/fit.h"
#include "server/training/assess.h"
#include "server/training/committee.h"
#include "server/training/decide.h"
#include "server/training/encode_all.h"
#include "server/training/learn.h"
#include "server/training/weighting.h"

namespace scorenet {
namespace {

absl::Status CheckLabels(const Labelled& labelled) {
  const Targets& targets = labelled.targets;
  if (labelled.classes.multi_label) {
    for (size_t i = targets.classes; i < targets.flags.size(); ++i) {
      if (targets.flags[i] != targets.flags[i - targets.classes]) return absl::OkStatus();
    }
    return Invalid("every row has the same classes; training needs rows that differ");
  }
  if (std::ranges::min(targets.labels) == std::ranges::max(targets.labels)) {
    return Invalid("every row has the one class {}; training needs at least two",
                   Quoted(labelled.classes.names[targets.labels[0]]));
  }
  if (targets.classes > 50 && 2 * targets.classes > targets.rows()) {
    return Invalid("{} rows have {} classes; is the label a number or an identifier?", targets.rows(),
                   targets.classes);
  }
  return absl::OkStatus();
}

// Each wide input has a weight for each output, in four matrices for each fit that is under way.
size_t MaxWideInputs(size_t outputs) {
  return std::min<size_t>(2'000'000, 32'000'000 / Matrix::StrideFor(outputs));
}

absl::StatusOr<FittedEncoder> FitEncoder(TrainingJob& job, const Labelled& labelled, Workers& workers) {
  ASSIGN_OR_RETURN(const stored::Decision decision, StatedDecision(job.settings, labelled.classes));
  FitOptions options{.declarations = job.rows.declarations(),
                     .squash = !job.settings.has_hidden(),
                     .max_wide = IsAutomatic(job.settings) ? MaxWideInputs(labelled.targets.outputs()) : 0,
                     .positive_sign = decision.positive() == 1 ? 1 : -1,
                     .word_vectors = std::move(job.word_vectors)};
  return job.rows.has_vectors() ? FitVectors(job.rows.spool(), options)
                                : FitRecords(job.rows.spool(), std::move(options), workers);
}

// What is left of the memory for the networks.
absl::StatusOr<size_t> SpareMemory(const EncodedSet& set, const InputLayout& layout, size_t outputs,
                                   const Resources& resources) {
  const size_t fits = layout.wide == 0 ? 0 : std::min<size_t>(resources.workers.size() + 1, 6);
  const size_t floats =
      (4 * fits * layout.wide + (5 + 2 * fits) * set.inputs.rows()) * Matrix::StrideFor(outputs);
  const size_t used = set.bytes() + floats * sizeof(float);
  if (used <= resources.memory_bytes) return resources.memory_bytes - used;
  return Exhausted("{} rows with {} outputs need {} MB, and the server allows a training {} MB",
                   set.inputs.rows(), outputs, used / limits::kMegabyte,
                   resources.memory_bytes / limits::kMegabyte);
}

void AddWarnings(const Encoder& encoder, const EncodedSet& set, const Targets& targets,
                 v1::VersionInfo& info) {
  for (const size_t field : FindLeaks(set.bins, encoder.stored().fields_size(), targets)) {
    info.add_warnings(
        fmt::format("field {} alone gives the label away; if it is not known at the time of a decision, "
                    "leave it out with --ignore (settings.ignore)",
                    Quoted(encoder.stored().fields(static_cast<int>(field)).name())));
  }
  if (targets.rows() < kFewRows) {
    info.add_warnings(
        fmt::format("{} rows are too few to calibrate or measure a model; do not rely on its probabilities",
                    targets.rows()));
  } else if (info.evaluation().has_roc_auc() && info.evaluation().roc_auc() < 0.53) {
    info.add_warnings("the model ranks rows no better than chance");
  }
}

void RecordTraining(const TrainingSet& rows, const Targets& targets, const std::vector<EpochLoss>& curve,
                    v1::TrainingInfo& training) {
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

}  // namespace

absl::Status InValidationRows(const absl::Status& error) {
  return Error(error.code(), "in the validation rows, {}", MessageOf(error));
}

absl::StatusOr<Trained> Train(TrainingJob job, const Resources& resources) {
  const auto start = std::chrono::steady_clock::now();
  resources.monitor.Start("encoding");
  ASSIGN_OR_RETURN(const Labelled labelled, job.rows.FinishLabels());
  RETURN_IF_ERROR(CheckLabels(labelled));
  ASSIGN_OR_RETURN(const Targets weighted, WithClassWeights(labelled, job.settings));
  ASSIGN_OR_RETURN(FittedEncoder fitted, FitEncoder(job, labelled, resources.workers));
  Trained trained{.model = {.classes = labelled.classes}};
  ASSIGN_OR_RETURN(trained.model.encoder, Encoder::Create(std::move(fitted.encoder)));
  const Encoder& encoder = *trained.model.encoder;
  ASSIGN_OR_RETURN(const EncodedSet set, EncodeAll(encoder, job.rows.spool(), resources));

  resources.monitor.Start("training");
  const Recipe recipe = ChooseRecipe(job.settings, encoder.layout(), weighted);
  ASSIGN_OR_RETURN(const size_t spare, SpareMemory(set, encoder.layout(), weighted.outputs(), resources));
  RETURN_IF_ERROR(CheckMemory(recipe, encoder.layout(), weighted.outputs(), spare));
  const InputStatistics statistics = MeasureInputs(encoder.layout(), set.inputs);
  const Targets plain = Normalized(labelled.targets);
  const bool calibrates = !job.settings.has_calibrate() || job.settings.calibrate();
  ASSIGN_OR_RETURN(Learned learned, Learn({encoder.layout(), statistics, set.inputs, weighted},
                                          calibrates ? &plain : nullptr, recipe, resources));
  trained.model.ensemble = std::make_shared<const Ensemble>(std::move(learned.ensemble));

  v1::VersionInfo& info = trained.info;
  RETURN_IF_ERROR(
      Conclude(job, FromHeldOut(labelled.targets, learned.held_out, std::move(learned.held_out_logits)),
               resources.workers, trained));
  info.mutable_fields()->Add(fitted.fields.begin(), fitted.fields.end());
  info.mutable_fields()->Add(job.rows.left_out().begin(), job.rows.left_out().end());
  info.mutable_warnings()->Add(fitted.warnings.begin(), fitted.warnings.end());
  AddWarnings(encoder, set, labelled.targets, info);
  RecordTraining(job.rows, labelled.targets, learned.curve, *info.mutable_training());
  info.mutable_training()->set_seconds(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return trained;
}

}  // namespace scorenet
