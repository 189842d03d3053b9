#include "server/table/table.h"

namespace scorenet {

void Table::Reset(Form new_form) {
  form = new_form;
  rows = first_row = width = 0;
  dense.clear();
  borrowed = {};
  sparse.Clear();
  feature_names.clear();
  numbered_from_one = false;
  positions.clear();
  lines.clear();
  ids.clear();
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

absl::Status Table::CellError(size_t row, std::string_view field, const absl::Status& problem) const {
  return Error(problem.code(), "{}, field {}: {}", Where(row), Quoted(field), MessageOf(problem));
}

Table Table::Select(std::span<const uint32_t> kept) const {
  Table chosen{.form = form,
               .rows = kept.size(),
               .width = width,
               .feature_names = feature_names,
               .numbered_from_one = numbered_from_one,
               .first_row = first_row};
  for (const uint32_t row : kept) {
    chosen.positions.push_back(positions.empty() ? row : positions[row]);
    if (!lines.empty()) chosen.lines.push_back(lines[row]);
    if (form == Form::kDense) Append(dense_row(row), chosen.dense);
    if (form == Form::kSparse) {
      chosen.sparse.Append(sparse[row]);
      chosen.sparse.EndRow();
    }
  }
  for (const Column& column : columns) {
    Column& copy =
        chosen.columns.emplace_back(Column{.name = column.name, .key = column.key, .format = column.format});
    for (const uint32_t row : kept) copy.Add(column[row]);
  }
  return chosen;
}

}  // namespace scorenet
