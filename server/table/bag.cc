#include "server/table/bag.h"

#include <nlohmann/json.hpp>

#include "server/table/cell.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// Takes the parser's events, so that no tree is built and nesting stops at once.
class BagReader : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::vector<BagItem> items;

  bool null() override { return true; }
  bool boolean(bool value) override { return Add({.number = value ? 1.0 : 0.0, .is_number = true}); }
  bool number_integer(number_integer_t value) override {
    return number_float(static_cast<double>(value), "");
  }
  bool number_unsigned(number_unsigned_t value) override {
    return number_float(static_cast<double>(value), "");
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return Add({.number = value, .is_number = true});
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
  bool Add(const Cell& cell) {
    if (!key_) {
      std::string storage;
      items.push_back({std::string(Spelling(cell, storage))});
      return true;
    }
    const Parsed amount = ParseNumber(cell, {});
    if (amount.kind == Parsed::Kind::kValue) items.push_back({std::move(*key_), amount.value});
    return amount.kind == Parsed::Kind::kValue || amount.kind == Parsed::Kind::kMissing;
  }

  bool started_ = false;
  std::optional<std::string> key_;
};

}  // namespace

std::optional<std::vector<BagItem>> ParseBag(const Cell& cell) {
  const std::string_view text = Trim(cell.text);
  if (!(text.starts_with('{') && text.ends_with('}')) && !(text.starts_with('[') && text.ends_with(']')))
    return std::nullopt;
  BagReader reader;
  if (!nlohmann::json::sax_parse(text, &reader)) return std::nullopt;
  return std::move(reader.items);
}

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace scorenet
