#include "server/base/hash.h"
#include "server/encoding/field_encoder.h"
#include "server/encoding/keys.h"
#include "server/encoding/level_index.h"

namespace scorenet {
namespace {

// For the fast path: the hash of each level's exact name, or 0 if that text might be read as something else.
std::vector<uint64_t> SpellingsOf(const stored::Field& category) {
  const stored::Terms& levels = category.terms();
  std::vector<uint64_t> hashes;
  for (int i = 0; i < levels.names_size(); ++i) {
    const Cell cell{.text = levels.names(i)};
    const bool is_sure = !IsMissing(cell, category.reading()) &&
                         cell.text.find_first_of(".,") == std::string_view::npos &&
                         CategoryKey(cell, MatchingOf(category.reading())) == levels.keys(i);
    hashes.push_back(is_sure ? Hash(cell.text) : 0);
  }
  return hashes;
}

class CategoryEncoder : public FieldEncoder {
 public:
  explicit CategoryEncoder(const stored::Field& category)
      : FieldEncoder(category), levels_(category), spellings_(SpellingsOf(category)) {
    for (const uint32_t input : category.terms().inputs())
      cells_.push_back({{{{input, 1}}}, 1, Bin::Ordinary(cells_.size())});
  }

  // Most cells are spelled just as in training, and need no folding.
  void Encode(FieldBatch& batch) const override {
    const std::span<EncodedCell> cells = batch.cells;
    std::array<uint64_t, kMaxBatchRows> hashes;
    for (size_t i = 0; i < cells.size(); ++i) hashes[i] = Hash(batch[i].text);
    for (size_t i = 0; i < cells.size(); ++i) {
      if (const Entry* level = spellings_.Find(hashes[i])) {
        cells[i] = cells_[level->index];
        continue;
      }
      const Cell cell = batch[i];
      EncodeGeneral(batch, i, cell, [&](CellOutput& out) { return EncodeCell(cell, out); });
    }
  }

 private:
  absl::Status EncodeCell(const Cell& cell, CellOutput& out) const {
    if (IsMissing(cell, field().reading())) return EncodeMissing(out);
    if (field().type() == v1::BOOLEAN) return EncodeBoolean(cell, out);
    if (const std::optional<LevelIndex::Match> level = levels_.Find(cell)) {
      out.Add(cells_[level->position]);
      // A cell sent as a number cannot keep a spelling such as 02134, so it gets no warning.
      if (level->is_loose && !cell.is_number()) {
        out.Warn("{} was not seen in training; scored as {}", Quoted(cell),
                 Quoted(field().terms().names(static_cast<int>(level->position))));
      }
    } else if (IsMissingOrNull(cell, field().reading())) {
      return EncodeMissing(out);
    } else {
      out.bin = Bin::kUnseen;
      if (field().has_rare_input()) out.rows.sparse.Add(field().rare_input(), 1);
      out.Warn("{} was not seen in training; scored as {} value", Quoted(cell),
               field().has_rare_input() ? "a rare" : "an average");
    }
    return absl::OkStatus();
  }

  absl::Status EncodeBoolean(const Cell& cell, CellOutput& out) const {
    if (IsPythonNull(cell)) return EncodeMissing(out);
    const std::optional<bool> value = ParseBoolean(cell);
    if (!value) return Invalid("expected true or false, yes or no, or 1 or 0, got {}", Quoted(cell));
    out.Add(cells_[*value ? 1 : 0]);
    return absl::OkStatus();
  }

  LevelIndex levels_;
  Vocabulary spellings_;
  // By the position of the level.
  std::vector<EncodedCell> cells_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeCategoryEncoder(const stored::Field& field) {
  return std::make_unique<CategoryEncoder>(field);
}

}  // namespace scorenet
