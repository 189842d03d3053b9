#include "server/features/typing.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "server/table/unicode.h"

namespace scorenet {
namespace {

// With fewer rows than this, that all values differ means nothing.
constexpr size_t kRowsToTellIdentifier = 20;

// Few enough to be slips, and not a way of writing the field.
bool AreSlips(size_t misfits, size_t cells) {
  return misfits <= 3 || 100 * misfits <= cells || (misfits <= 50 && 20 * misfits <= cells);
}

// Such as id, loan_id, LoanID or "row number"; not paid.
bool IsNamedLikeIdentifier(std::string_view name) {
  name = Trim(name);
  const std::string key = Fold(name);
  if (key.size() != name.size()) return false;
  const auto ends_in_word = [&](std::string_view word) {
    if (!key.ends_with(word)) return false;
    const size_t start = key.size() - word.size();
    return start == 0 || std::isalpha(static_cast<unsigned char>(key[start - 1])) == 0 ||
           (name[start] != key[start] && name[start - 1] == key[start - 1]);
  };
  return std::ranges::any_of(std::array{"id", "key", "no", "nr", "number", "index", "ref", "#"},
                             ends_in_word);
}

bool IsSerialNumber(const Profile& profile) {
  const ValueSample& numbers = profile.numbers;
  if (!numbers.all_integers() || !profile.units.empty() ||
      100 * numbers.runs().size() < 99 * numbers.sampled())
    return false;
  // Amounts can all differ too, but are never packed this closely without a tie.
  const bool is_packed = numbers.max() - numbers.min() < 2 * static_cast<double>(numbers.count());
  return IsNamedLikeIdentifier(profile.name) || (is_packed && numbers.count() >= kRowsToTellIdentifier);
}

absl::Status DirtyCells(const Profile& profile, size_t count, const Profile::Misfits& misfits,
                        std::string_view kind) {
  if (misfits.unclear > 0) return absl::InvalidArgumentError(misfits.advice);
  return Invalid(
      "field {} holds {}, but for {} cell{}: {}{}. Correct or empty them, declare them with --special "
      "(settings.special_values), or give the field another type with --type (settings.types)",
      Quoted(profile.name), kind, count, count == 1 ? "" : "s", fmt::join(misfits.examples, ", "),
      count > misfits.examples.size() ? " and more" : "");
}

bool IsZeroOrOne(const ValueSample& numbers) {
  return numbers.count() == 0 || (numbers.all_integers() && numbers.min() >= 0 && numbers.max() <= 1);
}

Typing TypeNumbers(const Profile& profile, bool is_only_field) {
  if (!is_only_field && IsSerialNumber(profile)) return {v1::NUMBER, "identifier"};
  const ValueSample& numbers = profile.numbers;
  if (profile.zero_padded == 0 || !numbers.all_integers() || profile.is_constrained) return {v1::NUMBER};
  // Codes recur. Amounts that are padded to a fixed width mostly do not.
  const bool are_codes = 10 * numbers.runs().size() <= numbers.sampled();
  return {.type = are_codes ? v1::CATEGORY : v1::NUMBER,
          .warning = fmt::format("field {} has numbers with leading zeros, and was taken as a {}; --type "
                                 "(settings.types) changes that",
                                 Quoted(profile.name), are_codes ? "category" : "number")};
}

absl::StatusOr<Typing> TypeMostlyNumbers(const Profile& profile, bool is_only_field) {
  const size_t misfits = profile.others - profile.dashes;
  if (misfits == 0) return TypeNumbers(profile, is_only_field);
  if (AreSlips(misfits, misfits + profile.numbers.count()) || 2 * profile.not_numbers.unclear > misfits) {
    return DirtyCells(profile, misfits, profile.not_numbers, "numbers");
  }
  const std::string found = fmt::format("field {} mixes numbers with {} other cells, such as {}",
                                        Quoted(profile.name), misfits, profile.not_numbers.examples.front());
  if (profile.numbers.runs().size() > 32 && profile.levels.size() <= 5) {
    return Typing{.type = v1::NUMBER,
                  .warning = found + "; these were taken as special values",
                  .words_are_special = true};
  }
  if (profile.numbers.runs().size() > 32 && 5 * misfits < profile.numbers.count()) {
    return DirtyCells(profile, misfits, profile.not_numbers, "numbers");
  }
  return Typing{.type = v1::CATEGORY, .warning = found + "; it was taken as a category"};
}

Typing TypeWords(const Profile& profile, bool is_only_field) {
  const size_t distinct = profile.levels.size();
  const double words = profile.mean_words;
  const bool is_varied = 10 * distinct >= 3 * profile.others && distinct > 12;
  if ((words >= 1.5 && (is_varied || is_only_field)) || (words >= 4 && distinct > 50) ||
      (words >= 8 && distinct > 12))
    return {v1::TEXT};
  // The count of levels stops at a cap, which only an identifier reaches.
  const bool all_differ = 100 * distinct >= 95 * std::min(profile.others, Profile::kMaxLevels);
  if (all_differ && words >= 1.5) return {v1::TEXT};
  const bool is_identifier = all_differ && !is_only_field &&
                             (profile.others >= kRowsToTellIdentifier || IsNamedLikeIdentifier(profile.name));
  return {v1::CATEGORY, is_identifier ? "identifier" : ""};
}

absl::StatusOr<Typing> Infer(const Profile& profile, bool is_only_field) {
  const size_t others = profile.others - profile.dashes;
  if (others > 0 && profile.booleans == profile.others && IsZeroOrOne(profile.numbers))
    return Typing{v1::BOOLEAN};
  const size_t unclear = profile.not_numbers.unclear;
  if (profile.numbers.count() + unclear > others - unclear) return TypeMostlyNumbers(profile, is_only_field);
  if (2 * profile.bags > profile.others) return Typing{v1::BAG};
  const size_t cells = profile.others + profile.numbers.count();
  const size_t dates = profile.days.count();
  if (2 * (dates + profile.not_dates.unclear) > cells) {
    if (dates != profile.others)
      return DirtyCells(profile, profile.others - dates, profile.not_dates, "dates");
    return Typing{v1::DATE};
  }
  return TypeWords(profile, is_only_field);
}

bool IsConstant(const Profile& profile, v1::FieldType type) {
  const size_t specials =
      std::ranges::count_if(profile.specials, [](const Level& special) { return special.count > 0; });
  const size_t values = profile.numbers.runs().size() + specials +
                        (type == v1::DATE ? profile.days.runs().size() : profile.levels.size());
  return values == 1 && profile.missing == 0;
}

}  // namespace

absl::StatusOr<Typing> ChooseType(const Profile& profile, bool is_only_field) {
  if (profile.missing == profile.rows) return Typing{profile.declared, "empty"};
  ASSIGN_OR_RETURN(Typing typing, profile.declared == v1::INFERRED ? Infer(profile, is_only_field)
                                                                   : Typing{profile.declared});
  if (IsConstant(profile, typing.type)) typing.left_out = "constant";
  const size_t percents = profile.units.contains("%") ? profile.units.at("%") : 0;
  if (typing.type == v1::NUMBER && percents > 0 && 20 * percents < 19 * profile.numbers.count()) {
    typing.warning = fmt::format(
        "field {} mixes percentages with bare numbers, which were not converted: 0.2 is 0.2%, not 20%",
        Quoted(profile.name));
  }
  if (typing.type == v1::NUMBER && profile.units.size() > 1) {
    typing.warning =
        fmt::format("field {} mixes the units {} and {}, which were not converted", Quoted(profile.name),
                    profile.units.begin()->first, profile.units.rbegin()->first);
  }
  return typing;
}

}  // namespace scorenet
