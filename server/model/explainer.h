#pragma once

#include <optional>

#include "server/model/model.h"
#include "server/network/deeplift.h"

namespace scorenet {

// Splits a row's score into the contributions of its fields, words or elements. The baseline is the average
// training row, but with texts empty and sparse elements 0, so that words and elements that the row lacks get
// no contribution. Immutable and thread-safe; the model must outlive it.
class Explainer {
 public:
  // With no `klass`, each row's most probable class is explained.
  Explainer(const Model& model, std::optional<uint32_t> klass);

  // Appends explanations for `inputs`, whose calibrated logits are `logits`. Given their source `columns` and
  // `first_row`, a text gets a contribution for each word; otherwise one for the whole field.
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
