#include "input/id_tap.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace scorenet::cli {

namespace {

absl::StatusOr<std::vector<std::string>> IdsIn(const v1::Rows& rows, const std::string& field) {
  const auto column = std::find_if(rows.columns().begin(), rows.columns().end(), [&](const v1::Column& c) {
    return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(c.name()), field);
  });
  if (column == rows.columns().end())
    return absl::InvalidArgumentError(fmt::format("the rows have no field \"{}\" for --id", field));
  return TextsOf(*column);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> TextsOf(const v1::Column& column) {
  std::vector<std::string> texts;
  const auto spell = [](double number) { return std::isnan(number) ? "" : fmt::format("{}", number); };
  for (const double number : column.numbers()) texts.push_back(spell(number));
  for (const v1::Cell& cell : column.cells()) {
    if (cell.has_list() || cell.has_object())
      return absl::InvalidArgumentError(
          fmt::format("the field \"{}\" holds a list or an object", column.name()));
    texts.push_back(cell.has_integer()  ? std::to_string(cell.integer())
                    : cell.has_number() ? spell(cell.number())
                                        : cell.text());
  }
  size_t start = 0;
  for (const uint32_t length : column.lengths())
    texts.push_back(column.text().substr(std::exchange(start, start + length), length));
  return texts;
}

absl::StatusOr<bool> IdTap::Next(v1::Rows& rows) {
  absl::StatusOr<bool> more = rows_.Next(rows);
  if (fields_.empty() || !more.value_or(false)) return more;
  std::vector<std::string> ids;
  for (size_t field = 0; field < fields_.size(); ++field) {
    absl::StatusOr<std::vector<std::string>> column = IdsIn(rows, fields_[field]);
    if (!column.ok()) return column.status();
    ids.resize(column->size() * fields_.size());
    for (size_t row = 0; row < column->size(); ++row)
      ids[row * fields_.size() + field] = std::move((*column)[row]);
  }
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
