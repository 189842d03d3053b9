#include "server/table/table.h"

#include <algorithm>
#include <numeric>

#include "server/table/unicode.h"

namespace scorenet {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = std::exchange(costs[j + 1], std::min({replaced, costs[j] + 1, costs[j + 1] + 1}));
    }
  }
  return costs.back();
}

bool IsAbsent(const Column& column, size_t row) {
  return std::binary_search(column.absent_rows.begin(), column.absent_rows.end(), row);
}

absl::Status AbsentError(const Table& table, size_t row, std::string_view name) {
  std::vector<std::string_view> present;
  for (const Column& column : table.columns) {
    if (!IsAbsent(column, row)) present.emplace_back(column.name);
  }
  const std::string near_miss = NearMiss(name, present);
  if (!near_miss.empty()) {
    return Invalid("{}: field {} is absent; is {} meant to be it?", table.Where(row), Quoted(name),
                   Quoted(near_miss));
  }
  return Invalid("{}: field {} is absent; send null or an empty cell if its value is unknown",
                 table.Where(row), Quoted(name));
}

}  // namespace

std::string NearMiss(std::string_view name, std::span<const std::string_view> candidates) {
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

void Column::Add(const Cell& cell) {
  if (cell.is_number) return numbers.push_back(cell.number);
  text += cell.text;
  ends.push_back(text.size());
}

void Column::Reset(std::string_view new_name) {
  if (name != new_name) {
    name = new_name;
    key = Fold(name);
  }
  numbers.clear();
  text.clear();
  ends.clear();
  absent_rows.clear();
}

void Table::Reset(Form new_form) {
  form = new_form;
  rows = first_row = width = 0;
  format = {};
  dense.clear();
  borrowed = {};
  sparse.Clear();
  feature_names.clear();
  numbered_from_one = false;
  positions.clear();
  lines.clear();
}

std::span<const Entry> Table::NonZeros(size_t row, std::vector<Entry>& storage) const {
  if (form == Form::kSparse) return sparse[row];
  const std::span<const float> values = dense_row(row);
  storage.resize(values.size());
  size_t count = 0;
  for (uint32_t i = 0; i < values.size(); ++i) {
    storage[count] = {i, values[i]};
    count += values[i] != 0 ? 1 : 0;
  }
  return {storage.data(), count};
}

std::string Table::Where(size_t row) const {
  const uint64_t number = first_row + (positions.empty() ? row : positions[row]) + 1;
  return lines.empty() ? fmt::format("row {}", number) : fmt::format("row {} (line {})", number, lines[row]);
}

absl::Status Table::CellError(size_t row, const Column& column, std::string_view problem) const {
  return Invalid("{}, field {}: {}", Where(row), Quoted(column.name), problem);
}

absl::StatusOr<const Column*> Table::Require(std::string_view name) const {
  const std::string key = Fold(name);
  const Column* found = nullptr;
  for (const Column& column : columns) {
    if (column.key != key) continue;
    if (found != nullptr) return Invalid("field {} is given twice; rename or remove one", Quoted(name));
    found = &column;
  }
  if (found == nullptr) return AbsentError(*this, 0, name);
  if (!found->absent_rows.empty()) return AbsentError(*this, found->absent_rows.front(), name);
  return found;
}

Table Table::Select(std::span<const uint32_t> kept) const {
  Table chosen{.form = form,
               .rows = kept.size(),
               .width = width,
               .feature_names = feature_names,
               .numbered_from_one = numbered_from_one,
               .format = format,
               .first_row = first_row,
               .positions = {kept.begin(), kept.end()}};
  for (const uint32_t row : kept) {
    if (!lines.empty()) chosen.lines.push_back(lines[row]);
    if (form == Form::kDense) Append(dense_row(row), chosen.dense);
    if (form == Form::kSparse) {
      chosen.sparse.Append(sparse[row]);
      chosen.sparse.EndRow();
    }
  }
  for (const Column& column : columns) {
    Column& copy = chosen.columns.emplace_back(Column{.name = column.name, .key = column.key});
    for (const uint32_t row : kept) {
      if (IsAbsent(column, row)) copy.absent_rows.push_back(copy.size());
      copy.Add(column[row]);
    }
  }
  return chosen;
}

}  // namespace scorenet
