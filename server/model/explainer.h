#pragma once

#include <optional>

#include "server/model/model.h"
#include "server/network/deeplift.h"

namespace scorenet {

// Turns a row's score into the contributions of its fields, words or elements. They are measured against the
// average training row, in which a text is empty and a sparse element 0, so that only what the row has gets
// a share. Immutable and thread-safe; the model must outlive it.
class Explainer {
 public:
  // With no `klass`, each row's own is explained.
  Explainer(const Model& model, std::optional<uint32_t> klass);

  // Adds the explanations of encoded rows that have these calibrated logits. Given the `columns` that they
  // came from, starting at `first_row`, a text gets a contribution for each word; else one, like any other
  // field.
  void Explain(const EncodedRows& inputs, const Matrix& logits, Explanations& explanations,
               std::span<const FieldCells> columns = {}, size_t first_row = 0) const;

 private:
  // Which field or element each input belongs to.
  struct Owners {
    std::vector<uint32_t> dense;
    std::vector<uint32_t> sparse;
    std::vector<uint32_t> wide;
  };
  struct RowEffects;

  static Owners OwnersOf(const stored::Encoder& encoder);
  ReferenceRow MakeReference() const;
  uint32_t ClassOf(std::span<const float> logits) const;
  void AddElements(const RowEffects& row, std::vector<Contribution>& contributions) const;
  void AddFields(const RowEffects& row, std::span<const FieldCells> columns, size_t table_row,
                 Explanations& explanations) const;

  const Model& model_;
  std::optional<uint32_t> klass_;
  Owners owners_;
  ReferenceRow reference_;
  Matrix reference_logits_;
  std::vector<Part::Attribution> parts_;
};

}  // namespace scorenet
