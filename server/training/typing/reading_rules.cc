#include "server/training/typing/reading_rules.h"

#include <fmt/ranges.h>

#include <chrono>
#include <set>

#include "server/encoding/reading.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

// The latest two-digit year of a column is taken to be at most this one. That leaves room for the end of a
// mortgage, and puts births from 1961 on in the right century even where no earlier one shows it.
constexpr int kLatestYear = 2060;

// The start of the 100-year window for two-digit years: the middle of the longest gap between them, mod 100.
int FirstYearAround(const std::bitset<100>& years) {
  int latest = 0;
  int longest_gap = 0;
  for (int year = 0; year < 100; ++year) {
    int gap = 1;
    while (years[year] && !years[(year + gap) % 100]) ++gap;
    if (years[year] && gap > longest_gap) std::tie(latest, longest_gap) = std::pair(year, gap);
  }
  const int latest_year = kLatestYear - (kLatestYear - latest) % 100;
  return latest_year + (longest_gap + 1) / 2 - 100;
}

int YearOf(double day) {
  return static_cast<int>(
      std::chrono::year_month_day(std::chrono::sys_days(std::chrono::days(static_cast<int>(day)))).year());
}

void SettleDates(const FieldProfile& profile, stored::Reading& reading) {
  if (profile.short_years.any()) {
    reading.set_first_year(FirstYearAround(profile.short_years));
  } else if (profile.days.count() > 0) {
    // The median distinct date, since some files mark an open end with the year 9999.
    const auto& runs = profile.days.runs();
    reading.set_first_year(std::clamp(YearOf(runs[runs.size() / 2].value) - 50, 1000, 9900));
  }
  reading.set_date_order(static_cast<v1::CellFormat::DateOrder>(profile.date_order));
  reading.set_converts_to_utc(2 * profile.zoned > profile.hours.count());
}

// Markers that programs write only for a missing value, never for a level.
bool IsNullMarker(std::string_view mark) {
  return mark == "NaN" || mark == "nan" || mark == "null" || mark == "NULL" ||
         mark.find_first_of("#<\\") == 0;
}

void SettleLevels(const FieldProfile& profile, const Declaration& declaration, stored::Reading& reading) {
  std::set<std::string> kept;
  std::set<std::string> declared;
  for (const auto* names : {&declaration.order, &declaration.special_values}) {
    for (const std::string& name : *names) {
      if (IsMissing({.text = name}) && !IsBlank({.text = name})) kept.insert(Fold(name));
    }
  }
  for (const std::string& name : declaration.order) {
    if (!declared.insert(LevelKey(name)).second) reading.set_matching(stored::Reading::EXACT);
  }
  std::vector<std::string> others;
  for (const auto& [key, level] : profile.levels) {
    if (!profile.marks.empty() && !level.name.empty()) others.push_back(level.name);
  }
  // A declared order lists every level.
  for (const auto& [mark, count] : profile.marks) {
    const bool is_level =
        (profile.blanks > 0 && !IsNullMarker(mark)) || IsMissingMarkerALevel(mark, others, false);
    if (is_level && declaration.order.empty()) kept.insert(Fold(mark));
  }
  reading.mutable_kept_marks()->Assign(kept.begin(), kept.end());
}

void NoteLevels(const FieldProfile& profile, std::vector<std::string>& notes) {
  std::vector<std::string> joins;
  joins.reserve(profile.joined.size());
  for (const auto& [key, spelling] : profile.joined)
    joins.push_back(fmt::format("{} with {}", Quoted(spelling), Quoted(profile.levels.at(key).name)));
  if (!joins.empty())
    notes.push_back(fmt::format("joins spellings of one level: {}", fmt::join(joins, ", ")));
  for (const auto& [mark, count] : profile.marks) {
    notes.push_back(
        fmt::format("has {} in {}, read as missing; if it is a level, say so with `settings.special_values`",
                    Quoted(mark), Counted(count, "row")));
  }
  for (const std::string& mark : profile.reading.kept_marks())
    notes.push_back(fmt::format("has {} as a level, and not as a missing value", Quoted(mark)));
}

}  // namespace

stored::Reading DefaultReading() {
  stored::Reading reading;
  reading.set_matching(stored::Reading::ANY_CASE);
  reading.set_reads_python_nulls(true);
  reading.set_first_year(kLatestYear - 99);
  reading.set_converts_to_utc(true);
  reading.set_refuses_other_units(true);
  return reading;
}

stored::Reading ChooseReading(const FieldProfile& profile, v1::FieldType type,
                              const Declaration& declaration) {
  stored::Reading reading = DefaultReading();
  reading.set_optional(profile.absent > 0);
  if (type == v1::NUMBER) reading.set_whole_numbers(profile.numbers.all_integers());
  if (type == v1::DATE) SettleDates(profile, reading);
  if (type == v1::CATEGORY) SettleLevels(profile, declaration, reading);
  return reading;
}

std::vector<std::string> NotesOnReading(const FieldProfile& profile, v1::FieldType type) {
  std::vector<std::string> notes;
  if (type == v1::CATEGORY) NoteLevels(profile, notes);
  if (type == v1::BOOLEAN && profile.levels.size() + profile.numbers.runs().size() > 2)
    notes.emplace_back("joins several ways of writing yes and no");
  if (type == v1::DATE && profile.short_years.any()) {
    notes.push_back(fmt::format("has two-digit years, read as {} to {}", profile.reading.first_year(),
                                profile.reading.first_year() + 99));
  }
  if (type == v1::DATE && profile.zoned > 0)
    notes.emplace_back(profile.reading.converts_to_utc() ? "has times that are read in UTC"
                                                         : "has times whose zones are ignored");
  if (type == v1::NUMBER && profile.has_unconfirmed_point)
    notes.emplace_back("was read with decimal points; if they group thousands, use `format.decimal`");
  if (type == v1::NUMBER && profile.units.contains("%") && profile.units.at("%") < profile.numbers.count())
    notes.emplace_back("has numbers without a % sign, read as percentages like the rest");
  if (profile.absent > 0)
    notes.push_back(
        fmt::format("is absent from {}, so any row may leave it out", Counted(profile.absent, "row")));
  for (std::string& note : notes) note = fmt::format("field {} {}", Quoted(profile.name), note);
  return notes;
}

}  // namespace scorenet
