#include "server/base/hash.h"
#include "server/features/field_encoder.h"
#include "server/features/keys.h"
#include "server/features/vocabulary.h"

namespace scorenet {
namespace {

// The hash of each level's name, or 0 where a cell of that spelling might be read as something else.
std::vector<uint64_t> SpellingsOf(const stored::Terms& levels) {
  std::vector<uint64_t> hashes;
  for (int i = 0; i < levels.names_size(); ++i) {
    const Cell cell{.text = levels.names(i)};
    const bool is_sure = !IsMissing(cell) && cell.text.find_first_of(".,") == std::string_view::npos &&
                         CategoryKey(cell, {}) == levels.keys(i);
    hashes.push_back(is_sure ? Hash(cell.text) : 0);
  }
  return hashes;
}

class CategoryEncoder : public FieldEncoder {
 public:
  explicit CategoryEncoder(const stored::Field& category)
      : FieldEncoder(category),
        levels_(std::span(category.terms().keys().data(), category.terms().keys_size())),
        spellings_(SpellingsOf(category.terms())) {}

  absl::Status Encode(const Cell& cell, const CellFormat& format, CellOutput& out) const override {
    // Most cells are spelled just as in training, and need no folding.
    if (const Entry* level = spellings_.Find(Hash(cell.text))) {
      EncodeLevel(static_cast<int>(level->index), out);
      return absl::OkStatus();
    }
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
  Vocabulary spellings_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeCategoryEncoder(const stored::Field& field) {
  return std::make_unique<CategoryEncoder>(field);
}

}  // namespace scorenet
