#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/encoding/bins.h"
#include "server/encoding/field_encoder.h"
#include "server/encoding/vector_encoder.h"
#include "server/text/word_vectors.h"

namespace scorenet {

// Turns tables into the inputs of a model's networks. Training and loading both build it from its stored
// form, so serving cannot disagree with training. Immutable and thread-safe.
class Encoder {
 public:
  // DATA_LOSS unless every input that `stored` names exists.
  // With `subwords`, it also gives the text fields' tokens.
  static absl::StatusOr<std::shared_ptr<const Encoder>> Create(stored::Encoder stored,
                                                               std::shared_ptr<const Subwords> subwords);

  const stored::Encoder& stored() const { return stored_; }
  const InputLayout& layout() const { return layout_; }
  const FieldEncoder& field(size_t position) const { return *fields_[position]; }
  // The name of the field at `source` or, for vectors, of that element. An unnamed element gives its index.
  std::string NameOf(uint32_t source) const;

  // Finds the model's fields in the table. It fails on records for a model of vectors, or the reverse.
  absl::Status Bind(const Table& table, std::vector<FieldCells>& columns) const;

  // Replaces `rows` with the inputs of some rows of the table, and adds to `notes`. `columns` are from Bind.
  // An error names the row and the field.
  absl::Status Encode(const Table& table, std::span<const FieldCells> columns, RowRange range,
                      EncodedRows& rows, EncodingNotes& notes) const;

  const FieldBinder& binder() const { return binder_; }

  // Null unless the model has a transformer.
  const std::shared_ptr<const Subwords>& subwords() const { return subwords_; }
  // Adds the tokens of one row or, with no `columns`, of a row whose texts are empty.
  void AddTokens(std::span<const FieldCells> columns, size_t row, SparseRows& tokens) const;

 private:
  Encoder(stored::Encoder stored, std::shared_ptr<const Subwords> subwords);
  absl::Status EncodeRecords(const Table& table, std::span<const FieldCells> columns, RowRange range,
                             EncodedRows& rows, EncodingNotes& notes) const;

  stored::Encoder stored_;
  InputLayout layout_;
  WordVectors word_vectors_;
  std::shared_ptr<const Subwords> subwords_;
  std::vector<uint32_t> text_fields_;
  std::optional<VectorEncoder> vectors_;
  std::vector<std::unique_ptr<FieldEncoder>> fields_;
  FieldBinder binder_;
};

// Whether all of the encoder's sizes and indices are in bounds. An imported model is untrusted.
bool IsConsistent(const stored::Encoder& encoder);

}  // namespace scorenet
