#pragma once

#include <optional>

#include "scorenet/v1/version.pb.h"
#include "server/analysis/evaluator.h"
#include "server/model/model.h"
#include "server/training/stacking/training_data.h"
#include "server/training/training_set.h"

// Trains a model from scratch: encode the rows, fit the ensemble, evaluate it.
namespace scorenet {

// A model, and its record without what the registry adds: name, number, time and parent.
struct TrainedModel {
  Model model;
  v1::VersionInfo info;
  // Its scores for the validation rows, if there were any.
  std::optional<ScoredDataset> validation;
};

struct TrainingJob {
  const v1::Settings& settings;
  TrainingSet& rows;
  // The caller's own labelled rows to measure on. It may be empty.
  const Spool& validation;
  stored::WordVectors word_vectors;
  // The encoder that the settings name, if any.
  PretrainedHandle pretrained;
};

// Prefixes the error with "in the validation rows".
absl::Status InValidationRows(const absl::Status& error);

// The same rows, settings and seed give the same model, whatever the resources.
absl::StatusOr<TrainedModel> Train(TrainingJob job, const Resources& resources);

}  // namespace scorenet
