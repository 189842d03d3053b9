// The encoders of dates and of times of day.

#include <chrono>

#include "server/encoding/piecewise_linear.h"
#include "server/encoding/reading.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;

class DateEncoder : public CellByCellEncoder {
 public:
  explicit DateEncoder(const stored::Field& date)
      : CellByCellEncoder(date),
        rules_(DateRulesOf(date.reading())),
        days_(date),
        hours_(date.time_knots(), date.time_group()) {
    // Dates move on after training, so the margin is wider above.
    const double quarter = (days_.high() - days_.low()) / 4;
    far_below_ = days_.low() - std::max(quarter, 2 * kDaysInYear);
    far_above_ = days_.high() + std::max(quarter, 5 * kDaysInYear);
  }

  absl::Status EncodeCell(const Cell& cell, CellOutput& out) const override {
    const ParsedDate date = ParseDate(cell, rules_);
    if (date.kind == Kind::kMissing) return EncodeMissing(out);
    if (date.kind != Kind::kValue)
      return absl::InvalidArgumentError(ParseErrorMessage(cell, date, "a date such as 2024-01-31"));
    if (field().has_time_group() && date.hour) hours_.Encode(*date.hour, out);
    if (field().has_time_group() && !date.hour)
      out.Warn("{} has no time of day, which training had; scored as an average time", Quoted(cell));
    if (field().has_time_group() && !date.hour && cell.text.contains(':'))
      return Invalid("{} has a time of day that cannot be read", Quoted(cell));
    days_.Encode(date.value, out);
    if (date.value < far_below_ || date.value > far_above_)
      out.Warn("{} is far outside the dates of training; scored as the nearest of them", Quoted(cell));
    if (field().groups_size() == 1) return absl::OkStatus();
    const std::chrono::sys_days day(std::chrono::days(static_cast<int>(date.value)));
    out.rows.sparse.Add(
        field().groups(1).begin() + static_cast<unsigned>(std::chrono::year_month_day(day).month()) - 1, 1);
    out.rows.sparse.Add(field().groups(2).begin() + std::chrono::weekday(day).c_encoding(), 1);
    return absl::OkStatus();
  }

 private:
  static constexpr double kDaysInYear = 365.25;

  DateRules rules_;
  PiecewiseLinear days_;
  PiecewiseLinear hours_;
  double far_below_;
  double far_above_;
};

class TimeEncoder : public CellByCellEncoder {
 public:
  explicit TimeEncoder(const stored::Field& time) : CellByCellEncoder(time), hours_(time) {}

  absl::Status EncodeCell(const Cell& cell, CellOutput& out) const override {
    const Parsed time = ParseTime(cell);
    if (time.kind == Kind::kMissing) return EncodeMissing(out);
    if (time.kind != Kind::kValue)
      return absl::InvalidArgumentError(ParseErrorMessage(cell, time, "a time such as 14:30"));
    hours_.Encode(time.value, out);
    return absl::OkStatus();
  }

 private:
  PiecewiseLinear hours_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeDateEncoder(const stored::Field& field) {
  return std::make_unique<DateEncoder>(field);
}

std::unique_ptr<FieldEncoder> MakeTimeEncoder(const stored::Field& field) {
  return std::make_unique<TimeEncoder>(field);
}

}  // namespace scorenet
