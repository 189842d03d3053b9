#pragma once

#include "server/base/status.h"
#include "server/model/part.h"
#include "server/trees/predictor.h"

namespace scorenet {

// Boosted trees.
class TreePart final : public Part {
 public:
  // The forest must be consistent.
  TreePart(stored::Forest forest, size_t outputs)
      : forest_(std::move(forest)), outputs_(outputs), predictor_(forest_, outputs) {}
  // Null if the model has no trees, and DATA_LOSS if they do not fit the inputs and outputs.
  static absl::StatusOr<PartHandle> Load(const stored::Model& saved, const InputLayout& inputs,
                                         size_t outputs);

  // The starting point for an update.
  const stored::Forest& forest() const { return forest_; }

  PartKind kind() const override { return PartKind::kTrees; }
  void AddLogits(const EncodedRows& inputs, Matrix& logits) const override {
    predictor_.AddLogits(inputs, logits);
  }
  // Trees have no use for a row of average inputs, so theirs are the mean logits of the training rows.
  void AddReferenceLogits(const ReferenceRow& /*reference*/, Matrix& logits) const override {
    predictor_.AddMeanLogits(logits[0]);
  }
  Attribution MakeAttribution(const ReferenceRow& reference) const override;
  PartHandle WithInputs(const InputGrowth& growth) const override;
  // A step takes about as long as 50 multiply-adds.
  size_t WorkPerRow() const override { return 50 * predictor_.steps(); }
  size_t Bytes() const override { return forest_.SpaceUsedLong() + predictor_.bytes(); }
  void Describe(v1::TrainingInfo& info) const override;
  void Save(stored::Model& saved) const override { *saved.mutable_forest() = forest_; }

 private:
  stored::Forest forest_;
  size_t outputs_;
  TreePredictor predictor_;
};

}  // namespace scorenet
