// The encoders of fields that lie along a scale: numbers and dates.

#include <algorithm>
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

  void Encode(double value, CellOutput& out) const {
    // A binary search without branches, which would be mispredicted half the time.
    size_t below = 0;
    for (size_t left = knots_.size(); left > 1; left -= left / 2)
      below += knots_[below + left / 2] <= value ? left / 2 : 0;
    out.bin = Bin::Ordinary(below >> bin_shift_);
    if (value <= knots_[below] || below + 1 == knots_.size())
      return out.rows.sparse.Add(first_input_ + below, 1);
    // Halving keeps the differences of huge values finite.
    auto upper =
        static_cast<float>((value / 2 - knots_[below] / 2) / (knots_[below + 1] / 2 - knots_[below] / 2));
    if (is_constrained_) {
      upper = std::floor(std::min(upper, 0.999F) * kPlacesBetween) / kPlacesBetween;
      if (upper == 0) return out.rows.sparse.Add(first_input_ + below, 1);
    }
    out.rows.sparse.Add(first_input_ + below, 1 - upper);
    out.rows.sparse.Add(first_input_ + below + 1, upper);
  }

 private:
  std::span<const double> knots_;
  uint32_t first_input_;
  int bin_shift_;
  bool is_constrained_;
};

class NumberEncoder : public FieldEncoder {
 public:
  explicit NumberEncoder(const stored::Field& number)
      : FieldEncoder(number), scale_(number), special_(number.terms()) {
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
    scale_.Encode(parsed.value, out);
    CheckPlausible(cell, parsed, out);
    return absl::OkStatus();
  }

 private:
  const Entry* FindSpecial(const Cell& cell, const Parsed& parsed) const {
    return field().terms().keys().empty() ? nullptr : special_.Find(SpecialKey(cell, parsed));
  }

  void CheckPlausible(const Cell& cell, const Parsed& parsed, CellOutput& out) const {
    const std::string& unit = field().unit();
    if (parsed.value < far_below_ || parsed.value > far_above_) {
      out.Warn("{} is far outside the training range of {} to {}{}; scored as the nearer end", Quoted(cell),
               scale_.low(), scale_.high(), unit.empty() ? "" : " " + unit);
    } else if (parsed.unit.empty()) {
      if (parsed.value > 0 && parsed.value < 1 && scale_.middle() > 5 && unit == "%") {
        out.Warn("{} was scored as {}%; the field is in percent, and not a fraction", Quoted(cell),
                 parsed.value);
      }
    } else if (parsed.unit != unit && (!unit.empty() || parsed.unit == "%")) {
      out.Warn("{} is in {}, but training had {}; scored as {}", Quoted(cell), parsed.unit,
               unit.empty() ? "no unit" : unit, parsed.value);
    }
  }

  Scale scale_;
  Vocabulary special_;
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
