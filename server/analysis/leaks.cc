#include "server/analysis/leaks.h"

#include <algorithm>

#include "server/encoding/bins.h"

namespace scorenet {
namespace {

constexpr size_t kRowsLookedAt = 20'000;
constexpr size_t kMaxClasses = 100;

struct Example {
  uint32_t row;
  uint32_t label;
};

// Learns each bin's majority label on the even examples, and counts its errors on the odd ones.
template <typename BinOf>
size_t MajorityVoteErrors(std::span<const Example> examples, size_t classes, const BinOf& bin_of) {
  std::vector<uint32_t> counts(Bin::kCount * classes);
  for (size_t i = 0; i < examples.size(); i += 2)
    ++counts[bin_of(examples[i].row) * classes + examples[i].label];
  std::vector<size_t> guesses(Bin::kCount);
  for (size_t bin = 0; bin < Bin::kCount; ++bin) {
    const auto own = std::span(counts).subspan(bin * classes, classes);
    guesses[bin] = std::ranges::max_element(own) - own.begin();
  }
  size_t mistakes = 0;
  for (size_t i = 1; i < examples.size(); i += 2)
    mistakes += guesses[bin_of(examples[i].row)] != examples[i].label ? 1 : 0;
  return mistakes;
}

}  // namespace

std::vector<size_t> FindLeaks(std::span<const uint8_t> bins, size_t fields, const Targets& targets) {
  std::vector<size_t> leaks;
  if (fields < 2 || targets.classes > kMaxClasses) return leaks;
  const bool is_multi = targets.task == Task::kMultilabel;
  const size_t classes = is_multi ? 2 : targets.classes;
  for (size_t question = 0; question < (is_multi ? targets.classes : 1); ++question) {
    std::vector<Example> examples;
    for (uint32_t row = 0; row < targets.rows(); row += 1 + targets.rows() / kRowsLookedAt) {
      examples.push_back(
          {row, is_multi ? static_cast<uint32_t>(targets.HasClass(row, question)) : targets.labels[row]});
    }
    // Both halves get their share of each label, whatever the order of the rows.
    std::ranges::stable_sort(examples, {}, &Example::label);
    const size_t blind = MajorityVoteErrors(examples, classes, [](size_t /*row*/) { return size_t{0}; });
    for (size_t field = 0; field < fields && blind >= 10; ++field) {
      const size_t informed = MajorityVoteErrors(
          examples, classes, [&](size_t row) -> size_t { return bins[row * fields + field]; });
      if (7 * informed < blind && std::ranges::find(leaks, field) == leaks.end()) leaks.push_back(field);
    }
  }
  return leaks;
}

}  // namespace scorenet
