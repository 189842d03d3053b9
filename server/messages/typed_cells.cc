#include "server/messages/typed_cells.h"

#include "server/base/limits.h"
#include "server/table/members.h"
#include "server/table/unicode.h"
#include "wire/utf8.h"

namespace scorenet {
namespace {

using google::protobuf::Value;

template <typename Message>
absl::Status AddMember(std::string_view name, const Message& message, MembersBuilder& builder) {
  std::string storage;
  ASSIGN_OR_RETURN(const Cell cell, ToCell(message, storage));
  if (!IsAscii(cell.text) && !IsUtf8(cell.text)) return NotUtf8();
  builder.Add(name, cell);
  if (builder.bytes() <= limits::kNestedCellBytes) return absl::OkStatus();
  return Exhausted("a list or an object may take {} bytes", limits::kNestedCellBytes);
}

template <typename Items>
absl::StatusOr<Cell> ToList(const Items& items, std::string& storage) {
  MembersBuilder builder;
  for (const auto& item : items) RETURN_IF_ERROR(AddMember("", item, builder));
  return builder.Finish(Cell::Kind::kList, storage);
}

template <typename Map>
absl::StatusOr<Cell> ToObject(const Map& members, std::string& storage) {
  MembersBuilder builder;
  for (const auto& [name, member] : members) RETURN_IF_ERROR(AddMember(name, member, builder));
  return builder.Finish(Cell::Kind::kObject, storage);
}

Cell FromBoolean(bool value) { return {.text = value ? "true" : "false"}; }

absl::StatusOr<Cell> FromTime(const google::protobuf::Timestamp& time) {
  // The range that a Timestamp is defined for.
  if (time.seconds() < -62'135'596'800 || time.seconds() > 253'402'300'799)
    return Invalid("the time is outside the years 1 to 9999");
  return Cell{.number = static_cast<double>(time.seconds()), .kind = Cell::Kind::kTime};
}

}  // namespace

absl::StatusOr<Cell> ToCell(const v1::Cell& message, std::string& storage) {
  switch (message.kind_case()) {
    case v1::Cell::kNumber: return Cell::Number(message.number());
    case v1::Cell::kInteger: return Cell::Integer(message.integer());
    case v1::Cell::kText: return Cell{.text = message.text()};
    case v1::Cell::kBoolean: return FromBoolean(message.boolean());
    case v1::Cell::kTime: return FromTime(message.time());
    case v1::Cell::kList: return ToList(message.list().items(), storage);
    case v1::Cell::kObject: return ToObject(message.object().members(), storage);
    default: return Cell::Null();
  }
}

absl::StatusOr<Cell> ToCell(const Value& message, std::string& storage) {
  switch (message.kind_case()) {
    case Value::kNumberValue: return Cell::Number(message.number_value());
    case Value::kStringValue: return Cell{.text = message.string_value()};
    case Value::kBoolValue: return FromBoolean(message.bool_value());
    case Value::kListValue: return ToList(message.list_value().values(), storage);
    case Value::kStructValue: return ToObject(message.struct_value().fields(), storage);
    default: return Cell::Null();
  }
}

void FromCell(const Cell& cell, v1::Cell& message) {
  switch (cell.kind) {
    case Cell::Kind::kText: return message.set_text(cell.text.data(), cell.text.size());
    case Cell::Kind::kNumber:
      return std::isnan(cell.number) ? message.Clear() : message.set_number(cell.number);
    case Cell::Kind::kInteger: return message.set_integer(cell.integer);
    case Cell::Kind::kTime: return message.mutable_time()->set_seconds(static_cast<int64_t>(cell.number));
    case Cell::Kind::kAbsent: return message.Clear();
    case Cell::Kind::kList: message.mutable_list()->Clear(); break;
    case Cell::Kind::kObject: message.mutable_object()->Clear(); break;
  }
  const Members members(cell);
  for (size_t i = 0; i < members.size(); ++i) {
    FromCell(members[i].cell,
             message.has_list()
                 ? *message.mutable_list()->add_items()
                 : (*message.mutable_object()->mutable_members())[std::string(members[i].name)]);
  }
}

absl::Status NotUtf8() { return Invalid("the text is not UTF-8; check its `encoding`"); }

}  // namespace scorenet
