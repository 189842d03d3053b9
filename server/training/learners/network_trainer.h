#pragma once

#include <array>
#include <vector>

#include "server/base/job_monitor.h"
#include "server/base/random.h"
#include "server/base/status.h"
#include "server/model/ensemble.h"
#include "server/network/pass.h"
#include "server/training/learners/hyperparameters.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/training_data.h"

namespace scorenet {

struct EpochLoss {
  double training;
  double held_out;
};

// A trained network, and its logits for its held-out rows.
struct TrainedNetwork {
  Network network;
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  double held_out_loss = 0;
  std::vector<EpochLoss> curve;
};

// Trains one network an epoch at a time, on any thread, deterministically for its seed. It keeps the moving
// average of the weights from the epoch with the lowest held-out loss. That choice biases the held-out
// logits, so each half of those rows reports its logits from the other half's best epoch.
class NetworkTrainer {
 public:
  // `position` is its place among the members.
  NetworkTrainer(const TrainingData& data, const Hyperparameters& parameters, Split split, size_t position);
  NetworkTrainer(const NetworkTrainer&) = delete;
  NetworkTrainer& operator=(const NetworkTrainer&) = delete;

  absl::Status RunEpoch(const JobMonitor& monitor);

  bool finished() const;
  size_t epochs_run() const { return result_.curve.size(); }
  size_t epochs_since_best() const { return epochs_since_best_; }
  absl::StatusOr<TrainedNetwork> Finish();

 private:
  struct Half {
    std::vector<uint32_t> rows;
    Matrix logits;
    double best_loss = HUGE_VAL;
    Matrix reported_logits;
  };

  // Returns the mean loss of all the held-out rows.
  double MeasureHeldOut();
  // Returns the mean loss of a sample of the batches.
  double TrainOnce(const JobMonitor& monitor);
  void Average(float epochs_passed);

  TrainingData data_;
  Hyperparameters parameters_;
  std::vector<uint32_t> rows_;
  Random random_;
  Network network_;
  Optimizer optimizer_;
  Network average_;
  float averaged_weight_ = 0;
  EncodedRows batch_;
  NetworkPass pass_;
  std::array<Half, 2> halves_;
  TrainedNetwork result_;
  double starting_loss_ = 0;
  double best_loss_ = HUGE_VAL;
  size_t epochs_since_best_ = 0;
};

// logits[i] = the network's logits for inputs[rows[i]]
void ForwardRows(const Network& network, const EncodedDataset& inputs, std::span<const uint32_t> rows,
                 Matrix& logits);

}  // namespace scorenet
