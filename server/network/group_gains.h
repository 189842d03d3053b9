#pragma once

#include <cstddef>
#include <vector>

namespace scorenet {

// A learned scale on each input group's weights, for soft feature selection. Adam normalises each weight's
// step, so a useless field would fit noise as fast as an informative one learns. The gains share one
// second-moment estimate, so only those of informative fields grow.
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
