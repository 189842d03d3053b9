#include "server/features/profile.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "server/features/keys.h"
#include "server/features/tokenizer.h"
#include "server/kernels/sort.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;

constexpr size_t kSampleSize = 50'000;

constexpr size_t kNamedLevels = 2'000;
constexpr size_t kExamples = 5;
// Trying a cell as a date or a bag is slow, so it stops once this many cells have shown it to be hopeless.
constexpr size_t kTrials = 200;
// Counting words is slow too, and an average needs only so many.
constexpr size_t kCountedCells = 2'000;

// One cell on its way into a profile.
class Observation {
 public:
  Observation(Profile& profile, const Table& table, const Cell& cell, size_t row)
      : profile_(profile), table_(table), cell_(cell), row_(row) {}

  void Record() {
    const v1::FieldType type = profile_.declared;
    const bool may_be_number = type == v1::INFERRED || type == v1::NUMBER;
    if (may_be_number && RecordNumber()) return;
    if (IsMissing(cell_)) {
      ++profile_.missing;
      return;
    }
    ++profile_.others;
    profile_.bytes += cell_.text.size();
    if (type == v1::DATE ||
        (type == v1::INFERRED && IsWorthTrying(profile_.days.count() + profile_.not_dates.unclear)))
      RecordDate();
    if (type == v1::INFERRED || type == v1::CATEGORY) RecordLevel();
    if (type != v1::INFERRED) return;
    if (IsWorthTrying(profile_.booleans) && ParseBoolean(cell_)) ++profile_.booleans;
    // An object that is no bag is counted too, so that it is refused and not learned as text.
    if (IsWorthTrying(profile_.bags) && (cell_.text.starts_with("{\"") || ParseBag(cell_))) ++profile_.bags;
    if (profile_.others <= kCountedCells) {
      profile_.mean_words += (static_cast<double>(CountWords(cell_.text)) - profile_.mean_words) /
                             static_cast<double>(profile_.others);
    }
  }

 private:
  bool IsWorthTrying(size_t successes) const { return profile_.others < kTrials + 2 * successes; }

  // Whether that settles the cell.
  bool RecordNumber() {
    const Parsed parsed = ParseNumberIn(profile_.unit_word, cell_, table_.format);
    if (!profile_.specials.empty()) {
      const uint64_t key = SpecialKey(cell_, parsed);
      for (Level& special : profile_.specials) {
        if (special.key == key) return ++special.count != 0;
      }
    }
    if (parsed.kind == Kind::kValue) {
      profile_.numbers.Add(parsed.value);
      if (!parsed.unit.empty()) ++profile_.units[parsed.unit];
      if (cell_.text.size() > 1 && cell_.text[0] == '0' && absl::ascii_isdigit(cell_.text[1]))
        ++profile_.zero_padded;
      return true;
    }
    if (parsed.kind != Kind::kMissing) {
      RecordMisfit(parsed, profile_.not_numbers);
      if (IsWorthTrying(profile_.quantities)) RecordQuantity();
    } else if (!IsMissing(cell_)) {
      ++profile_.dashes;
    }
    return false;
  }

  void RecordQuantity() {
    const std::optional<Quantity> quantity = SplitQuantity(cell_);
    if (!quantity || ParseNumber(quantity->number, table_.format).kind == Kind::kOther) return;
    if (profile_.quantities == 0) profile_.quantity_unit = quantity->unit;
    profile_.quantities += quantity->unit == profile_.quantity_unit ? 1 : 0;
  }

  void RecordDate() {
    const Parsed parsed = ParseDate(cell_, table_.format);
    parsed.kind == Kind::kValue ? profile_.days.Add(parsed.value) : RecordMisfit(parsed, profile_.not_dates);
  }

  void RecordMisfit(const Parsed& parsed, Profile::Misfits& misfits) const {
    if (parsed.kind == Kind::kUnclear && misfits.unclear++ == 0) {
      misfits.advice = fmt::format("{}, field {}: {}", table_.Where(row_), Quoted(profile_.name),
                                   Complaint(cell_, parsed, ""));
    }
    if (misfits.examples.size() < kExamples)
      misfits.examples.push_back(fmt::format("{}: {}", table_.Where(row_), Quoted(cell_)));
  }

  void RecordLevel() {
    const uint64_t key = CategoryKey(cell_, table_.format);
    if (profile_.levels.size() >= Profile::kMaxLevels && !profile_.levels.contains(key)) return;
    Level& level = profile_.levels[key];
    level.key = key;
    ++level.count;
    if (level.name.empty() && (level.count > 2 || profile_.levels.size() <= kNamedLevels)) {
      std::string storage;
      const std::string_view spelling = Spelling(cell_, storage);
      level.name = spelling.size() <= 100 ? std::string(spelling) : Quoted(spelling);
    }
  }

  Profile& profile_;
  const Table& table_;
  Cell cell_;
  size_t row_;
};

}  // namespace

void ValueSample::Add(double value) {
  ++count_;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  all_integers_ =
      all_integers_ && std::abs(value) < 0x1p62 && static_cast<double>(static_cast<int64_t>(value)) == value;
  if (values_.size() < kSampleSize) return values_.push_back(value);
  if (const uint32_t slot = random_.Below(count_); slot < kSampleSize) values_[slot] = value;
}

const std::vector<ValueSample::Run>& ValueSample::runs() const {
  if (!runs_.empty()) return runs_;
  Sort(values_);
  for (const double value : values_) {
    if (runs_.empty() || runs_.back().value != value) runs_.push_back({value + 0.0, 0});
    ++runs_.back().count;
  }
  return runs_;
}

void Profile::Add(const Table& table, const Column& column) {
  rows += table.rows;
  for (size_t row = 0; row < table.rows; ++row) Observation(*this, table, column[row], row).Record();
}

std::vector<Level> Profile::SortedLevels() const {
  std::vector<Level> sorted;
  sorted.reserve(levels.size());
  for (const auto& [key, level] : levels) sorted.push_back(level);
  std::sort(sorted.begin(), sorted.end(), [](const Level& a, const Level& b) {
    return a.count != b.count ? a.count > b.count : a.key < b.key;
  });
  return sorted;
}

}  // namespace scorenet
