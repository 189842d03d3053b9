#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "server/base/limits.h"
#include "server/messages/rows.h"
#include "server/messages/typed_cells.h"

namespace scorenet {
namespace {

using google::protobuf::Value;

// A null pointer stands for a row that lacks the field.
absl::Status Fill(std::span<const Value* const> values, const Table& table, Column& column) {
  std::string storage;
  for (const Value* value : values) {
    const absl::StatusOr<Cell> cell =
        value != nullptr ? ToCell(*value, storage) : Cell{.kind = Cell::Kind::kAbsent};
    if (!cell.ok()) return table.CellError(column.size(), column.name, cell.status());
    column.Add(*cell);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckRecordsFit(size_t columns, size_t rows, size_t cells) {
  if (columns > limits::kFields || columns * rows > limits::kCellsInMessage)
    return Exhausted("a message may have {} fields and {} cells", limits::kFields, limits::kCellsInMessage);
  // Columns are stored densely, so very sparse records would take far more memory than the request did.
  if (columns * rows <= 8 * cells + 10'000) return absl::OkStatus();
  return Invalid(
      "most of the rows' fields are absent from most rows; give every row the same fields, with null for an "
      "unknown value");
}

absl::Status ReadRecords(const google::protobuf::RepeatedPtrField<google::protobuf::Struct>& records,
                         CellFormat format, Table& table) {
  // Column positions, by each spelling of a name and by its normalised key.
  absl::flat_hash_map<std::string, size_t> positions;
  positions.reserve(2 * records[0].fields_size());
  // [columns, rows]
  std::vector<const Value*> values;
  size_t columns = 0;
  size_t cells = 0;
  for (const google::protobuf::Struct& record : records) cells += record.fields_size();
  for (size_t row = 0; row < table.rows; ++row) {
    for (const auto& [name, value] : records[static_cast<int>(row)].fields()) {
      auto found = positions.find(name);
      if (found == positions.end()) {
        if (table.columns.size() <= columns) table.columns.emplace_back();
        table.columns[columns].Reset(name, format);
        const size_t position = positions.try_emplace(table.columns[columns].key, columns).first->second;
        found = positions.try_emplace(name, position).first;
        columns = std::max(columns, position + 1);
        RETURN_IF_ERROR(CheckRecordsFit(columns, table.rows, cells));
        values.resize(columns * table.rows);
      }
      if (std::exchange(values[found->second * table.rows + row], &value) != nullptr) {
        return Invalid("{}: field {} is given twice; rename or remove one", table.Where(row), Quoted(name));
      }
    }
  }
  table.columns.resize(columns);
  for (size_t i = 0; i < columns; ++i)
    RETURN_IF_ERROR(Fill(std::span(values).subspan(i * table.rows, table.rows), table, table.columns[i]));
  return absl::OkStatus();
}

}  // namespace scorenet
