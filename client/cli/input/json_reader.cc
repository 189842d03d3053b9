// MakeJsonReader of readers.h.

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "failure.h"
#include "input/format_clues.h"
#include "input/readers.h"
#include "scorenet/rows.h"
#include "wire/json.h"
#include "wire/utf8.h"

namespace scorenet::cli {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kSpaces = " \t\r\n";
constexpr size_t kLongestObject = 64 << 20;

void Fill(const Json& json, v1::Cell& cell) {
  if (json.is_string()) return cell.set_text(json.get<std::string>());
  if (json.is_boolean()) return cell.set_boolean(json.get<bool>());
  if (json.is_number_float()) return cell.set_number(json.get<double>());
  if (json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX) return cell.set_text(json.dump());
  if (json.is_number()) return cell.set_integer(json.get<int64_t>());
  if (json.is_array()) {
    v1::CellList& list = *cell.mutable_list();
    for (const Json& item : json) Fill(item, *list.add_items());
  } else if (json.is_object()) {
    auto& members = *cell.mutable_object()->mutable_members();
    for (const auto& [name, member] : json.items()) Fill(member, members[name]);
  }
}

Value ValueOf(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_string()) return json.get<std::string>();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number_integer()) return json.get<int64_t>();
  v1::Cell cell;
  Fill(json, cell);
  return cell;
}

bool HasNineteenDigitsInARow(std::string_view text) {
  return !std::ranges::search_n(text, 19, true, {}, [](char c) { return c >= '0' && c <= '9'; }).empty();
}

// The length of the object that the text starts with, or 0 if the text ends first.
size_t LengthOfObject(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string) {
      at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return 0;
}

// Reads an object from each line, from each item of one list, or from a stream of indented objects.
class JsonReader final : public Reader {
 public:
  JsonReader(InputFile& file, FileOptions options) : file_(file), options_(std::move(options)) {
    const std::string_view start = file.Peek(1);
    const size_t first = start.find_first_not_of(kSpaces);
    in_list_ = is_list_ = first != std::string_view::npos && start[first] == '[';
    is_indented_ = start.starts_with("{\n") || start.starts_with("{\r\n");
    if (is_list_) Consume(start.substr(0, first + 1));
  }

  bool Next(v1::Rows& rows) override {
    for (std::optional<std::string_view> text;
         !rows_.HasFullMessage() && (text = is_list_ || is_indented_ ? NextItem() : NextLine());)
      AddObject(*text);
    if (rows_.size() == 0) return false;
    rows = rows_.TakeMessage();
    if (!std::exchange(has_formats_, true)) SettleDateOrders();
    rows.mutable_format()->set_decimal(options_.decimal.value_or(v1::CellFormat::POINT));
    rows.mutable_format()->set_date_order(options_.date_order.value_or(v1::CellFormat::UNSTATED));
    for (v1::Column& column : *rows.mutable_columns()) {
      const auto found = date_orders_.find(column.name());
      if (found != date_orders_.end())
        (*column.mutable_format() = rows.format()).set_date_order(found->second);
    }
    return true;
  }

 private:
  std::optional<std::string_view> NextLine() {
    std::optional<std::string_view> line;
    while ((line = file_.ReadLine()) && line->find_first_not_of(kSpaces) == std::string_view::npos) {
    }
    line_ = file_.line();
    return line;
  }

  void Consume(std::string_view text) {
    lines_passed_ += std::ranges::count(text, '\n');
    file_.Consume(text.size());
  }

  std::optional<std::string_view> NextItem() {
    for (size_t wanted = 1;;) {
      const std::string_view text = file_.Peek(wanted);
      line_ = lines_passed_ + 1;
      if (text.empty() && !in_list_) return std::nullopt;
      if (text.size() < wanted || wanted > kLongestObject)
        throw Failure("the {} is not closed after line {}", is_list_ ? "list" : "object", line_);
      if (kSpaces.contains(text[0]) || (in_list_ && (text[0] == ',' || text[0] == ']'))) {
        in_list_ = in_list_ && text[0] != ']';
        Consume(text.substr(0, 1));
      } else if (text[0] != '{' || !(in_list_ || is_indented_)) {
        throw Failure("line {}: expected one list of JSON objects, or one object on each line", line_);
      } else if (const size_t length = LengthOfObject(text); length > 0) {
        Consume(text.substr(0, length));
        return text.substr(0, length);
      } else {
        wanted = text.size() + 1;
      }
    }
  }

  void AddObject(std::string_view text) {
    // The keys seen in each object that is open.
    std::vector<size_t> keys;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
      using enum Json::parse_event_t;
      constexpr int kDeepest = 32;
      if (depth > kDeepest) throw Failure("line {} is nested more than {} deep", line_, kDeepest);
      if (event == object_start) keys.push_back(0);
      if (event == key) ++keys.back();
      if (event == object_end) {
        if (keys.back() != parsed.size()) throw Failure("line {} has a field twice", line_);
        keys.pop_back();
      }
      // The parser rounds such an integer to a double.
      if (parsed.is_number_float() && std::abs(parsed.get<double>()) >= 0x1p63 &&
          HasNineteenDigitsInARow(text))
        throw Failure("line {} has a number beyond 64 bits; write it as text", line_);
      return true;
    };
    const std::string mended = text.contains("NaN") ? WithNullForNan(text) : "";
    const Json object = Json::parse(mended.empty() ? text : mended, watch, /*allow_exceptions=*/false);
    if (!object.is_object()) {
      throw Failure("line {} is not {}", line_,
                    IsUtf8(text) ? "a JSON object; JSON Lines has one whole object on each line"
                                 : "UTF-8; name the file's encoding with --encoding");
    }
    record_.clear();
    for (const auto& [name, value] : object.items()) {
      const std::string* cell = record_.emplace_back(name, ValueOf(value)).second.text();
      if (cell != nullptr && !has_formats_) clues_[name].Add(*cell);
    }
    rows_.AddRecord(record_).Line(line_);
  }

  // From the first message's rows.
  void SettleDateOrders() {
    std::vector<FormatClues> columns;
    columns.reserve(clues_.size());
    for (const auto& [name, clues] : clues_) columns.push_back(clues);
    const std::vector<v1::CellFormat> formats = SettleFormats(columns, ',', options_);
    auto format = formats.begin();
    for (const auto& [name, clues] : clues_) date_orders_[name] = format++->date_order();
  }

  InputFile& file_;
  FileOptions options_;
  bool is_list_;
  bool in_list_;
  bool is_indented_;
  size_t lines_passed_ = 0;
  // Where the last object starts.
  size_t line_ = 0;
  Rows rows_;
  Record record_;
  bool has_formats_ = false;
  std::map<std::string, FormatClues> clues_;
  std::map<std::string, v1::CellFormat::DateOrder> date_orders_;
};

}  // namespace

std::unique_ptr<Reader> MakeJsonReader(InputFile& file, const FileOptions& options) {
  return std::make_unique<JsonReader>(file, options);
}

}  // namespace scorenet::cli
