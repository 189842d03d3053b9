#include "server/training/typing/field_profile.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "server/base/background.h"
#include "server/encoding/keys.h"
#include "server/encoding/reading.h"
#include "server/table/members.h"
#include "server/text/tokenizer.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;

constexpr size_t kNamedLevels = 2'000;
constexpr size_t kLongestName = 100;
constexpr size_t kExamples = 5;
// Parsing as a date or a bag is slow, so it stops after about this many failures.
constexpr size_t kTrials = 200;
// Counting words is slow too, and an average needs only so many.
constexpr size_t kCountedCells = 2'000;

bool HoldsFraction(const Cell& list) {
  const Members items(list);
  for (size_t i = 0; i < items.size(); ++i) {
    if (const Cell item = items[i].cell;
        item.is_number() && std::abs(item.number - std::trunc(item.number)) > 0)
      return true;
  }
  return false;
}

// One cell on its way into a profile.
class Observation {
 public:
  Observation(FieldProfile& profile, const Table& table, const Cell& cell, size_t row)
      : profile_(profile), table_(table), cell_(cell), row_(row) {}

  void Record() {
    const v1::FieldType type = profile_.declared;
    const bool may_be_number = type == v1::INFERRED || type == v1::NUMBER;
    if (may_be_number && RecordNumber()) return;
    if (IsMissing(cell_, profile_.reading)) return RecordMissing();
    ++profile_.others;
    profile_.python_nulls += IsPythonNull(cell_) ? 1 : 0;
    profile_.bytes += cell_.Payload().size();
    if (Tries(v1::DATE, profile_.days.count() + profile_.not_dates.unclear)) RecordDate();
    if (Tries(v1::TIME, profile_.times.count()))
      RecordValue(ParseTime(cell_), profile_.times, profile_.not_times);
    if (type == v1::INFERRED || type == v1::CATEGORY) RecordLevel();
    if (type == v1::INFERRED) RecordShape();
  }

 private:
  bool IsWorthTrying(size_t successes) const {
    return profile_.others - profile_.python_nulls < kTrials + 2 * successes;
  }
  bool Tries(v1::FieldType type, size_t successes) const {
    return profile_.declared == type || (profile_.declared == v1::INFERRED && IsWorthTrying(successes));
  }

  void RecordMissing() {
    ++profile_.missing;
    if (!IsBlank(cell_)) return static_cast<void>(++profile_.marks[std::string(Trim(cell_.text))]);
    ++(cell_.is_absent() ? profile_.absent : profile_.blanks);
  }

  // Returns true if the cell is a number or a special value.
  bool RecordNumber() {
    const Parsed parsed = ParseNumberIn(profile_.unit_word, cell_);
    if (!profile_.specials.empty() && !cell_.is_absent()) {
      const uint64_t key = SpecialKey(cell_, parsed);
      for (Level& special : profile_.specials) {
        if (special.key == key) return ++special.count != 0;
      }
    }
    if (parsed.kind == Kind::kValue) {
      profile_.numbers.Add(parsed.value);
      if (!parsed.unit.empty()) ++profile_.units[parsed.unit];
      profile_.bare_fractions +=
          parsed.unit.empty() && parsed.value != 0 && std::abs(parsed.value) <= 1 ? 1 : 0;
      if (cell_.text.size() > 1 && cell_.text[0] == '0' && absl::ascii_isdigit(cell_.text[1]))
        ++profile_.zero_padded;
      return true;
    }
    if (parsed.kind != Kind::kMissing) {
      RecordParseFailure(parsed, profile_.not_numbers);
      if (IsWorthTrying(profile_.CountQuantities())) RecordQuantity();
    } else if (!IsMissing(cell_)) {
      ++profile_.dashes;
    }
    return false;
  }

  void RecordQuantity() {
    const std::optional<Quantity> quantity = SplitQuantity(cell_);
    if (!quantity || ParseNumber(quantity->number).kind == Kind::kOther) return;
    if (profile_.quantities.size() < kExamples || profile_.quantities.contains(quantity->unit))
      ++profile_.quantities[quantity->unit];
  }

  void RecordDate() {
    const ParsedDate date = ParseDate(cell_, DateRulesOf(profile_.reading));
    RecordValue(date, profile_.days, profile_.not_dates);
    if (date.hour) profile_.hours.Add(*date.hour);
    if (date.short_year) profile_.short_years.set(*date.short_year);
    if (date.has_order) profile_.date_order = cell_.format.date_order;
    profile_.zoned += date.has_zone ? 1 : 0;
  }

  void RecordValue(const Parsed& parsed, ValueSample& values, FieldProfile::UnparsedCells& unparsed) const {
    if (parsed.kind == Kind::kValue) return values.Add(parsed.value);
    if (parsed.kind != Kind::kMissing) RecordParseFailure(parsed, unparsed);
  }

  void RecordParseFailure(const Parsed& parsed, FieldProfile::UnparsedCells& unparsed) const {
    if (parsed.kind == Kind::kUnclear && unparsed.unclear++ == 0) {
      unparsed.advice = fmt::format("{}, field {}: {}", table_.Where(row_), Quoted(profile_.name),
                                    ParseErrorMessage(cell_, parsed, ""));
    }
    if (unparsed.examples.size() < kExamples)
      unparsed.examples.push_back(fmt::format("{}: {}", table_.Where(row_), Quoted(cell_)));
  }

  void RecordLevel() {
    // A list or object is slow to format, and only its distinctness matters, so its bytes are hashed.
    const bool is_packed = !cell_.packed.empty() && profile_.declared == v1::INFERRED;
    const uint64_t key = is_packed ? Hash(cell_.packed) : CategoryKey(cell_, MatchingOf(profile_.reading));
    if (profile_.levels.size() >= FieldProfile::kMaxLevels && !profile_.levels.contains(key)) return;
    Level& level = profile_.levels[key];
    level.key = key;
    ++level.count;
    if (is_packed || (level.count == 1 && profile_.levels.size() > kNamedLevels)) return;
    std::string storage;
    const std::string_view spelling = Spelling(cell_, storage);
    if (level.name.empty()) {
      level.name = spelling.size() <= kLongestName ? std::string(spelling) : Quoted(spelling);
    } else if (spelling != level.name && spelling.size() <= kLongestName &&
               profile_.joined.size() < kExamples) {
      profile_.joined.try_emplace(key, spelling);
    }
  }

  void RecordShape() {
    if (IsWorthTrying(profile_.booleans) && ParseBoolean(cell_)) ++profile_.booleans;
    // An object that is no bag is counted too, so that it is refused and not learned as text.
    const bool is_object = cell_.kind == Cell::Kind::kObject || cell_.text.starts_with("{\"");
    if (IsWorthTrying(profile_.bags) && (is_object || ParseBag(cell_))) ++profile_.bags;
    if (cell_.kind == Cell::Kind::kList && HoldsFraction(cell_)) ++profile_.number_lists;
    if (profile_.others > kCountedCells) return;
    std::string storage;
    const auto words = static_cast<double>(CountWords(Spelling(cell_, storage)));
    profile_.mean_words += (words - profile_.mean_words) / static_cast<double>(profile_.others);
  }

  FieldProfile& profile_;
  const Table& table_;
  const Cell& cell_;
  size_t row_;
};

}  // namespace

void FieldProfile::Add(const Table& table, FieldCells column) {
  rows += table.rows;
  has_unconfirmed_point =
      has_unconfirmed_point ||
      (column.column != nullptr && column.column->format.decimal == CellFormat::Decimal::kProbablyPoint);
  for (size_t row = 0; row < table.rows; ++row) {
    if (row % 1024 == 0) Yield();
    Observation(*this, table, column[row], row).Record();
  }
}

size_t FieldProfile::MissingAs(v1::FieldType type) const {
  return missing + (type == v1::NUMBER ? dashes : type == v1::CATEGORY ? 0 : python_nulls);
}

size_t FieldProfile::CountQuantities() const {
  size_t total = 0;
  for (const auto& [unit, count] : quantities) total += count;
  return total;
}

std::vector<Level> FieldProfile::SortedLevels() const {
  std::vector<Level> sorted;
  sorted.reserve(levels.size());
  for (const auto& [key, level] : levels) sorted.push_back(level);
  std::sort(sorted.begin(), sorted.end(), [](const Level& a, const Level& b) {
    return a.count != b.count ? a.count > b.count : a.key < b.key;
  });
  return sorted;
}

}  // namespace scorenet
