#include "server/model/linear_part.h"

#include <optional>

#include "server/kernels/sparse.h"
#include "server/model/stored_weights.h"
#include "server/network/pass.h"

namespace scorenet {

absl::StatusOr<PartHandle> LinearPart::Load(const stored::Model& saved, const InputLayout& inputs,
                                            size_t outputs) {
  if (inputs.wide == 0 && !saved.has_linear()) return nullptr;
  LinearWeights weights;
  if (!LoadMatrix(saved.wide(), inputs.wide, outputs, weights.wide) ||
      (saved.has_linear() && !(LoadLayer(saved.linear(), inputs.dense, inputs.sparse, weights.layer) &&
                               weights.layer.units() == outputs))) {
    return absl::DataLossError("its linear terms are inconsistent");
  }
  return std::make_shared<LinearPart>(std::move(weights));
}

void LinearPart::AddLogits(const EncodedRows& inputs, Matrix& logits) const {
  if (!weights_.wide.empty()) Gather(inputs.wide, weights_.wide, logits, Activation::kNone, logits);
  if (!has_layer()) return;
  thread_local Matrix own;
  ApplyToInputs(weights_.layer, inputs, Activation::kNone, own);
  Blend(1, 1, own, logits);
}

Part::Attribution LinearPart::MakeAttribution(const ReferenceRow& reference) const {
  std::optional<InputLayerAttribution> layer;
  if (has_layer()) layer.emplace(weights_.layer, reference);
  return [this, layer](const EncodedRows& inputs, const Matrix& logit_weights, InputEffects& effects) {
    if (!weights_.wide.empty()) AddEffects(inputs.wide, weights_.wide, logit_weights, effects.wide.data());
    if (layer) layer->AddEffectsOf(inputs, logit_weights, effects);
  };
}

PartHandle LinearPart::WithInputs(const InputGrowth& growth) const {
  LinearWeights weights = weights_;
  weights.wide.Resize(growth.layout.wide, weights.wide.cols());
  if (has_layer()) growth.Apply(weights.layer.sparse);
  return std::make_shared<LinearPart>(std::move(weights));
}

size_t LinearPart::WorkPerRow() const {
  // A text of usual length takes as long as this many multiply-adds.
  constexpr size_t kTextWork = 300'000;
  return weights_.layer.dense.size() + (weights_.wide.empty() ? 0 : kTextWork);
}

size_t LinearPart::Bytes() const {
  return (weights_.layer.dense.size() + weights_.layer.sparse.size() + weights_.wide.size()) * sizeof(float);
}

void LinearPart::Describe(v1::TrainingInfo& info) const {
  for (const Matrix* matrix : {&weights_.layer.dense, &weights_.layer.sparse, &weights_.wide})
    info.set_parameters(info.parameters() + matrix->rows() * matrix->cols());
}

void LinearPart::Save(stored::Model& saved) const {
  SaveMatrix(weights_.wide, *saved.mutable_wide());
  if (has_layer()) SaveLayer(weights_.layer, *saved.mutable_linear());
}

}  // namespace scorenet
