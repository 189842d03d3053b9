#pragma once

#include "server/analysis/evaluator.h"
#include "server/training/train.h"

namespace scorenet {

// Row i of `logits` belongs to row rows[i] of `targets`.
Assessment FromHeldOut(const Targets& targets, std::span<const uint32_t> rows, Matrix logits);

absl::StatusOr<Assessment> FromValidation(const Model& model, const v1::Settings& settings,
                                          const Spool& validation, Workers& workers);

// Fills in the model's decision and the record's measures, from the job's validation rows if it has any.
absl::Status Conclude(const TrainingJob& job, Assessment held_out, Workers& workers, Trained& trained);

// Fills in what the record says of the model's shape.
void Describe(const Model& model, v1::VersionInfo& info);

}  // namespace scorenet
