#pragma once

#include <cstddef>
#include <vector>

namespace scorenet {

// A learned factor on each group's weights. Adam moves every weight at the same pace, however little its
// gradient says, so a useless field would pick up noise as fast as a telling one learns. These factors share
// one measure of their gradients' size, and so grow for the telling fields alone.
class GroupGains {
 public:
  explicit GroupGains(size_t groups) : groups_(groups) {}

  float operator[](size_t group) const { return groups_[group].gain; }

  // `gradient` is that of the gain's logarithm; `rate` includes Adam's bias correction.
  void Step(size_t group, float gradient, float rate);
  // After a Step for each group.
  void EndStep();

 private:
  struct Group {
    float gain = 1;
    float mean = 0;
  };

  std::vector<Group> groups_;
  float square_ = 0;
  float new_squares_ = 0;
};

}  // namespace scorenet
