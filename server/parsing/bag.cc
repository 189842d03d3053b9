#include "server/parsing/bag.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "server/parsing/parse.h"
#include "server/table/members.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// An item of a list has no key. False if the cell cannot be in a bag.
bool AddItem(std::optional<std::string_view> key, const Cell& cell, std::vector<BagItem>& items) {
  if (key) {
    const std::optional<double> amount = ParseAmount(cell);
    if (amount && !std::isnan(*amount)) items.push_back({std::string(*key), *amount});
    return amount.has_value();
  }
  if (!cell.packed.empty()) return false;
  std::string storage;
  if (cell.is_text() || !IsBlank(cell)) items.push_back({std::string(Spelling(cell, storage))});
  return true;
}

// A SAX handler, so that no tree is built and nested JSON is rejected at once.
class JsonBagReader : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::vector<BagItem> items;

  bool null() override { return true; }
  bool boolean(bool value) override { return Add(Cell::Number(value ? 1 : 0)); }
  bool number_integer(number_integer_t value) override {
    return Add(Cell::Number(static_cast<double>(value)));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return Add(Cell::Number(static_cast<double>(value)));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return Add(Cell::Number(value));
  }
  bool string(string_t& value) override { return Add({.text = value}); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return !std::exchange(started_, true); }
  bool start_array(size_t size) override { return start_object(size); }
  bool end_object() override { return true; }
  bool end_array() override { return true; }
  bool key(string_t& value) override {
    key_ = std::move(value);
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool Add(const Cell& cell) { return AddItem(key_, cell, items); }

  bool started_ = false;
  std::optional<std::string> key_;
};

}  // namespace

std::optional<double> ParseAmount(const Cell& cell) {
  if (cell.text == "true" || cell.text == "false") return cell.text == "true" ? 1 : 0;
  const Parsed amount = ParseNumber(cell);
  if (amount.kind == Parsed::Kind::kMissing) return NAN;
  return amount.kind == Parsed::Kind::kValue ? std::optional(amount.value) : std::nullopt;
}

std::optional<std::vector<BagItem>> ParseBag(const Cell& cell) {
  if (!cell.packed.empty()) {
    std::vector<BagItem> items;
    const Members members(cell);
    for (size_t i = 0; i < members.size(); ++i) {
      const Members::Member member = members[i];
      if (!AddItem(cell.kind == Cell::Kind::kObject ? std::optional(member.name) : std::nullopt, member.cell,
                   items))
        return std::nullopt;
    }
    return items;
  }
  const std::string_view text = Trim(cell.text);
  if (!(text.starts_with('{') && text.ends_with('}')) && !(text.starts_with('[') && text.ends_with(']')))
    return std::nullopt;
  JsonBagReader reader;
  if (!nlohmann::json::sax_parse(text, &reader)) return std::nullopt;
  return std::move(reader.items);
}

}  // namespace scorenet
