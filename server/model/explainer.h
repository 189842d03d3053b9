#pragma once

#include <optional>

#include "server/model/model.h"
#include "server/network/attribution.h"

namespace scorenet {

// Turns a row's score into the contributions of its fields, words or elements. They are measured against the
// average training row, in which a text is empty and a sparse element 0, so that only what the row has gets
// a share. Immutable and thread-safe; the model must outlive it.
class Explainer {
 public:
  // With no `klass`, each row's own is explained.
  Explainer(const Model& model, std::optional<uint32_t> klass);

  // The cells that the encoded rows came from.
  struct Cells {
    const Table& table;
    size_t first_row;
  };
  // Adds the explanations of encoded rows that have these calibrated logits. Without their cells, a text
  // gets one contribution like any other field.
  void Explain(const EncodedRows& inputs, const Matrix& logits, const Cells* cells,
               Explanations& explanations) const;

 private:
  // Which field or element each input belongs to.
  struct Owners {
    std::vector<uint32_t> dense;
    std::vector<uint32_t> sparse;
    std::vector<uint32_t> wide;
  };
  struct RowEffects;

  static Owners OwnersOf(const stored::Encoder& encoder);
  SparseRows ReferenceParts() const;
  uint32_t ClassOf(std::span<const float> logits) const;
  void AddElements(const RowEffects& row, std::vector<Contribution>& contributions) const;
  void AddFields(const RowEffects& row, std::span<const FieldCells> columns, size_t table_row,
                 Explanations& explanations) const;

  const Model& model_;
  std::optional<uint32_t> klass_;
  Owners owners_;
  Matrix dense_reference_;
  Attributor attributor_;
};

}  // namespace scorenet
