#include "server/transformer/bert.h"

#include "server/base/background.h"
#include "server/kernels/denormals.h"
#include "server/transformer/tensor.h"

namespace scorenet {
namespace {

// Short texts go through together, up to this many tokens, so that each weight is fetched once for them all.
constexpr size_t kGroupTokens = 128;

}  // namespace

Bert::Bert(PretrainedHandle pretrained, const TunedWeights& tuned, Precision precision)
    : pretrained_(std::move(pretrained)),
      norm_(LoadNorm(pretrained_->stored().norm(), pretrained_->stored().epsilon())) {
  const stored::Pretrained& encoder = pretrained_->stored();
  const int first_tuned = encoder.linears_size() - tuned.size();
  for (int i = 0; i < encoder.linears_size(); ++i) {
    if (i % kLinearsInBlock == 0) blocks_.emplace_back(encoder, blocks_.size());
    const LinearShape shape = ShapeOfLinear(encoder, i);
    const stored::Tensor& weights = i < first_tuned ? encoder.linears(i).weights() : tuned[i - first_tuned];
    blocks_.back().weights[i % kLinearsInBlock].Pack(precision, LoadWeights(weights, shape), shape.outputs);
    Yield();
  }
}

size_t Bert::bytes() const {
  size_t bytes = 0;
  for (const PackedWeights& weights : blocks_[0].weights) bytes += weights.bytes();
  return bytes * blocks_.size();
}

void Bert::RunBlocks(std::span<const TokenRow> texts, size_t blocks, Matrix& states) const {
  const stored::Pretrained& encoder = pretrained_->stored();
  const size_t hidden = encoder.hidden();
  states.SetZero(CountTokens(texts), hidden);
  size_t row = 0;
  for (const TokenRow text : texts) {
    for (size_t i = 0; i < text.size(); ++i, ++row) {
      const std::span<float> state = states[row];
      ReadValues(encoder.words(), text[i].index * hidden, state);
      std::transform(state.begin(), state.end(), encoder.positions().data() + i * hidden, state.begin(),
                     std::plus());
      Normalize(norm_, state.data(), nullptr);
    }
  }
  thread_local BlockTrace trace;
  for (const Block& block : std::span(blocks_).first(blocks)) block.Forward(texts, states, trace);
}

Matrix Bert::Embed(std::span<const TokenRow> texts) const {
  const FlushDenormals flush;
  thread_local Matrix states;
  Matrix embeddings(texts.size(), pretrained_->stored().hidden());
  // oneDNN may order a float sum by the number of rows, so then each text goes alone. Integer sums are exact.
  const size_t room = precision() == Precision::kInt8 ? kGroupTokens : 0;
  for (size_t first = 0, end = 0; first < texts.size(); first = end) {
    size_t tokens = texts[end++].size();
    while (end < texts.size() && (tokens += texts[end].size()) <= room) ++end;
    const std::span group = texts.subspan(first, end - first);
    RunBlocks(group, blocks_.size(), states);
    MeanPool(group, states, first, embeddings);
  }
  return embeddings;
}

void MeanPool(std::span<const TokenRow> texts, const Matrix& states, size_t first_row, Matrix& embeddings) {
  size_t token = 0;
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::span<float> mean = embeddings[first_row + i];
    for (const size_t end = token + texts[i].size(); token < end; ++token)
      AddRow(states.data(token), states.stride(), mean.data());
    for (float& value : mean) value /= static_cast<float>(texts[i].size());
  }
}

size_t CountTokens(std::span<const TokenRow> texts) {
  size_t tokens = 0;
  for (const TokenRow text : texts) tokens += text.size();
  return tokens;
}

}  // namespace scorenet
