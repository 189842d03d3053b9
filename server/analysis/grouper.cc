#include "server/analysis/grouper.h"

#include <absl/time/civil_time.h>

#include <algorithm>
#include <ranges>

#include "server/base/limits.h"
#include "server/encoding/reading.h"

namespace scorenet {
namespace {

// Numbers that take no more values than this are groups as they are.
constexpr size_t kFewValues = 12;
constexpr size_t kNumberBands = 5;
constexpr int kMostMonths = 24;

std::vector<double> SortedValues(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return values;
}

// `band` gives a value's place in the order of the bands, and the band's name. Missing values come first.
std::vector<RowGroup> InBands(std::span<const double> values,
                              const std::function<std::pair<int64_t, std::string>(double)>& band) {
  std::map<int64_t, RowGroup> groups;
  for (uint32_t row = 0; row < values.size(); ++row) {
    auto [place, name] = std::isnan(values[row]) ? std::pair(INT64_MIN, std::string()) : band(values[row]);
    RowGroup& group = groups[place];
    group.value = std::move(name);
    group.rows.push_back(row);
  }
  return {std::from_range, groups | std::views::values | std::views::as_rvalue};
}

std::vector<RowGroup> InNumberBands(const std::vector<double>& values) {
  const std::vector<double> sorted = SortedValues(values);
  std::vector<double> tops;
  std::vector<std::string> names;
  for (size_t band = 1, begin = 0; begin < sorted.size(); ++band) {
    // Equal values stay together, and the remaining bands share what is left.
    const double top = sorted[begin + (sorted.size() - begin - 1) / (kNumberBands + 1 - band)];
    tops.push_back(top);
    names.push_back(top == sorted[begin] ? fmt::format("{}", top)
                                         : fmt::format("{} to {}", sorted[begin], top));
    begin = std::ranges::upper_bound(sorted, top) - sorted.begin();
  }
  return InBands(values, [&](double value) {
    const int64_t place = std::ranges::lower_bound(tops, value) - tops.begin();
    return std::pair(place, names[place]);
  });
}

std::vector<RowGroup> InDateBands(const std::vector<double>& days) {
  const auto month_of = [](double day) {
    return absl::CivilMonth(absl::CivilDay() + static_cast<int64_t>(day));
  };
  const std::vector<double> sorted = SortedValues(days);
  const bool is_by_month = month_of(sorted.back()) - month_of(sorted.front()) < kMostMonths;
  return InBands(days, [&](double day) {
    const absl::CivilMonth month = month_of(day);
    return is_by_month
               ? std::pair<int64_t, std::string>(month - absl::CivilMonth(), absl::FormatCivilTime(month))
               : std::pair<int64_t, std::string>(month.year(), std::to_string(month.year()));
  });
}

}  // namespace

Grouper::Grouper(const Model& model, const std::string& field)
    : binder_({field}),
      max_groups_(std::min(limits::kGroups, 100 * limits::kGroups / model.classes.names.size())) {
  // A field that the model uses is read as the model reads it. In any other, NA may well be a value.
  reading_.set_matching(stored::Reading::ANY_CASE);
  reading_.add_kept_marks("na");
  for (const stored::Field& known : model.encoder->stored().fields()) {
    if (Fold(known.name()) != Fold(field)) continue;
    reading_ = known.reading();
    may_be_numbers_ = known.type() == v1::NUMBER;
    may_be_dates_ = known.type() == v1::DATE;
  }
}

absl::Status Grouper::Add(const Table& table) {
  if (table.has_vectors()) return Invalid("only records can be measured by group");
  const std::string& field = binder_.names()[0];
  std::vector<FieldCells> columns;
  RETURN_IF_ERROR(binder_.Bind(table, columns));
  std::string storage;
  for (size_t row = 0; row < table.rows; ++row, ++rows_) {
    const Cell sent = columns[0][row];
    if (sent.is_absent() && !reading_.optional()) return AbsentField(table, row, field);
    const Cell cell = IsMissing(sent, reading_) ? Cell{} : sent;
    if (cell.Payload().size() > limits::kLabelBytes)
      return table.CellError(row, field, Invalid("too long to name a group"));
    if (may_be_numbers_ || may_be_dates_) AddToScale(cell, IsMissing(cell));
    if (by_value_.size() > max_groups_) continue;
    RowGroup& group = by_value_[std::string(LevelKey(cell, MatchingOf(reading_), storage))];
    if (group.rows.empty()) group.value = Spelling(cell, storage);
    group.rows.push_back(rows_);
  }
  return absl::OkStatus();
}

void Grouper::AddToScale(const Cell& cell, bool is_missing) {
  if (is_missing) return scale_.push_back(NAN);
  const Parsed number = may_be_numbers_ ? ParseNumber(cell) : Parsed();
  may_be_numbers_ = number.kind == Parsed::Kind::kValue;
  const Parsed day = may_be_dates_ && !may_be_numbers_ ? ParseDate(cell, DateRulesOf(reading_)) : Parsed();
  may_be_dates_ = day.kind == Parsed::Kind::kValue;
  scale_.push_back(may_be_numbers_ ? number.value : day.value);
}

absl::StatusOr<std::vector<RowGroup>> Grouper::Finish() {
  const bool has_values = std::ranges::any_of(scale_, [](double value) { return !std::isnan(value); });
  if (has_values && may_be_dates_) return InDateBands(scale_);
  if (has_values && may_be_numbers_ && by_value_.size() > std::min(kFewValues, max_groups_))
    return InNumberBands(scale_);
  if (by_value_.size() > max_groups_)
    return Invalid("field {} has more than {} values, too many to group by", Quoted(binder_.names()[0]),
                   max_groups_);
  return std::vector<RowGroup>(std::from_range, by_value_ | std::views::values | std::views::as_rvalue);
}

}  // namespace scorenet
