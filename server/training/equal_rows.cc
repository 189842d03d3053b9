#include "server/training/equal_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "server/kernels/sort.h"

namespace scorenet {
namespace {

using Cause = EqualRows::Cause;

constexpr size_t kSampledRows = 100'000;
// Rows expected less often than this count as copies and share a fold, which loses little with so few rows.
constexpr double kLeastExpectedRows = 5;
// Fields are correlated, so chance gives up to this many times the rows that independent fields would.
constexpr double kCorrelationFactor = 8;
constexpr size_t kManyRows = 20;

// A set of equal rows, and what is known of it.
struct Candidate {
  EqualRows equal;
  size_t validation_rows = 0;
  // Their summed weight if the weights are counts, else their number.
  double size = 0;
  size_t labels = 0;
  size_t minority_rows = 0;
  // How many rows would be like them if the fields were independent.
  double expected = 0;
  // Whether each of their values is common among the other rows too.
  bool has_common_values = false;
};

std::vector<Candidate> Gather(std::span<const uint64_t> hashes, std::span<const uint64_t> validation,
                              bool lists_every_row) {
  // By hash, how many validation rows have it.
  absl::flat_hash_map<uint64_t, size_t> wanted;
  std::vector<uint64_t> sorted(hashes.begin(), hashes.end());
  Sort(sorted);
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (lists_every_row || (i > 0 && sorted[i] == sorted[i - 1])) wanted[sorted[i]] = 0;
  }
  for (const uint64_t hash : validation) {
    if (std::ranges::binary_search(sorted, hash)) ++wanted[hash];
  }
  std::vector<Candidate> candidates;
  absl::flat_hash_map<uint64_t, size_t> positions;
  for (uint32_t row = 0; row < hashes.size() && !wanted.empty(); ++row) {
    const auto found = wanted.find(hashes[row]);
    if (found == wanted.end()) continue;
    const auto [position, is_new] = positions.try_emplace(hashes[row], candidates.size());
    if (is_new) candidates.push_back({.validation_rows = found->second});
    candidates[position->second].equal.rows.push_back(row);
  }
  return candidates;
}

void CountLabels(const Targets& targets, Candidate& candidate) {
  absl::flat_hash_map<uint64_t, size_t> counts;
  size_t commonest = 0;
  for (const uint32_t row : candidate.equal.rows)
    commonest = std::max(commonest, ++counts[targets.LabelHash(row)]);
  candidate.labels = counts.size();
  candidate.minority_rows = candidate.equal.rows.size() - commonest;
}

// A frequency table has one row per (inputs, label) pair, and most inputs occur with several labels.
bool IsTableOfCounts(std::span<const Candidate> candidates, const Targets& targets) {
  double total = 0;
  for (const float weight : targets.weights) {
    if (weight != std::trunc(weight)) return false;
    total += weight;
  }
  double mixed = 0;
  size_t surplus_rows = 0;
  for (const Candidate& candidate : candidates) {
    surplus_rows += candidate.equal.rows.size() - candidate.labels;
    for (const uint32_t row : candidate.equal.rows) mixed += candidate.labels > 1 ? targets.weights[row] : 0;
  }
  return total > static_cast<double>(targets.rows()) && 2 * mixed > total &&
         5 * surplus_rows < targets.rows();
}

// Calls `visit` with a key for each input of the row together with its value.
template <typename Visit>
void ForEachValue(const EncodedDataset& inputs, size_t row, const Visit& visit) {
  const std::span<const float> dense = inputs.dense[row];
  for (uint32_t i = 0; i < dense.size(); ++i) visit(std::bit_cast<uint64_t>(Entry{~i, dense[i]}));
  for (const Entry& entry : inputs.sparse[row]) visit(std::bit_cast<uint64_t>(entry));
}

void EstimateChance(const EncodedDataset& inputs, const Targets& targets, bool has_counts,
                    std::span<Candidate> candidates) {
  absl::flat_hash_map<uint64_t, double> rows_with;
  std::vector<Candidate*> estimated;
  Array<Entry> storage;
  for (Candidate& candidate : candidates) {
    const uint32_t row = candidate.equal.rows.front();
    // Text never coincides by chance often enough to matter.
    if ((candidate.size < kLeastExpectedRows && candidate.validation_rows == 0) ||
        !inputs.wide.Unpack(row, storage).empty())
      continue;
    estimated.push_back(&candidate);
    ForEachValue(inputs, row, [&](uint64_t value) { rows_with[value] = 0; });
  }
  const size_t stride = 1 + inputs.rows() / kSampledRows;
  double total = 0;
  for (size_t row = 0; row < inputs.rows() && !estimated.empty(); row += stride) {
    const double count = static_cast<double>(stride) * (has_counts ? targets.weights[row] : 1);
    total += count;
    ForEachValue(inputs, row, [&](uint64_t value) {
      if (const auto found = rows_with.find(value); found != rows_with.end()) found->second += count;
    });
  }
  for (Candidate* candidate : estimated) {
    candidate->expected = total;
    candidate->has_common_values = true;
    ForEachValue(inputs, candidate->equal.rows.front(), [&](uint64_t value) {
      candidate->expected *= rows_with[value] / total;
      if (rows_with[value] - candidate->size < total / 100) candidate->has_common_values = false;
    });
  }
}

// By label, how often the median distinct row occurs.
absl::flat_hash_map<uint64_t, size_t> UsualRepeats(std::span<const Candidate> candidates,
                                                   const Targets& targets) {
  absl::flat_hash_map<uint64_t, size_t> singles;
  for (size_t row = 0; row < targets.rows(); ++row) ++singles[targets.LabelHash(row)];
  absl::flat_hash_map<uint64_t, std::vector<size_t>> sizes;
  for (const Candidate& candidate : candidates) {
    for (const uint32_t row : candidate.equal.rows) --singles[targets.LabelHash(row)];
    sizes[targets.LabelHash(candidate.equal.rows[0])].push_back(candidate.equal.rows.size());
  }
  absl::flat_hash_map<uint64_t, size_t> usual;
  for (auto& [label, own] : sizes) {
    std::ranges::sort(own);
    const size_t middle = (singles[label] + own.size()) / 2;
    usual[label] = middle < singles[label] ? 1 : own[middle - singles[label]];
  }
  return usual;
}

Cause CauseOf(const Candidate& candidate, const Targets& targets, bool has_counts, size_t usual_repeats) {
  const std::vector<uint32_t>& rows = candidate.equal.rows;
  const bool is_expected =
      candidate.expected >= std::max(kLeastExpectedRows, candidate.size / kCorrelationFactor);
  if (has_counts) return is_expected ? Cause::kCounts : Cause::kCopying;
  // A small set with uneven weights stays together: one fold's part of it would not represent the rest.
  const auto has_first_weight = [&](uint32_t row) {
    return targets.weights[row] == targets.weights[rows[0]];
  };
  if (rows.size() < kManyRows)
    return is_expected && std::ranges::all_of(rows, has_first_weight) ? Cause::kChance : Cause::kCopying;
  // Copies would share a label, and oversampling repeats all rows of a class about equally often.
  const bool stands_out = candidate.has_common_values && rows.size() > 10 * usual_repeats;
  return is_expected || candidate.minority_rows > 1 || stands_out ? Cause::kChance : Cause::kCopying;
}

// Whether more validation rows equal a training row than the training rows' own coincidences explain.
bool OverlapsBeyondChance(std::span<const Candidate> candidates, size_t rows, size_t validation_rows) {
  double repeated = 0;
  double matched = 0;
  for (const Candidate& candidate : candidates) {
    if (candidate.equal.cause != Cause::kCopying) continue;
    repeated += candidate.equal.rows.size() > 1 ? static_cast<double>(candidate.equal.rows.size()) : 0;
    matched += static_cast<double>(candidate.validation_rows);
  }
  const double by_chance = repeated / static_cast<double>(rows) * static_cast<double>(validation_rows);
  return matched > 1.5 * by_chance + 3 * std::sqrt(by_chance + 1);
}

}  // namespace

std::vector<EqualRows> FindEqualRows(const EncodedTrainingSet& set, const Targets& targets,
                                     std::span<const uint64_t> validation) {
  std::vector<Candidate> candidates = Gather(set.hashes, validation, /*lists_every_row=*/false);
  if (candidates.empty()) return {};
  for (Candidate& candidate : candidates) CountLabels(targets, candidate);
  const bool has_counts = IsTableOfCounts(candidates, targets);
  if (has_counts) candidates = Gather(set.hashes, validation, /*lists_every_row=*/true);
  for (Candidate& candidate : candidates) {
    for (const uint32_t row : candidate.equal.rows) candidate.size += has_counts ? targets.weights[row] : 1;
  }
  EstimateChance(set.inputs, targets, has_counts, candidates);
  const absl::flat_hash_map<uint64_t, size_t> usual_repeats = UsualRepeats(candidates, targets);
  for (Candidate& candidate : candidates) {
    const size_t usual = usual_repeats.at(targets.LabelHash(candidate.equal.rows[0]));
    candidate.equal.cause = CauseOf(candidate, targets, has_counts, usual);
    candidate.equal.max_counted = 3 * usual;
  }
  const bool overlaps = OverlapsBeyondChance(candidates, targets.rows(), validation.size());
  std::vector<EqualRows> sets;
  for (Candidate& candidate : candidates) {
    constexpr double kHardlyEver = 0.02;
    candidate.equal.is_in_validation = candidate.validation_rows > 0 &&
                                       candidate.equal.cause == Cause::kCopying &&
                                       (overlaps || candidate.expected < kHardlyEver);
    sets.push_back(std::move(candidate.equal));
  }
  return sets;
}

}  // namespace scorenet
