#include "server/transformer/tuner.h"

#include <algorithm>
#include <numeric>

#include "server/base/limits.h"
#include "server/kernels/denormals.h"
#include "server/transformer/tensor.h"

namespace scorenet {
namespace {

constexpr size_t kShardTokens = 128;
// A batch goes through in rounds of this many tokens, which bounds the memory that the traces take.
constexpr size_t kRoundTokens = 1'024;
constexpr size_t kMaxShards = kRoundTokens / kShardTokens;

// Cuts `range` into at most `parts` runs of about the same number of tokens.
std::vector<RowRange> SplitEvenly(std::span<const TokenRow> texts, RowRange range, size_t parts) {
  const size_t all = CountTokens(texts.subspan(range.begin, range.size()));
  std::vector<RowRange> runs;
  size_t before = 0;
  size_t last_part = parts;
  for (size_t i = range.begin; i < range.end; before += texts[i++].size()) {
    const size_t part = (before + texts[i].size() / 2) * parts / all;
    if (std::exchange(last_part, part) != part) runs.push_back({i, i});
    ++runs.back().end;
  }
  return runs;
}

}  // namespace

BertTuner::BertTuner(const Bert& base, size_t first_block, Precision precision, ThreadPool& workers,
                     const JobMonitor& monitor)
    : base_(base), first_block_(first_block), precision_(precision), workers_(workers), monitor_(monitor) {
  const stored::Pretrained& encoder = base.pretrained()->stored();
  for (size_t i = first_block; i < base.pretrained()->blocks(); ++i) blocks_.emplace_back(encoder, i);
  for (auto i = static_cast<int>(first_block * kLinearsInBlock); i < encoder.linears_size(); ++i) {
    linears_.emplace_back(LoadWeights(encoder.linears(i).weights(), ShapeOfLinear(encoder, i)));
    Pack(linears_.size() - 1);
  }
  shards_.resize(kMaxShards, {.traces = std::vector<BlockTrace>(blocks_.size(), {.is_for_training = true})});
}

size_t BertTuner::BytesFor(const Pretrained& encoder, size_t first_block, Precision precision) {
  const size_t hidden = encoder.stored().hidden();
  const size_t inner = encoder.stored().inner();
  const size_t token_bytes =
      (5 * hidden + inner) * sizeof(float) + (8 * hidden + 2 * inner) * BytesOf(precision);
  const size_t weight_bytes = 4 * sizeof(float) + 2 * BytesOf(precision);
  // Each shard keeps room for the longest text that it has had.
  return (encoder.blocks() - first_block) *
         (encoder.block_weights() * weight_bytes + kMaxShards * limits::kTokens * token_bytes);
}

void BertTuner::Pack(size_t linear) {
  Block& block = blocks_[linear / kLinearsInBlock];
  const size_t role = linear % kLinearsInBlock;
  block.weights[role].Pack(precision_, linears_[linear].weights, block.biases[role].cols());
  block.backward_weights[role].PackBackward(precision_, linears_[linear].weights);
}

double BertTuner::AddGradient(std::span<const TokenRow> texts, const Head& head) {
  double square = 0;
  for (const RowRange round :
       SplitEvenly(texts, {0, texts.size()}, 1 + (CountTokens(texts) - 1) / kRoundTokens)) {
    // An even number of shards keeps two threads busy to the end.
    const size_t pairs = 1 + (CountTokens(texts.subspan(round.begin, round.size())) - 1) / (2 * kShardTokens);
    const std::vector<RowRange> runs = SplitEvenly(texts, round, std::min(2 * pairs, kMaxShards));
    workers_.ForEach(runs.size(), [&](size_t i) {
      shards_[i].texts = runs[i];
      if (!monitor_.cancelled()) Run(texts, head, shards_[i]);
    });
    if (monitor_.cancelled()) break;
    square = AddWeightGradients(std::span(shards_).first(runs.size()));
  }
  return square;
}

void BertTuner::Run(std::span<const TokenRow> all, const Head& head, Shard& shard) const {
  const FlushDenormals flush;
  const std::span texts = all.subspan(shard.texts.begin, shard.texts.size());
  // On the way back, their gradient.
  thread_local Matrix states;
  base_.RunBlocks(texts, first_block_, states);
  for (size_t i = 0; i < blocks_.size(); ++i) blocks_[i].Forward(texts, states, shard.traces[i]);
  Matrix embeddings(texts.size(), states.cols());
  MeanPool(texts, states, 0, embeddings);
  head(shard.texts, embeddings);
  for (size_t i = 0, token = 0; i < texts.size(); ++i) {
    for (float& value : embeddings[i]) value /= static_cast<float>(texts[i].size());
    for (const size_t end = token + texts[i].size(); token < end; ++token)
      std::ranges::copy(embeddings[i], states.data(token));
  }
  for (size_t i = blocks_.size(); i-- > 0;) blocks_[i].Backward(texts, i > 0, states, shard.traces[i]);
}

double BertTuner::AddWeightGradients(std::span<const Shard> shards) {
  std::vector<double> squares(linears_.size());
  workers_.ForEach(linears_.size(), [&](size_t i) {
    const FlushDenormals flush;
    std::vector<const Operand*> gradients;
    std::vector<const Operand*> inputs;
    for (const Shard& shard : shards) {
      gradients.push_back(&shard.traces[i / kLinearsInBlock].gradients[i % kLinearsInBlock]);
      inputs.push_back(&shard.traces[i / kLinearsInBlock].inputs[i % kLinearsInBlock]);
    }
    Matrix& sum = linears_[i].gradient;
    AddWeightGradient(gradients, inputs, sum);
    squares[i] = SumOfSquares(sum.data(), sum.size());
  });
  return std::ranges::fold_left(squares, 0.0, std::plus());
}

void BertTuner::ApplyStep(const Step& step) {
  workers_.ForEach(linears_.size(), [&](size_t i) {
    const FlushDenormals flush;
    linears_[i].ApplyStep(step);
    Pack(i);
  });
}

TunedWeights BertTuner::Save() const {
  TunedWeights tuned;
  for (size_t i = 0; i < linears_.size(); ++i) {
    stored::Tensor& tensor = *tuned.Add();
    tensor.set_type(stored::Tensor::FLOAT16);
    for (size_t row = 0; row < ShapeOfLinear(base_.pretrained()->stored(), i).outputs; ++row)
      AppendValues(linears_[i].weights[row], tensor);
  }
  return tuned;
}

}  // namespace scorenet
