#include "server/features/field_encoder.h"
#include "server/features/keys.h"
#include "server/features/vocabulary.h"

namespace scorenet {
namespace {

class CategoryEncoder : public FieldEncoder {
 public:
  explicit CategoryEncoder(const stored::Field& category)
      : FieldEncoder(category),
        levels_(std::span(category.terms().keys().data(), category.terms().keys_size())) {}

  absl::Status Encode(const Cell& cell, const CellFormat& format, CellOutput& out) const override {
    if (IsMissing(cell)) return EncodeMissing(out);
    if (field().type() == v1::BOOLEAN) {
      const std::optional<bool> value = ParseBoolean(cell);
      if (!value) return Invalid("expected true or false, yes or no, or 1 or 0, got {}", Quoted(cell));
      EncodeLevel(*value ? 1 : 0, out);
    } else if (const Entry* level = levels_.Find(CategoryKey(cell, format))) {
      EncodeLevel(static_cast<int>(level->index), out);
    } else {
      out.bin = Bin::kUnseen;
      if (field().has_rare_input()) out.rows.sparse.Add(field().rare_input(), 1);
      out.Warn("{} was not seen in training; scored as {} value", Quoted(cell),
               field().has_rare_input() ? "a rare" : "an average");
    }
    return absl::OkStatus();
  }

 private:
  void EncodeLevel(int position, CellOutput& out) const {
    out.bin = Bin::Ordinary(position);
    out.rows.sparse.Add(field().terms().inputs(position), 1);
  }

  Vocabulary levels_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeCategoryEncoder(const stored::Field& field) {
  return std::make_unique<CategoryEncoder>(field);
}

}  // namespace scorenet
