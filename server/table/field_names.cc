#include "server/table/field_names.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::ranges::iota(costs, 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = std::exchange(costs[j + 1], std::min({replaced, costs[j] + 1, costs[j + 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

std::string LooseKey(std::string_view key) {
  std::string loose;
  bool after_gap = false;
  for (const char c : key) {
    const bool is_gap = c == ' ' || c == '_' || c == '-' || c == '.';
    if (!is_gap && after_gap && !loose.empty() && absl::ascii_isdigit(c) && absl::ascii_isdigit(loose.back()))
      loose += '_';
    if (!is_gap) loose += c;
    after_gap = is_gap;
  }
  return loose;
}

std::string ClosestName(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr size_t kLongest = 64;  // the distance takes quadratic time
  const std::string key = Fold(name).substr(0, kLongest);
  size_t best = 1 + std::max<size_t>(std::min<size_t>(2, key.size() / 2), key.size() / 3);
  std::string_view nearest;
  for (const std::string_view candidate : candidates) {
    const size_t distance = EditDistance(key, Fold(candidate).substr(0, kLongest));
    if (distance < best) std::tie(best, nearest) = std::pair(distance, candidate);
  }
  return std::string(nearest);
}

}  // namespace scorenet
