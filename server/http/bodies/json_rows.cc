#include "server/http/bodies/json_rows.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>

#include "server/base/limits.h"
#include "server/messages/rows.h"
#include "server/table/unicode.h"
#include "wire/columns.h"

namespace scorenet {
namespace {

absl::Status FillCell(JsonElement json, v1::Cell& cell) {
  using enum simdjson::dom::element_type;
  switch (json.type()) {
    case STRING:
      cell.set_text(json.get_c_str().value_unsafe(), json.get_string_length().value_unsafe());
      break;
    case DOUBLE: cell.set_number(json.get_double().value_unsafe()); break;
    case INT64: cell.set_integer(json.get_int64().value_unsafe()); break;
    case UINT64: cell.set_text(std::to_string(json.get_uint64().value_unsafe())); break;
    case BOOL: cell.set_boolean(json.get_bool().value_unsafe()); break;
    case ARRAY: {
      v1::CellList& list = *cell.mutable_list();
      for (const JsonElement item : simdjson::dom::array(json))
        RETURN_IF_ERROR(FillCell(item, *list.add_items()));
      break;
    }
    case OBJECT: {
      auto& members = *cell.mutable_object()->mutable_members();
      for (const auto [name, member] : simdjson::dom::object(json)) {
        if (members.contains(std::string(name)))
          return Invalid("an object has the member {} twice", Quoted(name));
        RETURN_IF_ERROR(FillCell(member, members[std::string(name)]));
      }
      break;
    }
    default: break;
  }
  return absl::OkStatus();
}

absl::Status AddValue(JsonElement json, v1::Column& column) {
  // A double may round a larger integer.
  constexpr double kExactBelow = 0x1p53;
  double number = NAN;
  if (std::string_view text; json.get(text) == simdjson::SUCCESS) {
    columns::AddText(text, column);
  } else if (json.is_null() || (json.get(number) == simdjson::SUCCESS && std::abs(number) < kExactBelow)) {
    columns::AddNumber(number, column);
  } else {
    return FillCell(json, columns::AddCell(column));
  }
  return absl::OkStatus();
}

class ColumnPacker {
 public:
  explicit ColumnPacker(v1::Rows& rows) : rows_(rows) {}

  absl::Status Add(simdjson::dom::object record) {
    int position = 0;
    for (const auto [name, value] : record) {
      v1::Column& column = ColumnFor(name, position++);
      if (columns::Size(column) > row_)
        return Invalid("row {}: field {} is given twice; rename or remove one", row_ + 1, Quoted(name));
      columns::MarkAbsentUntil(row_, column);
      RETURN_IF_ERROR(AddValue(value, column));
      ++cells_;
      RETURN_IF_ERROR(CheckRecordsFit(rows_.columns_size(), row_ + 1, cells_));
    }
    // Even a record with no fields needs a column to count in.
    if (rows_.columns().empty()) rows_.add_columns();
    ++row_;
    return CheckRecordsFit(rows_.columns_size(), row_, cells_);
  }

  void Finish() {
    for (v1::Column& column : *rows_.mutable_columns()) columns::MarkAbsentUntil(row_, column);
  }

 private:
  v1::Column& ColumnFor(std::string_view name, int position) {
    if (position < rows_.columns_size() && rows_.columns(position).name() == name)
      return *rows_.mutable_columns(position);
    position = rows_.columns_size();
    // The first record's names are only listed once a second one differs from it.
    if (row_ > 0) {
      for (; listed_ < rows_.columns_size(); ++listed_)
        positions_.try_emplace(Fold(rows_.columns(listed_).name()), listed_);
      position = positions_.try_emplace(Fold(name), position).first->second;
    }
    if (position == rows_.columns_size()) rows_.add_columns()->set_name(name.data(), name.size());
    return *rows_.mutable_columns(position);
  }

  v1::Rows& rows_;
  size_t row_ = 0;
  size_t cells_ = 0;
  int listed_ = 0;
  absl::flat_hash_map<std::string, int> positions_;
};

}  // namespace

absl::Status ReadJsonRecords(JsonElement records, v1::Rows& rows) {
  const auto misshapen = [] {
    return Invalid(R"("records" must be a list of objects, such as [{{"income": 52000}}])");
  };
  if (!records.is_array()) return misshapen();
  if (!rows.columns().empty()) return Invalid("give the records once");
  ColumnPacker packer(rows);
  for (const JsonElement record : simdjson::dom::array(records))
    RETURN_IF_ERROR(record.is_object() ? packer.Add(record) : misshapen());
  packer.Finish();
  return absl::OkStatus();
}

absl::Status ReadJsonVectors(JsonElement vectors, v1::Rows& rows) {
  const auto misshapen = [] {
    return Invalid(R"("dense" must be a list of lists of numbers, such as [[0.5, 1]])");
  };
  if (!vectors.is_array()) return misshapen();
  for (JsonElement vector : simdjson::dom::array(vectors)) {
    // The message's own form is {"values": [...]}.
    if (vector.is_object() && vector["values"].get(vector) != simdjson::SUCCESS) return misshapen();
    if (!vector.is_array()) return misshapen();
    v1::DenseRow& row = *rows.add_dense();
    for (const JsonElement value : simdjson::dom::array(vector)) {
      if (!value.is_number() && !value.is_null()) return misshapen();
      row.add_values(value.is_null() ? NAN : static_cast<float>(double{value}));
    }
  }
  return absl::OkStatus();
}

}  // namespace scorenet
