#pragma once

#include "scorenet/stored/model.pb.h"
#include "server/base/row_range.h"
#include "server/encoding/bins.h"
#include "server/encoding/inputs.h"
#include "server/kernels/elementwise.h"
#include "server/table/table.h"
#include "server/text/vocabulary.h"

namespace scorenet {

// Turns vectors into inputs; dense and sparse ones give the same. Immutable; `vectors` must outlive it.
class VectorEncoder {
 public:
  explicit VectorEncoder(const stored::Vectors& vectors);

  // Fails unless the table's width and element names match the model's.
  absl::Status Check(const Table& table, RowRange range) const;

  // Fills `rows`, which are empty.
  void Encode(const Table& table, RowRange range, EncodedRows& rows, EncodingNotes& notes) const;

  // Its name, or else its number.
  std::string NameOf(uint32_t element) const;

 private:
  // False if a value is far outside its training range.
  bool EncodeDense(const Table& table, RowRange range, Matrix& dense) const;
  void PlaceDense(const Table& table, size_t row, float* dense) const;
  // Returns how many of the row's non-zeros have no input.
  size_t AddSparse(std::span<const Entry> non_zeros, EncodedRows& rows) const;
  void NoteOutlier(const Table& table, size_t row, EncodingNotes& notes) const;

  const stored::Vectors& vectors_;
  Scaling scaling_;
  Vocabulary dense_;
  Vocabulary sparse_;
  Vocabulary wide_;
};

}  // namespace scorenet
