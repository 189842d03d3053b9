#pragma once

#include "server/base/status.h"
#include "server/model/part.h"

namespace scorenet {

// A weight for each input and output.
struct LinearWeights {
  // For dense and sparse inputs. It has no units until an update learns a linear correction.
  Layer layer;
  // [wide inputs, outputs]
  Matrix wide;
};

// The model's linear terms: weights of n-grams and other wide inputs, and corrections learned by updates.
class LinearPart final : public Part {
 public:
  explicit LinearPart(LinearWeights weights) : weights_(std::move(weights)) {}
  // Null if the model has no such part, and DATA_LOSS if it does not fit the inputs and outputs.
  static absl::StatusOr<PartHandle> Load(const stored::Model& saved, const InputLayout& inputs,
                                         size_t outputs);

  // The starting point for an update.
  const LinearWeights& weights() const { return weights_; }

  PartKind kind() const override { return PartKind::kLinear; }
  void AddLogits(const EncodedRows& inputs, Matrix& logits) const override;
  Attribution MakeAttribution(const ReferenceRow& reference) const override;
  PartHandle WithInputs(const InputGrowth& growth) const override;
  size_t WorkPerRow() const override;
  size_t Bytes() const override;
  void Describe(v1::TrainingInfo& info) const override;
  void Save(stored::Model& saved) const override;

 private:
  bool has_layer() const { return weights_.layer.units() != 0; }

  LinearWeights weights_;
};

}  // namespace scorenet
