#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/base/status.h"
#include "server/features/bins.h"
#include "server/network/inputs.h"
#include "server/table/binding.h"

namespace scorenet {

class WordVectors;

// What one word of a text adds to a score.
struct WordEffect {
  // Valid until the thread's next text.
  std::string_view word;
  float effect = 0;
};

// The inputs of a cell that has one or two and calls for no warning, as most cells do.
struct PlainCell {
  std::array<Entry, 2> entries{};
  // 0 for any other cell.
  uint8_t count = 0;
  uint8_t bin = 0;
};

// The most cells that EncodePlain is given at once.
constexpr size_t kPlainRows = 96;

// Where a field's encoder writes one cell.
struct CellOutput {
  // Their last row is open.
  EncodedRows& rows;
  float* dense = nullptr;
  uint8_t bin = 0;
  // Set if the cell was scored in spite of a doubt.
  std::string warning;

  void Add(const PlainCell& cell) {
    bin = cell.bin;
    rows.sparse.Append(std::span(cell.entries).first(cell.count));
  }

  template <typename... Args>
  void Warn(fmt::format_string<Args...> format, Args&&... args) {
    warning = fmt::format(format, std::forward<Args>(args)...);
  }
};

// Turns the cells of one field into inputs. Immutable; the stored field must outlive it. A field that adds
// no input counts as that of an average training row.
class FieldEncoder {
 public:
  explicit FieldEncoder(const stored::Field& field) : field_(field) {}
  virtual ~FieldEncoder() = default;

  // An error says what is wrong with the cell, but not where it is.
  virtual absl::Status Encode(const Cell& cell, CellOutput& out) const = 0;

  // A faster way to what Encode would give for the plain ones of a column's cells, from `first_row` on. Going
  // down a column keeps its branches predictable. The other cells get a count of 0, and are left to Encode.
  virtual void EncodePlain(FieldCells /*column*/, size_t /*first_row*/, std::span<PlainCell> cells) const {
    std::ranges::fill(cells, PlainCell{});
  }

  // For a text: shares the effects of the entries that Encode added, and that of its dense inputs, among its
  // distinct words. A field without words gives none.
  virtual std::span<const WordEffect> ShareAmongWords(const Cell& /*cell*/, const float* /*entry_effects*/,
                                                      const float* /*dense_slopes*/) const {
    return {};
  }

 protected:
  const stored::Field& field() const { return field_; }

  absl::Status EncodeMissing(CellOutput& out) const {
    out.bin = Bin::kMissing;
    if (field_.has_missing_input()) {
      out.rows.sparse.Add(field_.missing_input(), 1);
    } else {
      out.Warn("missing, which it never was in training; scored as an average value");
    }
    return absl::OkStatus();
  }

 private:
  const stored::Field& field_;
};

std::unique_ptr<FieldEncoder> MakeNumberEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeDateEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeTimeEncoder(const stored::Field& field);
// For booleans too.
std::unique_ptr<FieldEncoder> MakeCategoryEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeTextEncoder(const stored::Field& field, const WordVectors& word_vectors);
std::unique_ptr<FieldEncoder> MakeBagEncoder(const stored::Field& field);

}  // namespace scorenet
