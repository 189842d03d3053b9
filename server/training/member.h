#pragma once

#include <array>
#include <optional>
#include <vector>

#include "server/base/monitor.h"
#include "server/base/random.h"
#include "server/base/status.h"
#include "server/network/ensemble.h"
#include "server/network/pass.h"
#include "server/training/folds.h"
#include "server/training/recipe.h"

namespace scorenet {

// What all members learn from. It must outlive them.
struct Lesson {
  const InputLayout& layout;
  const InputStatistics& statistics;
  const EncodedStock& inputs;
  const Targets& targets;
  // What to go on from. With none, learning starts afresh.
  const Ensemble* start = nullptr;
};

struct EpochLoss {
  double training;
  double held_out;
};

// A trained network, and what it says of the rows that it was judged on.
struct TrainedMember {
  Network network;
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  double held_out_loss = 0;
  std::vector<EpochLoss> curve;
};

// One network in training. It runs an epoch at a time, on any thread, and depends on nothing but its seed.
// What it keeps is the moving average of its weights at the epoch with the lowest held-out loss. That epoch
// flatters the rows that chose it, so each half of them reports its logits from the epoch that was best for
// the other half.
class Member {
 public:
  // `position` is its place among the members.
  Member(const Lesson& lesson, const Recipe& recipe, Split split, size_t position);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  absl::Status RunEpoch(const Monitor& monitor);

  bool finished() const;
  size_t epochs_run() const { return result_.curve.size(); }
  size_t epochs_since_best() const { return epochs_since_best_; }
  absl::StatusOr<TrainedMember> Finish();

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
  double TrainOnce(const Monitor& monitor);
  void Average(float epochs_passed);

  Lesson lesson_;
  Recipe recipe_;
  std::vector<uint32_t> rows_;
  Random random_;
  Network network_;
  Optimizer optimizer_;
  Network average_;
  float averaged_weight_ = 0;
  EncodedRows batch_;
  Pass pass_;
  std::array<Half, 2> halves_;
  TrainedMember result_;
  double starting_loss_ = 0;
  double best_loss_ = HUGE_VAL;
  size_t epochs_since_best_ = 0;
};

// For each output, the logit of its rate among the rows.
std::vector<float> PriorLogits(const Targets& targets, std::span<const uint32_t> rows);

// logits[i] = the network's logits for inputs[rows[i]]
void ForwardRows(const Network& network, const EncodedStock& inputs, std::span<const uint32_t> rows,
                 Matrix& logits);

}  // namespace scorenet
