#include "server/parsing/level.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// Longer runs of digits are codes, which a double would confuse with their neighbours.
constexpr size_t kExactDigits = 15;

// Only digits, signs, points and commas, so that a code such as 1E5 is not read as a number.
bool IsNumeral(std::string_view text) {
  return !text.empty() && absl::ascii_isdigit(text.back()) &&
         text.find_first_not_of("+-0123456789.,") == std::string_view::npos;
}

// Normalises a numeral: the decimal mark becomes a point; a plus sign and an all-zero fraction are dropped.
std::string_view PlainNumeral(std::string_view text, CellFormat::Decimal decimal, std::string& storage) {
  storage = text.substr(text.starts_with('+') ? 1 : 0);
  const size_t mark = storage.find_first_not_of(kDigits, storage.starts_with('-') ? 1 : 0);
  if (mark == 0 || mark == std::string::npos ||
      storage.find_first_not_of(kDigits, mark + 1) != std::string::npos)
    return storage;
  const bool is_decimal = decimal == CellFormat::Decimal::kUnknown
                              ? storage[mark] != '-' && storage[mark] != '+' && storage.size() - mark != 4
                              : storage[mark] == (decimal == CellFormat::Decimal::kComma ? ',' : '.');
  if (!is_decimal) return storage;
  storage[mark] = '.';
  if (storage.find_first_not_of('0', mark + 1) == std::string::npos) storage.resize(mark);
  return storage;
}

struct BooleanWord {
  std::string_view text;
  bool value;
  // Which pair it belongs to: 't' for true/false, 'y' for yes/no, '1' for 1/0.
  char family;
};

const BooleanWord* FindBoolean(std::string_view text) {
  static constexpr auto kWords = std::to_array<BooleanWord>({{"true", true, 't'},
                                                             {"false", false, 't'},
                                                             {"t", true, 't'},
                                                             {"f", false, 't'},
                                                             {"yes", true, 'y'},
                                                             {"no", false, 'y'},
                                                             {"y", true, 'y'},
                                                             {"n", false, 'y'},
                                                             {"1", true, '1'},
                                                             {"0", false, '1'},
                                                             {"1.0", true, '1'},
                                                             {"0.0", false, '1'},
                                                             {"1.00", true, '1'},
                                                             {"0.00", false, '1'}});
  const auto* found = std::ranges::find_if(
      kWords, [text](const BooleanWord& word) { return EqualsInAnyCase(text, word.text); });
  return found == kWords.end() ? nullptr : found;
}

}  // namespace

std::string_view LevelKey(const Cell& cell, Matching matching, std::string& storage) {
  if (cell.is_number() || matching == Matching::kExact) return Spelling(cell, storage);
  std::string spelled;
  const std::string_view text = Spelling(cell, spelled);
  if (!IsNumeral(text)) return Fold(text, storage);
  if (matching == Matching::kAnyCase) return PlainNumeral(text, cell.format.decimal, storage);
  const Parsed parsed = text.size() <= kExactDigits ? ParseNumber(cell) : Parsed{};
  return parsed.kind == Parsed::Kind::kValue ? Spelling(Cell::Number(parsed.value), storage) : text;
}

std::string LevelKey(std::string_view text, Matching matching) {
  std::string storage;
  return std::string(LevelKey({.text = text}, matching, storage));
}

std::optional<bool> ParseBoolean(const Cell& cell) {
  if (cell.is_number())
    return cell.number == 0 || cell.number == 1 ? std::optional(cell.number == 1) : std::nullopt;
  const BooleanWord* word = FindBoolean(Trim(cell.text));
  return word != nullptr ? std::optional(word->value) : std::nullopt;
}

bool AreBooleanSpellings(std::span<const std::string> spellings) {
  std::vector<const BooleanWord*> words;
  for (const std::string& spelling : spellings) {
    if (words.emplace_back(FindBoolean(spelling)) == nullptr) return false;
  }
  // A letter could be any code, unless its opposite is there too and the other pair's letters are not.
  const auto is_letter = [](const BooleanWord* word) {
    return word->text.size() == 1 && word->family != '1';
  };
  return std::ranges::all_of(words, [&](const BooleanWord* word) {
    const auto is_opposite = [word](auto* other) {
      return other->family == word->family && other->value != word->value;
    };
    const auto is_rival = [&](auto* other) { return is_letter(other) && other->family != word->family; };
    return !is_letter(word) ||
           (std::ranges::any_of(words, is_opposite) && std::ranges::none_of(words, is_rival));
  });
}

bool IsMissingMarkerALevel(std::string_view mark, std::span<const std::string> others, bool has_blanks) {
  if (!EqualsInAnyCase(mark, "na") || AreBooleanSpellings(others)) return false;
  const auto is_alike = [mark](const std::string& other) {
    return std::ranges::equal(other, mark, [](char letter, char own) {
      return absl::ascii_isupper(own) ? absl::ascii_isupper(letter) : absl::ascii_islower(letter);
    });
  };
  // OK and NO look like codes, but are common among ordinary words too.
  const auto is_code = [&](const std::string& other) {
    return is_alike(other) && !EqualsInAnyCase(other, "ok") && !EqualsInAnyCase(other, "no");
  };
  return has_blanks || std::ranges::any_of(others, is_code);
}

}  // namespace scorenet
