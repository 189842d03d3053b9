// SplitQuantity and ParseNumberIn of parse.h.

#include <unicode/ucurr.h>

#include "server/parsing/parse.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// Any other word before a number makes it a code, as in "store 12".
bool IsCurrency(std::string_view word) {
  return word.ends_with('$') ||
         (word.size() == 3 && ucurr_getNumericCode(std::u16string(word.begin(), word.end()).c_str()) != 0);
}

}  // namespace

std::optional<Quantity> SplitQuantity(const Cell& cell) {
  constexpr size_t kLongestUnit = 16;
  const std::string_view text = Trim(cell.text);
  const size_t first = text.find(' ');
  if (first == std::string_view::npos) return std::nullopt;
  const bool unit_leads = IsCurrency(text.substr(0, first));
  const size_t space = unit_leads ? first : text.rfind(' ');
  const std::string_view word = unit_leads ? text.substr(0, space) : text.substr(space + 1);
  if (word.size() > kLongestUnit || word.find_first_of(kDigits) == 0) return std::nullopt;
  Quantity quantity{
      {.text = unit_leads ? text.substr(space + 1) : text.substr(0, space), .format = cell.format},
      Fold(word)};
  if (quantity.unit.size() > 2 && quantity.unit.ends_with('s')) quantity.unit.pop_back();
  return quantity;
}

Parsed ParseNumberIn(std::string_view unit, const Cell& cell) {
  const Parsed plain = ParseNumber(cell);
  if (plain.kind != Parsed::Kind::kOther || unit.empty()) return plain;
  const std::optional<Quantity> quantity = SplitQuantity(cell);
  return quantity && quantity->unit == unit ? ParseNumber(quantity->number) : plain;
}

}  // namespace scorenet
