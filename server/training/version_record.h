#pragma once

#include <chrono>

#include "server/analysis/evaluator.h"
#include "server/training/learners/network_trainer.h"
#include "server/training/train.h"

// Fills in a version's record (VersionInfo): its metrics, warnings and description.
namespace scorenet {

// Row i of `logits` belongs to row rows[i] of `targets`.
ScoredDataset ScoreHeldOut(const Targets& targets, std::span<const uint32_t> rows, Matrix logits);

absl::StatusOr<ScoredDataset> ScoreValidation(const Model& model, const v1::Settings& settings,
                                              const Spool& validation, ThreadPool& workers);

// Evaluates on the job's validation rows, or else on `held_out`, and sets the threshold. If `held_out` is
// null, as for a correction, the threshold stays as it is, and there may be no metrics.
absl::Status EvaluateAndSetThreshold(const TrainingJob& job, const ScoredDataset* held_out,
                                     ThreadPool& workers, TrainedModel& trained);

// Fills in what the record says of the rows as they were sent.
void RecordRows(const TrainingSet& rows, const LabelledRows& labelled, v1::VersionInfo& info);

// Records the learning curve, and the time since `start`.
void RecordLearningCurve(const std::vector<EpochLoss>& curve, std::chrono::steady_clock::time_point start,
                         v1::TrainingInfo& training);

// Adds the warnings that follow from the finished model and record: leaks, too few rows, and no skill.
void AddQualityWarnings(const Model& model, v1::VersionInfo& info);

// Names the fields that lenders are usually barred from using, and those that lack a reason code.
void AddFieldWarnings(const Model& model, v1::VersionInfo& info);

// Fills in what the record says of the model's shape.
void Describe(const Model& model, v1::VersionInfo& info);

}  // namespace scorenet
