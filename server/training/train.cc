#include "server/training/train.h"

#include <algorithm>
#include <chrono>

#include "server/labels/label_checks.h"
#include "server/labels/weighting.h"
#include "server/training/encode_all.h"
#include "server/training/fitting/fit_encoder.h"
#include "server/training/learners/fit_ensemble.h"
#include "server/training/memory_checks.h"
#include "server/training/related_rows.h"
#include "server/training/threshold.h"
#include "server/training/training_statistics.h"
#include "server/training/version_record.h"

namespace scorenet {
namespace {

template <typename Item>
void AddAll(const std::vector<Item>& items, google::protobuf::RepeatedPtrField<Item>* list) {
  list->Add(items.begin(), items.end());
}

// Wholesale copying says nothing of the rows to come, and a large table's rows are too many to learn one by
// one.
bool DoRowsRecur(size_t copies, size_t distinct) {
  return 10 * copies > distinct && 2 * copies < distinct && distinct <= 20'000;
}

// With few texts, n-grams miss much that a pre-trained encoder knows.
void SuggestEncoder(const Model& model, v1::VersionInfo& info) {
  const auto most_important = std::ranges::max_element(info.fields(), {}, &v1::FieldInfo::importance);
  if (model.encoder->subwords() == nullptr && model.statistics.rows() <= 20'000 &&
      most_important != info.fields().end() && most_important->type() == v1::TEXT)
    info.add_notes(
        "with this few texts, a pre-trained encoder is usually more accurate, though slower: try "
        "`settings.encoder` intfloat/e5-small-v2");
}

// Gives the model its encoder, and returns the field that groups the rows, or "".
absl::StatusOr<std::string> FitEncoder(TrainingJob& job, const LabelledRows& labelled, ThreadPool& workers,
                                       TrainedModel& trained) {
  ASSIGN_OR_RETURN(const stored::Decision decision, DecisionFromSettings(job.settings, labelled.classes));
  ASSIGN_OR_RETURN(TrainingSet::Fields fields, job.rows.ListFields());
  FitOptions options{.declarations = job.rows.declarations(),
                     .squash = !job.settings.has_hidden(),
                     .max_wide = IsAutomatic(job.settings) ? MaxWideInputs(labelled.targets.outputs()) : 0,
                     .positive_sign = decision.positive() == 1 ? 1 : -1,
                     .word_vectors = std::move(job.word_vectors),
                     .fields = std::move(fields.inputs),
                     .ignored_ids = std::move(fields.ignored_ids),
                     .has_counts = std::ranges::max(labelled.targets.weights) >=
                                   3 * std::ranges::min(labelled.targets.weights),
                     .targets = job.settings.has_group() ? nullptr : &labelled.targets};
  ASSIGN_OR_RETURN(FittedEncoder fitted, job.rows.has_vectors()
                                             ? FitVectors(job.rows.spool(), options)
                                             : FitRecords(job.rows.spool(), std::move(options), workers));
  ASSIGN_OR_RETURN(trained.model.encoder,
                   Encoder::Create(std::move(fitted.encoder), SubwordsOf(job.pretrained)));
  AddAll(fitted.fields, trained.info.mutable_fields());
  AddAll(fields.left_out, trained.info.mutable_fields());
  AddAll(fitted.notes, trained.info.mutable_notes());
  AddAll(fitted.warnings, trained.info.mutable_warnings());
  return job.settings.has_group() ? job.settings.group() : fitted.group;
}

}  // namespace

absl::Status InValidationRows(const absl::Status& error) {
  return Error(error.code(), "in the validation rows, {}", MessageOf(error));
}

absl::StatusOr<TrainedModel> Train(TrainingJob job, const Resources& resources) {
  const auto start = std::chrono::steady_clock::now();
  resources.monitor.Start("encoding");
  ASSIGN_OR_RETURN(LabelledRows labelled, job.rows.FinishLabels(resources));
  RETURN_IF_ERROR(CheckHasTwoClasses(labelled));
  ASSIGN_OR_RETURN(const std::vector<std::string> rare,
                   job.settings.classes().empty() ? CheckRareClasses(labelled) : std::vector<std::string>());
  TrainedModel trained{.model = {.classes = labelled.classes}};
  v1::VersionInfo& info = trained.info;
  *info.mutable_settings() = job.settings;
  info.mutable_settings()->set_seed(job.settings.seed());
  RecordRows(job.rows, labelled, info);
  ASSIGN_OR_RETURN(const std::string group, FitEncoder(job, labelled, resources.workers, trained));
  AddAll(labelled.warnings, info.mutable_warnings());
  AddAll(rare, info.mutable_warnings());
  const Encoder& encoder = *trained.model.encoder;
  ASSIGN_OR_RETURN(EncodedTrainingSet set, EncodeAll(encoder, job.rows.spool(), resources));
  RETURN_IF_ERROR(ArrangeRelatedRows(job, trained.model, group, set, labelled.targets, info));
  // Leaving out the validation rows may have left one class.
  if (info.training().validation_overlap() > 0) RETURN_IF_ERROR(CheckHasTwoClasses(labelled));

  resources.monitor.Start("training");
  ASSIGN_OR_RETURN(const Targets weighted, WithClassWeights(labelled, job.settings));
  Hyperparameters parameters = ChooseHyperparameters(job.settings, encoder.layout(), weighted);
  parameters.rows_recur = DoRowsRecur(info.training().repeated_rows(), weighted.rows());
  RETURN_IF_ERROR(CheckMemory(parameters, set, encoder.layout(), weighted.outputs(), resources));
  const InputStatistics statistics = MeasureInputs(encoder.layout(), set.inputs);
  const Targets plain = Normalized(labelled.targets);
  ASSIGN_OR_RETURN(FittedEnsemble fitted, FitEnsemble({encoder.layout(), statistics, set.inputs, weighted,
                                                       nullptr, &encoder.stored(), job.pretrained},
                                                      plain, parameters, resources));
  trained.model.ensemble = std::move(fitted.ensemble);

  const ScoredDataset held_out =
      ScoreHeldOut(labelled.targets, fitted.held_out, std::move(fitted.held_out_logits));
  RETURN_IF_ERROR(EvaluateAndSetThreshold(job, &held_out, resources.workers, trained));
  stored::Statistics& kept = trained.model.statistics;
  kept.set_rows(plain.rows());
  kept.mutable_means()->Assign(statistics.means.begin(), statistics.means.end());
  GrowStatistics({}, encoder.layout(), kept);
  AddPrecisions(encoder.layout(), set.inputs, plain, kept);
  RecordStatistics(set, plain, fitted, held_out, trained.model, info);
  AddQualityWarnings(trained.model, info);
  AddFieldWarnings(trained.model, info);
  SuggestEncoder(trained.model, info);
  RecordLearningCurve(fitted.curve, start, *info.mutable_training());
  return trained;
}

}  // namespace scorenet
