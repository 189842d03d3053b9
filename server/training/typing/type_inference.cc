#include "server/training/typing/type_inference.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "server/parsing/level.h"
#include "server/training/typing/name_hints.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

// With fewer rows than this, that all values differ means nothing.
constexpr size_t kRowsToTellIdentifier = 20;

// Whether the unparsed cells are few enough to be typos, and not another format.
bool AreTypos(size_t unparsed, size_t cells) {
  return unparsed <= 3 || 100 * unparsed <= cells || (unparsed <= 50 && 20 * unparsed <= cells);
}

// A few rows of an identifier may repeat, as when an export is run twice.
bool IsSerialNumber(const FieldProfile& profile) {
  const ValueSample& numbers = profile.numbers;
  if (!numbers.all_integers() || !profile.units.empty()) return false;
  if (IsNamedLikeIdentifier(profile.name)) return 10 * numbers.runs().size() >= 8 * numbers.sampled();
  // Amounts can be all distinct too, but would have ties in a range this narrow.
  const bool is_packed = numbers.max() - numbers.min() < 2 * static_cast<double>(numbers.count());
  return is_packed && 100 * numbers.runs().size() >= 97 * numbers.sampled() &&
         numbers.count() >= kRowsToTellIdentifier;
}

absl::Status UnparsedCellsError(const FieldProfile& profile, size_t count,
                                const FieldProfile::UnparsedCells& unparsed, std::string_view kind) {
  if (unparsed.unclear > 0) return absl::InvalidArgumentError(unparsed.advice);
  return Invalid(
      "field {} holds {}, except for {}: {}{}. Correct or empty them, declare them with "
      "`settings.special_values`, or give the field another type with `settings.types`",
      Quoted(profile.name), kind, Counted(count, "cell"), fmt::join(unparsed.examples, ", "),
      count > unparsed.examples.size() ? " and more" : "");
}

bool IsBoolean(const FieldProfile& profile) {
  const ValueSample& numbers = profile.numbers;
  if (profile.booleans == 0 || profile.booleans != profile.others) return false;
  if (numbers.count() > 0 && !(numbers.all_integers() && numbers.min() >= 0 && numbers.max() <= 1))
    return false;
  std::vector<std::string> spellings;
  for (const auto& [key, level] : profile.levels) spellings.push_back(level.name);
  return AreBooleanSpellings(spellings);
}

// Whole numbers with more digits than a double tells apart, such as card numbers.
bool AreLongCodes(const ValueSample& numbers) {
  return numbers.count() > 0 && numbers.min() >= 0x1p53 && numbers.max() < 1e25;
}

TypeChoice TypeNumbers(const FieldProfile& profile, bool is_only_field) {
  const ValueSample& numbers = profile.numbers;
  if (profile.is_constrained || !numbers.all_integers() || !profile.units.empty()) return {v1::NUMBER};
  if (!is_only_field && IsSerialNumber(profile)) return {v1::NUMBER, "identifier"};
  // Codes recur. Amounts that are padded to a fixed width mostly do not.
  const bool recurs = 2 * numbers.runs().size() <= numbers.sampled();
  if (recurs && (IsNamedLikeCode(profile.name) || AreLongCodes(numbers))) return {v1::CATEGORY};
  if (profile.zero_padded == 0) return {v1::NUMBER};
  const bool are_codes = 10 * numbers.runs().size() <= numbers.sampled();
  return {.type = are_codes ? v1::CATEGORY : v1::NUMBER,
          .warning = fmt::format(
              "field {} has numbers with leading zeros, and was taken as a {}; `settings.types` changes that",
              Quoted(profile.name), are_codes ? "category" : "number")};
}

absl::StatusOr<TypeChoice> TypeMostlyNumbers(const FieldProfile& profile, bool is_only_field) {
  const size_t unparsed = profile.others - profile.dashes;
  if (unparsed == 0) return TypeNumbers(profile, is_only_field);
  if (AreTypos(unparsed, unparsed + profile.numbers.count()) || 2 * profile.not_numbers.unclear > unparsed) {
    return UnparsedCellsError(profile, unparsed, profile.not_numbers, "numbers");
  }
  const std::string found =
      fmt::format("field {} mixes numbers with {} other cells", Quoted(profile.name), unparsed);
  const bool is_scale = profile.numbers.runs().size() > 32;
  if (is_scale && profile.levels.size() <= 5) {
    return TypeChoice{.type = v1::NUMBER,
                      .warning = found + "; these were taken as special values",
                      .words_are_special = true};
  }
  // As a category, amounts that seldom recur would teach nothing.
  const bool are_amounts = !profile.numbers.all_integers() || !profile.units.empty() ||
                           !profile.unit_word.empty() || 2 * profile.CountQuantities() > unparsed;
  if (is_scale && (5 * unparsed < profile.numbers.count() || are_amounts))
    return UnparsedCellsError(profile, unparsed, profile.not_numbers, "numbers");
  return TypeChoice{.type = v1::CATEGORY, .warning = found + "; it was taken as a category"};
}

TypeChoice TypeWords(const FieldProfile& profile, bool is_only_field) {
  const size_t distinct = profile.levels.size();
  const double words = profile.mean_words;
  const bool is_varied = 10 * distinct >= 3 * profile.others && distinct > 12;
  if ((words >= 1.5 && (is_varied || is_only_field)) || (words >= 4 && distinct > 50) ||
      (words >= 8 && distinct > 12))
    return {v1::TEXT};
  // The count of levels stops at a cap, which only an identifier reaches.
  const size_t percent_distinct = 100 * distinct / std::min(profile.others, FieldProfile::kMaxLevels);
  if (percent_distinct >= 95 && words >= 1.5) return {v1::TEXT};
  const bool is_identifier = IsNamedLikeIdentifier(profile.name)
                                 ? percent_distinct >= 80
                                 : percent_distinct >= 95 && profile.others >= kRowsToTellIdentifier;
  return {v1::CATEGORY, is_identifier && !is_only_field && !profile.is_constrained ? "identifier" : ""};
}

absl::StatusOr<TypeChoice> Infer(const FieldProfile& profile, bool is_only_field) {
  if (profile.others + profile.numbers.count() == 0) return TypeChoice{v1::NUMBER};
  if (IsBoolean(profile)) return TypeChoice{v1::BOOLEAN};
  const size_t others = profile.others - profile.dashes;
  const size_t unclear = profile.not_numbers.unclear;
  if (profile.numbers.count() + unclear > others - unclear) return TypeMostlyNumbers(profile, is_only_field);
  if (2 * profile.number_lists > profile.others) {
    return Invalid(
        "field {} holds lists of numbers; send each number as a field of its own, or leave it out with "
        "`settings.ignore`",
        Quoted(profile.name));
  }
  const size_t values = profile.others - profile.python_nulls;
  if (2 * profile.bags > values) return TypeChoice{v1::BAG};
  const size_t dates = profile.days.count();
  if (2 * (dates + profile.not_dates.unclear) > values + profile.numbers.count()) {
    if (dates != values) return UnparsedCellsError(profile, values - dates, profile.not_dates, "dates");
    return TypeChoice{v1::DATE};
  }
  const size_t times = profile.times.count();
  if (2 * times > values + profile.numbers.count() && AreTypos(values - times, values)) {
    if (times != values)
      return UnparsedCellsError(profile, values - times, profile.not_times, "times of day");
    return TypeChoice{v1::TIME};
  }
  return profile.others > 0 ? TypeWords(profile, is_only_field) : TypeChoice{v1::NUMBER};
}

bool IsConstant(const FieldProfile& profile, v1::FieldType type) {
  const size_t specials =
      std::ranges::count_if(profile.specials, [](const Level& special) { return special.count > 0; });
  const size_t others = type == v1::DATE ? std::max(profile.days.runs().size(), profile.hours.runs().size())
                                         : profile.levels.size();
  return profile.numbers.runs().size() + specials + others == 1 && profile.MissingAs(type) == 0 &&
         !AreLongCodes(profile.numbers);
}

absl::Status MixedUnits(const FieldProfile& profile, std::string_view first, std::string_view second) {
  return Invalid("field {} mixes {} with {}; convert them to one unit, or make the unit a field of its own",
                 Quoted(profile.name), first, second);
}

absl::Status CheckUnits(const FieldProfile& profile) {
  if (profile.units.size() > 1)
    return MixedUnits(profile, profile.units.begin()->first, profile.units.rbegin()->first);
  if (!profile.units.empty() && !profile.unit_word.empty())
    return MixedUnits(profile, profile.units.begin()->first, Quoted(profile.unit_word));
  // A declared number is taken as it is written: 0.2 is then 0.2%.
  if (profile.units.contains("%") && profile.bare_fractions > 0 && profile.declared == v1::INFERRED)
    return MixedUnits(profile, "percentages", "bare numbers up to 1, which may be fractions");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> FindUnitWord(const FieldProfile& profile) {
  // With few values, such as "36 months" and "60 months", a category serves as well.
  if (profile.declared != v1::NUMBER && !profile.is_constrained && profile.levels.size() <= 32) return "";
  if (2 * profile.CountQuantities() <= profile.others + profile.numbers.count()) return "";
  std::vector<std::pair<size_t, std::string>> words;
  words.reserve(profile.quantities.size());
  for (const auto& [word, count] : profile.quantities) words.emplace_back(count, word);
  std::ranges::sort(words, std::greater());
  if (2 * words[0].first > profile.others + profile.numbers.count()) return words[0].second;
  if (words.size() == 1 || 10 * profile.CountQuantities() < 9 * profile.others) return "";
  return MixedUnits(profile, Quoted(words[0].second), Quoted(words[1].second));
}

absl::StatusOr<TypeChoice> ChooseType(const FieldProfile& profile, bool is_only_field) {
  if (profile.missing == profile.rows) return TypeChoice{profile.declared, "empty"};
  const bool is_declared = profile.declared != v1::INFERRED;
  ASSIGN_OR_RETURN(TypeChoice typing,
                   is_declared ? TypeChoice{profile.declared} : Infer(profile, is_only_field));
  // Only numbers and categories have special values.
  if (!profile.specials.empty() && typing.type != v1::NUMBER) typing = {v1::CATEGORY};
  if (!is_declared && !profile.is_constrained && IsConstant(profile, typing.type))
    typing.left_out = "constant";
  if (typing.type == v1::NUMBER) RETURN_IF_ERROR(CheckUnits(profile));
  return typing;
}

}  // namespace scorenet
