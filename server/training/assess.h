#pragma once

#include <chrono>

#include "server/analysis/evaluator.h"
#include "server/training/member.h"
#include "server/training/train.h"

namespace scorenet {

// Row i of `logits` belongs to row rows[i] of `targets`.
Assessment FromHeldOut(const Targets& targets, std::span<const uint32_t> rows, Matrix logits);

absl::StatusOr<Assessment> FromValidation(const Model& model, const v1::Settings& settings,
                                          const Spool& validation, Workers& workers);

// Whether a target recall's threshold is chosen from the rows that measure the model.
enum class Threshold { kChoose, kKeep };

// Fills in the record's measures and, for kChoose, the model's decision, from the job's validation rows if it
// has any.
absl::Status Conclude(const TrainingJob& job, const Assessment& held_out, Threshold threshold,
                      Workers& workers, Trained& trained);

// Fills in what the record says of the rows, and of the course of a training that began at `start`.
void RecordTraining(const TrainingSet& rows, const Targets& targets, const std::vector<EpochLoss>& curve,
                    std::chrono::steady_clock::time_point start, v1::TrainingInfo& training);

// Fills in what the record says of the model's shape.
void Describe(const Model& model, v1::VersionInfo& info);

}  // namespace scorenet
