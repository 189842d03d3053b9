// The encoders of fields that lie along a scale: numbers and dates.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "server/features/field_encoder.h"
#include "server/features/keys.h"
#include "server/features/vocabulary.h"
#include "server/table/cell.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;

// Shares a value between the knots on either side of it. Beyond the ends it counts as the end.
class Scale {
 public:
  explicit Scale(const stored::Field& field)
      : knots_(field.knots().data(), field.knots_size()),
        first_input_(field.groups(0).begin()),
        bin_shift_(BinShift(field)),
        is_constrained_(field.groups(0).direction() != 0) {}

  double low() const { return knots_.front(); }
  double middle() const { return knots_[knots_.size() / 2]; }
  double high() const { return knots_.back(); }

  // A binary search for the knot below each value. It has no branches, which would be mispredicted half the
  // time, and takes each step for all values at once, so that none waits for its last step.
  template <size_t kExtent>
  void Place(std::span<double, kExtent> values, PlainCell* cells) const {
    std::array<uint32_t, std::min(kExtent, kPlainRows)> below;
    std::fill_n(below.begin(), values.size(), 0);
    for (uint32_t left = knots_.size(); left > 1; left -= left / 2) {
      for (size_t i = 0; i < values.size(); ++i)
        below[i] += static_cast<uint32_t>(knots_[below[i] + left / 2] <= values[i]) * (left / 2);
    }
    for (size_t i = 0; i < values.size(); ++i) Share(values[i], below[i], cells[i]);
  }

  void Encode(double value, CellOutput& out) const {
    PlainCell cell;
    Place(std::span<double, 1>(&value, 1), &cell);
    out.Add(cell);
  }

 private:
  // NaN, which stands for a cell that is not plain, gets no inputs.
  void Share(double value, size_t below, PlainCell& cell) const {
    const size_t above = std::min(below + 1, knots_.size() - 1);
    // Halving keeps the differences of huge values finite.
    const double share = (value / 2 - knots_[below] / 2) / (knots_[above] / 2 - knots_[below] / 2);
    auto upper = static_cast<float>(above > below ? std::max(0.0, share) : 0);
    if (is_constrained_) upper = std::floor(std::min(upper, 0.999F) * kPlacesBetween) / kPlacesBetween;
    const auto input = static_cast<uint32_t>(first_input_ + below);
    cell.entries = {{{input, 1 - upper}, {input + 1, upper}}};
    cell.count = static_cast<int>(!std::isnan(value)) + static_cast<int>(upper > 0);
    cell.bin = Bin::Ordinary(below >> bin_shift_);
  }

  std::span<const double> knots_;
  uint32_t first_input_;
  int bin_shift_;
  bool is_constrained_;
};

class NumberEncoder : public FieldEncoder {
 public:
  explicit NumberEncoder(const stored::Field& number)
      : FieldEncoder(number),
        scale_(number),
        special_(number.terms()),
        is_whole_percents_(number.unit() == "%" && scale_.middle() > 5) {
    const double margin = (scale_.high() - scale_.low()) / 4;
    // On a long positive scale, a value in the wrong unit is still close to its low end.
    far_below_ = std::max(scale_.low() - margin, scale_.low() > 0 ? scale_.low() / 4 : -HUGE_VAL);
    far_above_ = scale_.high() + margin;
  }

  absl::Status Encode(const Cell& cell, const CellFormat& format, CellOutput& out) const override {
    const Parsed parsed = ParseNumberIn(field().unit(), cell, format);
    if (const Entry* special = FindSpecial(cell, parsed)) {
      out.bin = Bin::kSpecial;
      out.rows.sparse.Add(special->index, 1);
      return absl::OkStatus();
    }
    if (parsed.kind == Kind::kMissing) return EncodeMissing(out);
    if (parsed.kind != Kind::kValue) return absl::InvalidArgumentError(Complaint(cell, parsed, "a number"));
    if (LooksGrouped(cell, parsed)) {
      return Invalid(
          "{} reads as {}, far below the training range of {} to {}; if its mark groups thousands, leave it "
          "out or use --decimal (format.decimal)",
          Quoted(cell), parsed.value, scale_.low(), scale_.high());
    }
    scale_.Encode(parsed.value, out);
    CheckPlausible(cell, parsed, out);
    return absl::OkStatus();
  }

  void EncodePlain(const Column& column, size_t first_row, const CellFormat& format,
                   std::span<PlainCell> cells) const override {
    std::array<double, kPlainRows> values;
    for (size_t i = 0; i < cells.size(); ++i) {
      const Cell cell = column[first_row + i];
      const Parsed parsed = ParseNumber(cell, format);
      const bool is_plain = parsed.kind == Kind::kValue && DoubtAbout(parsed) == Doubt::kNone &&
                            FindSpecial(cell, parsed) == nullptr;
      values[i] = is_plain ? parsed.value : NAN;
    }
    scale_.Place(std::span(values).first(cells.size()), cells.data());
  }

 private:
  enum class Doubt { kNone, kFarOutside, kFraction, kOtherUnit };

  const Entry* FindSpecial(const Cell& cell, const Parsed& parsed) const {
    return field().terms().keys().empty() ? nullptr : special_.Find(SpecialKey(cell, parsed));
  }

  // Such as an income of 23.800, in a file whose other numbers have decimal points.
  bool LooksGrouped(const Cell& cell, const Parsed& parsed) const {
    if (parsed.value >= far_below_ || parsed.value < 1 || 1000 * parsed.value > far_above_) return false;
    const size_t mark = cell.text.find_last_of(".,");
    return mark != std::string_view::npos && cell.text.find_last_of("0123456789") == mark + 3;
  }

  Doubt DoubtAbout(const Parsed& parsed) const {
    const std::string& unit = field().unit();
    if (parsed.value < far_below_ || parsed.value > far_above_) return Doubt::kFarOutside;
    if (parsed.unit.empty())
      return is_whole_percents_ && parsed.value > 0 && parsed.value < 1 ? Doubt::kFraction : Doubt::kNone;
    return parsed.unit != unit && (!unit.empty() || parsed.unit == "%") ? Doubt::kOtherUnit : Doubt::kNone;
  }

  void CheckPlausible(const Cell& cell, const Parsed& parsed, CellOutput& out) const {
    const std::string& unit = field().unit();
    switch (DoubtAbout(parsed)) {
      case Doubt::kNone: return;
      case Doubt::kFarOutside:
        return out.Warn("{} is far outside the training range of {} to {}{}; scored as the nearer end",
                        Quoted(cell), scale_.low(), scale_.high(), unit.empty() ? "" : " " + unit);
      case Doubt::kFraction:
        return out.Warn("{} was scored as {}%; the field is in percent, and not a fraction", Quoted(cell),
                        parsed.value);
      case Doubt::kOtherUnit:
        return out.Warn("{} is in {}, but training had {}; scored as {}", Quoted(cell), parsed.unit,
                        unit.empty() ? "no unit" : unit, parsed.value);
    }
  }

  Scale scale_;
  Vocabulary special_;
  bool is_whole_percents_;
  double far_below_;
  double far_above_;
};

class DateEncoder : public FieldEncoder {
 public:
  explicit DateEncoder(const stored::Field& date) : FieldEncoder(date), scale_(date) {}

  absl::Status Encode(const Cell& cell, const CellFormat& format, CellOutput& out) const override {
    const Parsed parsed = ParseDate(cell, format);
    if (parsed.kind == Kind::kMissing) return EncodeMissing(out);
    if (parsed.kind != Kind::kValue)
      return absl::InvalidArgumentError(Complaint(cell, parsed, "a date such as 2024-01-31"));
    scale_.Encode(parsed.value, out);
    if (field().groups_size() == 1) return absl::OkStatus();
    const std::chrono::sys_days day(std::chrono::days(static_cast<int>(parsed.value)));
    out.rows.sparse.Add(
        field().groups(1).begin() + static_cast<unsigned>(std::chrono::year_month_day(day).month()) - 1, 1);
    out.rows.sparse.Add(field().groups(2).begin() + std::chrono::weekday(day).c_encoding(), 1);
    return absl::OkStatus();
  }

 private:
  Scale scale_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeNumberEncoder(const stored::Field& field) {
  return std::make_unique<NumberEncoder>(field);
}
std::unique_ptr<FieldEncoder> MakeDateEncoder(const stored::Field& field) {
  return std::make_unique<DateEncoder>(field);
}

}  // namespace scorenet
