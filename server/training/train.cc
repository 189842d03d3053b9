#include "server/training/train.h"

#include <algorithm>
#include <chrono>

#include "server/analysis/leaks.h"
#include "server/base/hash.h"
#include "server/base/limits.h"
#include "server/features/fit.h"
#include "server/training/aggregates.h"
#include "server/training/assess.h"
#include "server/training/budget.h"
#include "server/training/committee.h"
#include "server/training/decide.h"
#include "server/training/encode_all.h"
#include "server/training/label_checks.h"
#include "server/training/learn.h"
#include "server/training/weighting.h"

namespace scorenet {
namespace {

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

}  // namespace

absl::Status InValidationRows(const absl::Status& error) {
  return Error(error.code(), "in the validation rows, {}", MessageOf(error));
}

absl::StatusOr<Trained> Train(TrainingJob job, const Resources& resources) {
  const auto start = std::chrono::steady_clock::now();
  resources.monitor.Start("encoding");
  ASSIGN_OR_RETURN(const Labelled labelled, job.rows.FinishLabels(resources));
  RETURN_IF_ERROR(CheckVariety(labelled));
  ASSIGN_OR_RETURN(const std::vector<std::string> rare,
                   job.settings.classes().empty() ? CheckRareClasses(labelled) : std::vector<std::string>());
  ASSIGN_OR_RETURN(const Targets weighted, WithClassWeights(labelled, job.settings));
  ASSIGN_OR_RETURN(FittedEncoder fitted, FitEncoder(job, labelled, resources.workers));
  Trained trained{.model = {.classes = labelled.classes}};
  ASSIGN_OR_RETURN(trained.model.encoder, Encoder::Create(std::move(fitted.encoder)));
  const Encoder& encoder = *trained.model.encoder;
  ASSIGN_OR_RETURN(const EncodedSet set, EncodeAll(encoder, job.rows.spool(), resources));

  resources.monitor.Start("training");
  const Recipe recipe = ChooseRecipe(job.settings, encoder.layout(), weighted);
  RETURN_IF_ERROR(CheckMemory(recipe, set, encoder.layout(), weighted.outputs(), resources));
  const InputStatistics statistics = MeasureInputs(encoder.layout(), set.inputs);
  const Targets plain = Normalized(labelled.targets);
  ASSIGN_OR_RETURN(Learned learned,
                   Learn({encoder.layout(), statistics, set.inputs, weighted}, plain, recipe, resources));
  trained.model.ensemble = std::make_shared<const Ensemble>(std::move(learned.ensemble));

  v1::VersionInfo& info = trained.info;
  const Assessment held_out =
      FromHeldOut(labelled.targets, learned.held_out, std::move(learned.held_out_logits));
  *info.mutable_settings() = job.settings;
  info.mutable_settings()->set_seed(job.settings.seed());
  RETURN_IF_ERROR(Conclude(job, held_out, Threshold::kChoose, resources.workers, trained));
  info.mutable_fields()->Add(fitted.fields.begin(), fitted.fields.end());
  info.mutable_fields()->Add(job.rows.left_out().begin(), job.rows.left_out().end());
  info.mutable_warnings()->Add(fitted.warnings.begin(), fitted.warnings.end());
  info.mutable_warnings()->Add(labelled.warnings.begin(), labelled.warnings.end());
  info.mutable_warnings()->Add(rare.begin(), rare.end());
  AddWarnings(encoder, set, labelled.targets, info);
  stored::Statistics& kept = trained.model.statistics;
  kept.mutable_means()->Assign(statistics.means.begin(), statistics.means.end());
  GrowStatistics({}, encoder.layout(), kept);
  AddStiffness(encoder.layout(), set.inputs, plain, kept);
  RecordAggregates(set, held_out, trained.model, info);
  RecordTraining(job.rows, labelled.targets, learned.curve, start, *info.mutable_training());
  return trained;
}

}  // namespace scorenet
