#include "server/model/transformer_part.h"

#include "server/base/limits.h"
#include "server/kernels/dense.h"
#include "server/model/stored_weights.h"
#include "server/transformer/occlusion.h"
#include "server/transformer/tensor.h"

namespace scorenet {
namespace {

bool FitsEncoder(const stored::Transformer& transformer, const stored::Pretrained& encoder) {
  const int first = encoder.linears_size() - transformer.tuned_size();
  bool holds = scorenet::IsConsistent(encoder) && first >= 0 && transformer.mean_tokens() >= 1 &&
               transformer.mean_tokens() <= limits::kTokens;
  for (int i = 0; holds && i < transformer.tuned_size(); ++i)
    holds = HoldsFinite(transformer.tuned(i), ShapeOfLinear(encoder, first + i).size());
  return holds;
}

}  // namespace

Matrix TransformerHead::Apply(const Matrix& embeddings) const {
  Matrix logits;
  Multiply(embeddings, weights, &bias, Activation::kNone, logits);
  return logits;
}

absl::StatusOr<std::shared_ptr<const TransformerPart>> TransformerPart::Load(stored::Model& saved,
                                                                             size_t outputs) {
  if (!saved.has_pretrained() && !saved.has_transformer()) return nullptr;
  stored::Transformer& own = *saved.mutable_transformer();
  TransformerHead head;
  if (!FitsEncoder(own, saved.pretrained()) ||
      !LoadMatrix(own.head(), saved.pretrained().hidden(), outputs, head.weights) ||
      !LoadMatrix(own.bias(), 1, outputs, head.bias)) {
    return absl::DataLossError("its transformer is inconsistent");
  }
  auto body = std::make_shared<Body>(
      std::make_shared<Pretrained>(std::move(*saved.mutable_pretrained())), std::move(*own.mutable_tuned()),
      own.needs_float() ? Precision::kFloat : Precision::kInt8, own.mean_tokens());
  return std::make_shared<const TransformerPart>(std::move(body), std::move(head));
}

std::shared_ptr<const TransformerPart> TransformerPart::Scaled(std::span<const float> factors) const {
  TransformerHead head = head_;
  const std::vector<float> no_shifts(factors.size());
  for (Matrix* matrix : {&head.weights, &head.bias}) ScaleColumns(factors, no_shifts, *matrix);
  return std::make_shared<TransformerPart>(body_, std::move(head));
}

void TransformerPart::AddLogits(const EncodedRows& inputs, Matrix& logits) const {
  Blend(1, 1, LogitsOf(RowsOf(inputs.tokens)), logits);
}

Part::Attribution TransformerPart::MakeAttribution(const ReferenceRow& reference) const {
  return [this, baseline = LogitsOf(RowsOf(reference.inputs.tokens))](
             const EncodedRows& inputs, const Matrix& logit_weights, InputEffects& effects) {
    for (size_t row = 0; row < inputs.rows(); ++row) {
      const auto score = [&](std::span<const TokenRow> texts) {
        const Matrix logits = LogitsOf(texts);
        std::vector<float> scores(texts.size());
        for (size_t i = 0; i < texts.size(); ++i) {
          for (size_t k = 0; k < logits.cols(); ++k)
            scores[i] += logit_weights[row][k] * (logits[i][k] - baseline[0][k]);
        }
        return scores;
      };
      const TokenRow tokens = inputs.tokens[row];
      AttributeByOcclusion(tokens, effects.is_by_word ? &pretrained()->subwords() : nullptr, score,
                           &effects.tokens[tokens.data() - inputs.tokens.entries().data()]);
    }
  };
}

size_t TransformerPart::WorkPerRow() const {
  const size_t speedup = body_->bert.precision() == Precision::kInt8 ? 4 : 1;
  return body_->mean_tokens * pretrained()->blocks() * pretrained()->block_weights() / speedup;
}

size_t TransformerPart::Bytes() const {
  // The index of the subwords takes 24 bytes for each.
  return pretrained()->stored().SpaceUsedLong() + 24 * pretrained()->subwords().size() +
         body_->tuned.SpaceUsedExcludingSelfLong() + body_->bert.bytes() +
         head_.weights.size() * sizeof(float);
}

void TransformerPart::Describe(v1::TrainingInfo& info) const {
  info.set_transformer_precision(body_->bert.precision() == Precision::kInt8 ? "int8" : "float");
  info.set_parameters(info.parameters() + SizeOf(pretrained()->stored().words()) +
                      pretrained()->blocks() * pretrained()->block_weights() +
                      head_.weights.rows() * head_.weights.cols());
}

void TransformerPart::Save(stored::Model& saved) const {
  stored::Transformer& own = *saved.mutable_transformer();
  *own.mutable_tuned() = body_->tuned;
  SaveMatrix(head_.weights, *own.mutable_head());
  SaveMatrix(head_.bias, *own.mutable_bias());
  own.set_needs_float(body_->bert.precision() != Precision::kInt8);
  own.set_mean_tokens(body_->mean_tokens);
}

}  // namespace scorenet
