#pragma once

#include "server/base/status.h"
#include "server/model/part.h"
#include "server/transformer/bert.h"

namespace scorenet {

// A linear layer on the embeddings of a row's texts.
struct TransformerHead {
  // [hidden, outputs] and [1, outputs]
  Matrix weights;
  Matrix bias;

  Matrix Apply(const Matrix& embeddings) const;
};

// A pre-trained encoder, perhaps fine-tuned, and its head.
class TransformerPart final : public Part {
 public:
  // What does not change when the part is weighed anew.
  struct Body {
    Body(const PretrainedHandle& pretrained, TunedWeights weights, Precision precision, size_t tokens)
        : tuned(std::move(weights)), bert(pretrained, tuned, precision), mean_tokens(tokens) {}

    TunedWeights tuned;
    Bert bert;
    size_t mean_tokens;
  };

  TransformerPart(std::shared_ptr<const Body> body, TransformerHead head)
      : body_(std::move(body)), head_(std::move(head)) {}
  // Moves the weights out of `saved`. Null if it has no transformer, and DATA_LOSS if that is inconsistent.
  static absl::StatusOr<std::shared_ptr<const TransformerPart>> Load(stored::Model& saved, size_t outputs);

  const PretrainedHandle& pretrained() const { return body_->bert.pretrained(); }
  const Bert& bert() const { return body_->bert; }
  const TransformerHead& head() const { return head_; }
  // A copy with each output's logit multiplied by its factor.
  std::shared_ptr<const TransformerPart> Scaled(std::span<const float> factors) const;

  PartKind kind() const override { return PartKind::kTransformer; }
  void AddLogits(const EncodedRows& inputs, Matrix& logits) const override;
  Attribution MakeAttribution(const ReferenceRow& reference) const override;
  PartHandle WithInputs(const InputGrowth& /*growth*/) const override {
    return std::make_shared<TransformerPart>(*this);
  }
  size_t WorkPerRow() const override;
  size_t Bytes() const override;
  void Describe(v1::TrainingInfo& info) const override;
  // All but the pre-trained encoder, which Serialize writes.
  void Save(stored::Model& saved) const override;

 private:
  Matrix LogitsOf(std::span<const TokenRow> texts) const { return head_.Apply(bert().Embed(texts)); }

  std::shared_ptr<const Body> body_;
  TransformerHead head_;
};

}  // namespace scorenet
