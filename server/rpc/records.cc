#include "server/rpc/records.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "server/base/limits.h"
#include "server/table/bag.h"
#include "server/table/cell.h"

namespace scorenet {
namespace {

using google::protobuf::Value;

std::string ScalarJson(const Value& value) {
  switch (value.kind_case()) {
    case Value::kNumberValue:
      return std::isnan(value.number_value()) ? "null" : fmt::format("{}", value.number_value());
    case Value::kStringValue: return JsonString(value.string_value());
    case Value::kBoolValue: return value.bool_value() ? "true" : "false";
    // No cell may nest this deep, so what is inside does not matter.
    case Value::kStructValue:
    case Value::kListValue: return "{}";
    default: return "null";
  }
}

std::string NestedJson(const Value& value) {
  std::vector<std::string> items;
  for (const Value& item : value.list_value().values()) items.push_back(ScalarJson(item));
  if (value.has_list_value()) return fmt::format("[{}]", fmt::join(items, ","));
  for (const auto& [key, item] : value.struct_value().fields())
    items.push_back(JsonString(key) + ":" + ScalarJson(item));
  std::ranges::sort(items);  // a map has no order of its own
  return fmt::format("{{{}}}", fmt::join(items, ","));
}

bool IsNull(const Value* value) { return value == nullptr || value->kind_case() <= Value::kNullValue; }

void AddAsText(const Value* value, Column& column) {
  std::string storage;
  if (IsNull(value)) return column.Add({});
  if (value->kind_case() == Value::kStringValue) return column.Add({.text = value->string_value()});
  if (value->kind_case() == Value::kNumberValue)
    return column.Add({.text = Spelling({.number = value->number_value(), .is_number = true}, storage)});
  column.Add({.text = value->kind_case() == Value::kBoolValue ? ScalarJson(*value) : NestedJson(*value)});
}

void Fill(std::span<const Value* const> values, Column& column) {
  const bool all_numbers = std::ranges::all_of(
      values, [](const Value* v) { return IsNull(v) || v->kind_case() == Value::kNumberValue; });
  for (const Value* value : values) {
    if (value == nullptr) column.absent_rows.push_back(column.size());
    all_numbers ? column.numbers.push_back(IsNull(value) ? NAN : value->number_value())
                : AddAsText(value, column);
  }
}

}  // namespace

absl::Status ReadRecords(const google::protobuf::RepeatedPtrField<google::protobuf::Struct>& records,
                         Table& table) {
  if (table.format.decimal != CellFormat::Decimal::kPoint)
    return Invalid("records have decimal points; send other numbers as columns");
  // Each spelling of a name is listed, and so is its key.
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
        table.columns[columns].Reset(name);
        const size_t position = positions.try_emplace(table.columns[columns].key, columns).first->second;
        found = positions.try_emplace(name, position).first;
        columns = std::max(columns, position + 1);
        if (columns > limits::kFields || columns * table.rows > limits::kCellsInMessage) {
          return Exhausted("a message may have {} fields and {} cells", limits::kFields,
                           limits::kCellsInMessage);
        }
        // Each field takes a place in every row, so rows that mostly lack theirs would cost far more than was
        // sent.
        if (columns * table.rows > 8 * cells + 10'000) {
          return Invalid(
              "most of the rows' fields are absent from most rows; give every row the same fields, with null "
              "for an unknown value");
        }
        values.resize(columns * table.rows);
      }
      if (std::exchange(values[found->second * table.rows + row], &value) != nullptr) {
        return Invalid("{}: field {} is given twice; rename or remove one", table.Where(row), Quoted(name));
      }
    }
  }
  table.columns.resize(columns);
  for (size_t i = 0; i < columns; ++i)
    Fill(std::span(values).subspan(i * table.rows, table.rows), table.columns[i]);
  return absl::OkStatus();
}

}  // namespace scorenet
