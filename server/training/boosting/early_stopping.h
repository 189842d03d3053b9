#pragma once

#include <cmath>
#include <cstddef>

namespace scorenet {

// Chooses the number of boosting rounds from held-out losses. Those are taken after stacking, so trees that
// have grown overconfident, which calibration mends, may go on for as long as they still add something.
class EarlyStopping {
 public:
  static constexpr size_t kMaxRounds = 400;
  static constexpr size_t kRoundsPerCheck = 10;

  // If rows recur, more rounds learn those that will come again. Held-out rows, which have no copy among the
  // others, cannot show that gain, so boosting then goes on for as long as it does not harm them.
  explicit EarlyStopping(bool rows_recur) : tolerated_harm_(rows_recur ? 0.003 : 0) {}

  // After kRoundsPerCheck more rounds: the losses of the trees alone, and of the trees beside the other
  // parts.
  void Record(double alone, double stacked) {
    rounds_ += kRoundsPerCheck;
    if (stacked < best_ * (1 + tolerated_harm_)) chosen_ = {rounds_, alone, stacked};
    best_ = std::fmin(best_, stacked);
    // Trees that are still far behind the other parts add nothing yet, but may soon.
    const bool has_gained = HasFallen(stacked, 0.001, stacked_mark_);
    const bool is_catching_up = HasFallen(alone, 0.01, alone_mark_);
    if (has_gained || is_catching_up || (tolerated_harm_ > 0 && chosen_.rounds == rounds_))
      last_gain_ = rounds_;
  }

  size_t rounds() const { return rounds_; }
  bool finished() const { return rounds_ >= kMaxRounds || rounds_ >= last_gain_ + 2 * kRoundsPerCheck; }

  struct Choice {
    size_t rounds = 0;
    double alone = HUGE_VAL;
    double stacked = HUGE_VAL;
  };
  const Choice& chosen() const { return chosen_; }

 private:
  // Moves the mark if so.
  static bool HasFallen(double loss, double share, double& mark) {
    const bool has_fallen = loss < mark * (1 - share);
    if (has_fallen) mark = loss;
    return has_fallen;
  }

  double tolerated_harm_;
  size_t rounds_ = 0;
  size_t last_gain_ = 0;
  double best_ = HUGE_VAL;
  double stacked_mark_ = HUGE_VAL;
  double alone_mark_ = HUGE_VAL;
  Choice chosen_;
};

}  // namespace scorenet
