#include "server/table/cell.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "absl/time/time.h"
#include "server/base/status.h"
#include "server/table/members.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using Kind = Cell::Kind;

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

template <typename T>
T FromBytes(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

nlohmann::json ToJson(const Cell& cell) {
  std::string storage;
  if (cell.kind == Kind::kInteger) return cell.integer;
  if (cell.kind == Kind::kNumber) {
    const bool is_whole = std::abs(cell.number) < 0x1p53 && cell.number == std::trunc(cell.number);
    return is_whole ? nlohmann::json(static_cast<int64_t>(cell.number)) : nlohmann::json(cell.number);
  }
  if (cell.kind != Kind::kList && cell.kind != Kind::kObject) return Spelling(cell, storage);
  nlohmann::json json = cell.kind == Kind::kList ? nlohmann::json::array() : nlohmann::json::object();
  const Members members(cell);
  for (size_t i = 0; i < members.size(); ++i)
    (json.is_array() ? json[i] : json[std::string(members[i].name)]) = ToJson(members[i].cell);
  return json;
}

}  // namespace

Cell Cell::Integer(int64_t integer) {
  const auto nearest = static_cast<double>(integer);
  return std::abs(nearest) < 0x1p53 ? Number(nearest)
                                    : Cell{.number = nearest, .kind = Kind::kInteger, .integer = integer};
}

std::string_view Cell::Payload() const {
  switch (kind) {
    case Kind::kNumber:
    case Kind::kTime: return BytesOf(number);
    case Kind::kInteger: return BytesOf(integer);
    case Kind::kList:
    case Kind::kObject: return packed;
    default: return text;
  }
}

Cell Cell::FromPayload(Kind kind, std::string_view payload) {
  switch (kind) {
    case Kind::kNumber:
    case Kind::kTime: return {.number = FromBytes<double>(payload), .kind = kind};
    case Kind::kInteger: return Integer(FromBytes<int64_t>(payload));
    case Kind::kList:
    case Kind::kObject: return {.kind = kind, .packed = payload};
    default: return {.text = payload, .kind = kind};
  }
}

bool IsBlank(const Cell& cell) {
  return cell.is_text() ? Trim(cell.text).empty() : cell.is_absent() || std::isnan(cell.number);
}

bool IsMissing(const Cell& cell) {
  if (!cell.is_text()) return IsBlank(cell);
  static constexpr std::array<std::string_view, 9> kMarks = {"",  "na",   "n/a",  "nan", "null",
                                                             "?", "#n/a", "<na>", "\\n"};
  const std::string_view text = Trim(cell.text);
  return text.size() <= 4 &&
         std::ranges::any_of(kMarks, [text](std::string_view mark) { return EqualsInAnyCase(text, mark); });
}

bool IsPythonNull(const Cell& cell) { return cell.text == "None" || cell.text == "NaT"; }

std::string_view Spelling(const Cell& cell, std::string& storage) {
  if (cell.is_text()) return Trim(cell.text);
  storage.clear();
  if (IsBlank(cell)) return storage;
  if (cell.kind == Kind::kInteger) return storage = std::to_string(cell.integer);
  if (cell.kind == Kind::kTime) {
    return storage = absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::UnixEpoch() + absl::Seconds(cell.number),
                                      absl::UTCTimeZone());
  }
  if (cell.kind != Kind::kNumber)
    return storage = ToJson(cell).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  // Adding 0 turns -0 into 0.
  fmt::format_to(std::back_inserter(storage), "{}", cell.number + 0.0);
  return storage;
}

std::string Quoted(const Cell& cell) {
  std::string storage;
  return Quoted(Spelling(cell, storage));
}

}  // namespace scorenet
