#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "scorenet/stored/model.pb.h"
#include "server/base/status.h"
#include "server/network/inputs.h"
#include "server/table/table.h"

namespace scorenet {

class WordVectors;

// What kind of value a cell held: one of these, or kOrdinary plus its coarse position among the others.
struct Bin {
  static constexpr uint8_t kMissing = 0;
  static constexpr uint8_t kUnseen = 1;
  static constexpr uint8_t kSpecial = 2;
  static constexpr uint8_t kOrdinary = 3;
  static constexpr size_t kCount = 80;

  static constexpr uint8_t Ordinary(size_t position) { return std::min(kOrdinary + position, kCount - 1); }
};

// Where a field's encoder writes one cell.
struct CellOutput {
  // Their last row is open.
  EncodedRows& rows;
  float* dense = nullptr;
  uint8_t bin = 0;
  // Set if the cell was scored in spite of a doubt, and if anyone is listening.
  std::string* warning = nullptr;

  template <typename... Args>
  void Warn(fmt::format_string<Args...> format, Args&&... args) {
    if (warning != nullptr) *warning = fmt::format(format, std::forward<Args>(args)...);
  }
};

// Turns the cells of one field into inputs. Immutable; the stored field must outlive it. A field that adds
// no input counts as that of an average training row.
class FieldEncoder {
 public:
  explicit FieldEncoder(const stored::Field& field) : field_(field) {}
  virtual ~FieldEncoder() = default;

  // An error says what is wrong with the cell, but not where it is.
  virtual absl::Status Encode(const Cell& cell, const CellFormat& format, CellOutput& out) const = 0;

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
// For booleans too.
std::unique_ptr<FieldEncoder> MakeCategoryEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeTextEncoder(const stored::Field& field, const WordVectors& word_vectors);
std::unique_ptr<FieldEncoder> MakeBagEncoder(const stored::Field& field);

}  // namespace scorenet
