#include "server/encoding/keys.h"
#include "server/encoding/piecewise_linear.h"
#include "server/text/vocabulary.h"

namespace scorenet {
namespace {

class NumberEncoder : public FieldEncoder {
 public:
  explicit NumberEncoder(const stored::Field& number)
      : FieldEncoder(number),
        scale_(number),
        special_(number.terms()),
        is_whole_percents_(number.unit() == "%" && scale_.middle() > 5) {
    const double margin = (scale_.high() - scale_.low()) / 4;
    // In a wide positive range the margin would miss a value in the wrong unit, so also flag below low / 4.
    far_below_ = std::max(scale_.low() - margin, scale_.low() > 0 ? scale_.low() / 4 : -HUGE_VAL);
    far_above_ = scale_.high() + margin;
  }

  void Encode(FieldBatch& batch) const override {
    std::array<double, kMaxBatchRows> values;
    for (size_t i = 0; i < batch.cells.size(); ++i) {
      const Cell cell = batch[i];
      const Parsed parsed = field().unit().empty() ? ParseNumber(cell) : ParseNumberIn(field().unit(), cell);
      const bool is_ordinary = parsed.kind == Parsed::Kind::kValue && AnomalyOf(parsed) == Anomaly::kNone &&
                               FindSpecial(cell, parsed) == nullptr && !HasUnconfirmedPoint(cell);
      values[i] = is_ordinary ? parsed.value : NAN;
      if (!is_ordinary)
        EncodeGeneral(batch, i, cell, [&](CellOutput& out) { return EncodeCell(cell, parsed, out); });
    }
    scale_.Place(std::span(values).first(batch.cells.size()), batch.cells.data());
  }

 private:
  enum class Anomaly { kNone, kFarOutside, kFraction, kOtherUnit };

  absl::Status EncodeCell(const Cell& cell, const Parsed& parsed, CellOutput& out) const {
    if (const Entry* special = FindSpecial(cell, parsed)) {
      out.bin = Bin::kSpecial;
      out.rows.sparse.Add(special->index, 1);
      return absl::OkStatus();
    }
    if (parsed.kind == Parsed::Kind::kMissing) return EncodeMissing(out);
    if (parsed.kind != Parsed::Kind::kValue)
      return absl::InvalidArgumentError(ParseErrorMessage(cell, parsed, "a number"));
    if (HasUnconfirmedPoint(cell)) {
      return Invalid(
          "{} could have a decimal point or a thousands mark, and training had only whole numbers; say which "
          "with `format.decimal`",
          Quoted(cell));
    }
    if (field().reading().refuses_other_units() && HasOtherUnit(parsed)) {
      return Invalid("{} is in {}, but training had {}; convert it", Quoted(cell), parsed.unit,
                     field().unit().empty() ? "no unit" : field().unit());
    }
    scale_.Encode(parsed.value, out);
    CheckPlausible(cell, parsed, out);
    return absl::OkStatus();
  }

  const Entry* FindSpecial(const Cell& cell, const Parsed& parsed) const {
    return field().terms().keys().empty() ? nullptr : special_.Find(SpecialKey(cell, parsed));
  }

  bool HasUnconfirmedPoint(const Cell& cell) const {
    if (cell.format.decimal != CellFormat::Decimal::kProbablyPoint || !field().reading().whole_numbers())
      return false;
    // A thousands mark has three digits after it.
    const size_t point = cell.text.find('.');
    return point != std::string_view::npos &&
           std::min(cell.text.find_first_not_of("0123456789", point + 1), cell.text.size()) == point + 4;
  }

  // A currency sign is accepted on a field that was trained without a unit; a percent sign is not.
  bool HasOtherUnit(const Parsed& parsed) const {
    return !parsed.unit.empty() && parsed.unit != field().unit() &&
           (!field().unit().empty() || parsed.unit == "%");
  }

  Anomaly AnomalyOf(const Parsed& parsed) const {
    if (parsed.value < far_below_ || parsed.value > far_above_) return Anomaly::kFarOutside;
    if (parsed.unit.empty())
      return is_whole_percents_ && parsed.value > 0 && parsed.value < 1 ? Anomaly::kFraction : Anomaly::kNone;
    return HasOtherUnit(parsed) ? Anomaly::kOtherUnit : Anomaly::kNone;
  }

  void CheckPlausible(const Cell& cell, const Parsed& parsed, CellOutput& out) const {
    const std::string& unit = field().unit();
    switch (AnomalyOf(parsed)) {
      case Anomaly::kNone: return;
      case Anomaly::kFarOutside:
        return out.Warn("{} is far outside the training range of {} to {}{}; scored as the nearer end",
                        Quoted(cell), scale_.low(), scale_.high(), unit.empty() ? "" : " " + unit);
      case Anomaly::kFraction:
        return out.Warn("{} was scored as {}%; the field is in percent, and not a fraction", Quoted(cell),
                        parsed.value);
      case Anomaly::kOtherUnit:
        return out.Warn("{} is in {}, but training had {}; scored as {}", Quoted(cell), parsed.unit,
                        unit.empty() ? "no unit" : unit, parsed.value);
    }
  }

  PiecewiseLinear scale_;
  Vocabulary special_;
  bool is_whole_percents_;
  double far_below_;
  double far_above_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeNumberEncoder(const stored::Field& field) {
  return std::make_unique<NumberEncoder>(field);
}

}  // namespace scorenet
