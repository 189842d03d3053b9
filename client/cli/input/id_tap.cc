#include "input/id_tap.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace scorenet::cli {

absl::StatusOr<bool> IdTap::Next(v1::Rows& rows) {
  absl::StatusOr<bool> more = rows_.Next(rows);
  if (field_.empty() || !more.value_or(false)) return more;
  const auto column = std::find_if(rows.columns().begin(), rows.columns().end(), [this](const v1::Column& c) {
    return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(c.name()), field_);
  });
  if (column == rows.columns().end())
    return absl::InvalidArgumentError(fmt::format("the rows have no field \"{}\" for --id", field_));
  std::vector<std::string> ids;
  const auto spell = [](double number) { return std::isnan(number) ? "" : fmt::format("{}", number); };
  for (const double number : column->numbers()) ids.push_back(spell(number));
  for (const v1::Cell& cell : column->cells()) {
    if (cell.has_list() || cell.has_object())
      return absl::InvalidArgumentError(
          fmt::format("the field \"{}\" for --id holds a list or an object", field_));
    ids.push_back(cell.has_integer()  ? std::to_string(cell.integer())
                  : cell.has_number() ? spell(cell.number())
                                      : cell.text());
  }
  size_t start = 0;
  for (const uint32_t length : column->lengths())
    ids.push_back(column->text().substr(std::exchange(start, start + length), length));
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(ids));
  return true;
}

bool IdTap::Rewind() {
  waiting_.clear();
  return rows_.Rewind();
}

std::vector<std::string> IdTap::TakeIds() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) return {};
  std::vector<std::string> ids = std::move(waiting_.front());
  waiting_.pop_front();
  return ids;
}

}  // namespace scorenet::cli
