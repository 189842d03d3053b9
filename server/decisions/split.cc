#include "server/decisions/split.h"

#include "server/base/hash.h"
#include "server/parsing/parse.h"

namespace scorenet {
namespace {

// The same whether a number came as text or not, and a vector as dense or sparse.
uint64_t HashOfRow(const Table& table, std::span<const FieldCells> columns, size_t row) {
  std::vector<Entry> entries;
  if (table.has_vectors()) return HashValues(table.NonZeros(row, entries));
  uint64_t hash = 0;
  std::string storage;
  for (const FieldCells& column : columns) {
    const Parsed number = ParseNumber(column[row]);
    const Cell cell = number.kind == Parsed::Kind::kValue ? Cell::Number(number.value) : column[row];
    hash = Hash(number.kind == Parsed::Kind::kMissing ? "" : Spelling(cell, storage), hash);
  }
  return hash;
}

}  // namespace

absl::StatusOr<Sides> ChooseSides(const Version& live, uint32_t challenger, uint32_t share,
                                  const Table& table, std::span<const std::string> ids) {
  std::vector<FieldCells> columns;
  RETURN_IF_ERROR(live.model.encoder->Bind(table, columns));
  // Seeded by the challenger's number, so that each trial draws a different sample of ids.
  const uint64_t seed = Hash(live.info.model(), challenger);
  Sides sides;
  for (uint32_t row = 0; row < table.rows; ++row) {
    const uint64_t hash = ids[row].empty() ? HashOfRow(table, columns, row) : Hash(ids[row]);
    sides[Combine(seed, hash) % StoredPolicy::kWholeShare < share ? 1 : 0].push_back(row);
  }
  return sides;
}

void JoinSides(const Sides& sides, std::array<v1::PredictResponse, 2>& answers, v1::PredictResponse& joined) {
  joined.set_version(answers[0].version());
  *joined.mutable_classes() = answers[0].classes();
  const int classes = joined.classes_size();
  std::array<int, 2> next{};
  std::array<int, 2> next_warning{};
  for (uint32_t row = 0; row < sides[0].size() + sides[1].size(); ++row) {
    const size_t side = std::cmp_less(next[1], sides[1].size()) && sides[1][next[1]] == row ? 1 : 0;
    v1::PredictResponse& answer = answers[side];
    const int at = next[side]++;
    joined.add_row_versions(answer.version());
    joined.mutable_probabilities()->Add(answer.probabilities().begin() + at * classes,
                                        answer.probabilities().begin() + (at + 1) * classes);
    if (!answer.labels().empty()) joined.add_labels(answer.labels(at));
    if (!answer.label_numbers().empty()) joined.add_label_numbers(answer.label_numbers(at));
    if (!answer.label_sets().empty()) *joined.add_label_sets() = std::move(*answer.mutable_label_sets(at));
    if (!answer.points().empty()) joined.add_points(answer.points(at));
    if (!answer.explanations().empty())
      *joined.add_explanations() = std::move(*answer.mutable_explanations(at));
    for (int& warning = next_warning[side];
         warning < answer.warnings_size() && std::cmp_equal(answer.warnings(warning).row(), at); ++warning)
      (*joined.add_warnings() = answer.warnings(warning)).set_row(row);
  }
}

}  // namespace scorenet
