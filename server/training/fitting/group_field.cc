#include "server/training/fitting/group_field.h"

#include <algorithm>
#include <bit>

#include "server/base/hash.h"
#include "server/encoding/keys.h"
#include "server/table/binding.h"

namespace scorenet {
namespace {

// Values are sampled by their hash, which keeps each group whole.
constexpr size_t kSampledRows = 4'000;
constexpr double kLeastGroups = 50;
constexpr double kLargestMeanGroup = 20;
// Minimums for Cohen's kappa between the labels of two rows of a group, and for its z-score.
constexpr double kMinKappa = 0.5;
constexpr double kMinStandardErrors = 5;

size_t LargestGroup(size_t rows) { return std::max<size_t>(50, rows / 20); }

struct SampledCell {
  // 0 unless the field is a number.
  double number;
  uint64_t value;
  uint64_t row_hash;
  uint64_t label;

  auto operator<=>(const SampledCell&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// The probability that two random rows have the same label.
double ChanceAgreement(std::span<const SampledCell> cells) {
  absl::flat_hash_map<uint64_t, size_t> counts;
  for (const SampledCell& cell : cells) ++counts[cell.label];
  size_t pairs = 0;
  for (const auto& [label, count] : counts) pairs += count * count;
  return static_cast<double>(pairs) / static_cast<double>(cells.size() * cells.size());
}

struct Repeats {
  double values = 0;
  // Pairs of adjacent rows with the same value; those whose labels agree; and, as a baseline, those whose
  // label agrees with the first row of the next value.
  double pairs = 0;
  double agreeing = 0;
  double agreeing_with_next = 0;
};

Repeats CountRepeats(std::span<const SampledCell> cells, size_t largest_group) {
  Repeats repeats;
  for (size_t begin = 0, end = 0; begin < cells.size(); begin = end) {
    while (end < cells.size() && cells[end].value == cells[begin].value) ++end;
    ++repeats.values;
    const uint64_t next_label = cells[end < cells.size() ? end : std::max<size_t>(begin, 1) - 1].label;
    for (size_t i = begin + 1; i < end && end - begin <= largest_group; ++i) {
      ++repeats.pairs;
      repeats.agreeing += cells[i].label == cells[i - 1].label ? 1 : 0;
      repeats.agreeing_with_next += cells[i].label == next_label ? 1 : 0;
    }
  }
  return repeats;
}

// A score for the field as the group field, or 0 if it is not one. One value in `stride` was sampled.
double GroupFieldScore(const GroupCandidate& field, std::vector<SampledCell>& cells, size_t rows,
                       size_t stride) {
  std::ranges::sort(cells);
  const auto is_copy = [](const SampledCell& a, const SampledCell& b) {
    return a.value == b.value && a.row_hash == b.row_hash;
  };
  cells.erase(std::unique(cells.begin(), cells.end(), is_copy), cells.end());
  const Repeats repeats = CountRepeats(cells, LargestGroup(rows));
  if (repeats.pairs == 0) return 0;
  const bool are_many = repeats.values * static_cast<double>(stride) >= kLeastGroups;
  const bool are_small = repeats.pairs + repeats.values <= kLargestMeanGroup * repeats.values;
  if (field.is_identifier) return are_many || are_small ? (field.is_partial ? 1 : 2) * repeats.pairs : 0;
  const double expected =
      std::max(ChanceAgreement(cells), field.is_number ? repeats.agreeing_with_next / repeats.pairs : 0);
  const double excess = repeats.agreeing / repeats.pairs - expected;
  const double error = std::sqrt((expected * (1 - expected) + 1 / repeats.pairs) / repeats.pairs);
  const bool agree = excess >= kMinKappa * (1 - expected) && excess > kMinStandardErrors * error;
  // Prefer an id to a number that is constant within each group, whose chance ties give it more pairs.
  return are_many && are_small && agree ? repeats.pairs * (field.is_number ? 1 : 1.5) : 0;
}

}  // namespace

absl::StatusOr<std::optional<size_t>> FindGroupField(const Spool& spool,
                                                     std::span<const GroupCandidate> fields,
                                                     const Targets& targets, ThreadPool& workers) {
  if (std::ranges::none_of(fields, &GroupCandidate::may_group)) return std::nullopt;
  std::vector<std::string> names;
  for (const GroupCandidate& field : fields) names.push_back(field.name);
  const FieldBinder binder(std::move(names));
  const size_t stride = std::bit_ceil(1 + spool.rows() / kSampledRows);
  std::vector<std::vector<SampledCell>> samples(fields.size());
  std::vector<std::vector<uint64_t>> hashes(fields.size());
  size_t first_row = 0;
  RETURN_IF_ERROR(spool.ForEach(binder, [&](const Table& table, std::span<const FieldCells> columns) {
    workers.ForEach(fields.size(), [&](size_t i) {
      hashes[i].resize(table.rows);
      for (size_t row = 0; row < table.rows; ++row) hashes[i][row] = Hash(columns[i][row].Payload());
    });
    std::vector<uint64_t> row_hashes(table.rows);
    for (size_t i = 0; i < fields.size(); ++i) {
      for (size_t row = 0; row < table.rows && fields[i].is_input; ++row)
        row_hashes[row] = Combine(row_hashes[row], hashes[i][row]);
    }
    workers.ForEach(fields.size(), [&](size_t i) {
      for (size_t row = 0; row < table.rows && fields[i].may_group; ++row) {
        // A value in thousands of rows is no group, and would swamp the sample.
        if ((hashes[i][row] & (stride - 1)) != 0 || samples[i].size() > 4 * kSampledRows) continue;
        const Cell cell = columns[i][row];
        if (IsMissing(cell)) continue;
        samples[i].push_back({fields[i].is_number ? ParseNumber(cell).value : 0, hashes[i][row],
                              row_hashes[row], targets.LabelHash(first_row + row)});
      }
    });
    first_row += table.rows;
  }));
  std::vector<double> merits(fields.size());
  workers.ForEach(fields.size(), [&](size_t i) {
    merits[i] = GroupFieldScore(fields[i], samples[i], spool.rows(), stride);
  });
  const auto best = std::ranges::max_element(merits);
  return *best > 0 ? std::optional<size_t>(best - merits.begin()) : std::nullopt;
}

absl::StatusOr<std::vector<uint64_t>> ReadGroups(const Spool& spool, const std::string& field,
                                                 bool is_declared) {
  const FieldBinder binder({field});
  std::vector<uint64_t> groups;
  RETURN_IF_ERROR(spool.ForEach(binder, [&](const Table& table, std::span<const FieldCells> columns) {
    for (size_t row = 0; row < table.rows; ++row) {
      const Cell cell = columns[0][row];
      groups.push_back(IsMissing(cell) ? 0 : CategoryKey(cell, Matching::kAnyCase));
    }
  }));
  if (is_declared) return groups;
  absl::flat_hash_map<uint64_t, uint32_t> sizes;
  for (const uint64_t group : groups) ++sizes[group];
  for (uint64_t& group : groups) group = sizes[group] > LargestGroup(groups.size()) ? 0 : group;
  return groups;
}

}  // namespace scorenet
