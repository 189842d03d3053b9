#include "server/training/learners/transformer_learner.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>

#include "server/base/row_range.h"
#include "server/model/network_part.h"
#include "server/training/learners/fine_tuning.h"
#include "server/training/learners/network_learner.h"

namespace scorenet {
namespace {

using BodyHandle = std::shared_ptr<const TransformerPart::Body>;

// The weight before any fit. It is below 1, as the n-grams count part of the same evidence.
constexpr double kPriorWeight = 0.7;
constexpr size_t kProbedRows = 32;
// The squared error that int8 may leave in embeddings, as a share of their variance among texts.
constexpr double kMaxInt8Error = 0.02;
// A fold with this many rows outside its commonest class can spare half of them for training.
constexpr size_t kRowsToHalve = 200;

absl::StatusOr<Matrix> EmbedAll(const Bert& bert, std::span<const TokenRow> texts, const char* stage,
                                const Resources& resources) {
  constexpr size_t kRowsInTask = 16;
  resources.monitor.Start(stage);
  Matrix all(texts.size(), bert.pretrained()->stored().hidden());
  const size_t tasks = 1 + texts.size() / kRowsInTask;
  resources.workers.ForEach(tasks, [&](size_t task) {
    if (resources.monitor.cancelled()) return;
    const RowRange range = PartOf(texts.size(), task, tasks);
    const Matrix own = bert.Embed(texts.subspan(range.begin, range.size()));
    std::copy_n(own.data(), own.size(), all.data(range.begin));
    resources.monitor.Report(static_cast<double>(task) / static_cast<double>(tasks));
  });
  RETURN_IF_ERROR(resources.monitor.Check());
  if (!AllFinite({all.data(), all.size()})) return Invalid("the encoder is damaged: its embeddings overflow");
  return all;
}

// Subtracts each column's mean, and returns the means.
Matrix Centre(Matrix& values) {
  Matrix means;
  SumRows(values, means);
  Blend(1 / static_cast<float>(values.rows()), 0, means, means);
  for (size_t row = 0; row < values.rows(); ++row)
    std::ranges::transform(values[row], means[0], values.data(row), std::minus());
  return means;
}

// The encoder in int8 if that is accurate on a sample of the rows, else in float.
absl::StatusOr<BodyHandle> MakeBody(const TrainingData& data, TunedWeights tuned,
                                    const Resources& resources) {
  const SparseRows& tokens = data.inputs.tokens;
  std::vector<TokenRow> sample(std::min(kProbedRows, tokens.rows()));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = tokens[i * tokens.rows() / sample.size()];
  const size_t mean_tokens = tokens.entries().size() / tokens.rows();
  const BodyHandle int8 =
      std::make_shared<TransformerPart::Body>(data.pretrained, tuned, Precision::kInt8, mean_tokens);
  const BodyHandle float32 = std::make_shared<TransformerPart::Body>(data.pretrained, std::move(tuned),
                                                                     Precision::kFloat, mean_tokens);
  ASSIGN_OR_RETURN(Matrix errors, EmbedAll(int8->bert, sample, "measuring", resources));
  ASSIGN_OR_RETURN(Matrix exact, EmbedAll(float32->bert, sample, "measuring", resources));
  // An error that all texts share only shifts the logits, and calibration takes that out.
  Centre(errors);
  Centre(exact);
  Blend(1, -1, exact, errors);
  return SumOfSquares(errors.data(), errors.size()) <=
                 kMaxInt8Error * SumOfSquares(exact.data(), exact.size())
             ? int8
             : float32;
}

absl::StatusOr<Matrix> LogitsOf(const Bert& bert, const TransformerHead& head, const TrainingData& data,
                                std::span<const uint32_t> rows, const Resources& resources) {
  ASSIGN_OR_RETURN(const Matrix embeddings,
                   EmbedAll(bert, RowsOf(data.inputs.tokens, rows), "measuring", resources));
  return head.Apply(embeddings);
}

Candidate CandidateOf(std::shared_ptr<const TransformerPart> part, Matrix logits, double prior_weight) {
  return {
      .name = "transformer",
      .bases = {{std::move(logits), prior_weight, kMinSlope}},
      .make_part = [part = std::move(part)](StackingFactors factors) { return part->Scaled(factors[0]); }};
}

// Takes the classes' base rates out of a new head and its logits, as the networks count them already.
Candidate NewCandidate(BodyHandle body, TransformerHead head, Matrix logits, const TrainingData& data,
                       const Targets& targets, std::span<const uint32_t> rows) {
  const double loss = MeanLogLoss(logits, targets, rows);
  std::vector<float> shifts = PriorLogits(data.targets, AllRows(targets.rows()));
  for (float& shift : shifts) shift = -shift;
  for (Matrix* matrix : {&head.bias, &logits})
    ScaleColumns(std::vector<float>(shifts.size(), 1), shifts, *matrix);
  Candidate candidate = CandidateOf(std::make_shared<TransformerPart>(std::move(body), std::move(head)),
                                    std::move(logits), kPriorWeight);
  candidate.held_out_loss = loss;
  return candidate;
}

absl::StatusOr<Candidate> FitFrozen(const BodyHandle& body, const TrainingData& data, const Targets& targets,
                                    const Hyperparameters& parameters, const Folds& folds,
                                    std::span<const uint32_t> held_out, const Resources& resources) {
  const InputLayout layout{.dense = data.pretrained->stored().hidden()};
  RETURN_IF_ERROR(
      resources.Reserve(targets.rows() * Padded(layout.dense) * sizeof(float), "these rows' embeddings"));
  EncodedDataset inputs;
  ASSIGN_OR_RETURN(inputs.dense, EmbedAll(body->bert, RowsOf(data.inputs.tokens), "embedding", resources));
  inputs.sparse.AddEmptyRows(targets.rows());
  const Matrix means = Centre(inputs.dense);
  // The length of the average row, whatever the encoder's own scale.
  constexpr float kLength = 4;
  const float scale = kLength / std::sqrt(SumOfSquares(inputs.dense.data(), inputs.dense.size()) /
                                              static_cast<float>(targets.rows()) +
                                          1e-6F);
  Blend(scale, 0, inputs.dense, inputs.dense);

  v1::Settings linear;
  linear.mutable_hidden();
  linear.set_seed(parameters.seed);
  linear.set_members(std::max<size_t>(parameters.members, 5));
  resources.monitor.Start("training");
  ASSIGN_OR_RETURN(const FittedNetworks fitted,
                   FitNetworks({layout, MeasureInputs(layout, inputs), inputs, data.targets},
                               ChooseHyperparameters(linear, layout, data.targets), folds, resources));
  const Layer& layer = *dynamic_cast<const NetworkPart&>(*fitted.part).members()[0].DirectPath();
  TransformerHead head{layer.dense, Matrix(1, targets.outputs())};
  Blend(scale, 0, head.weights, head.weights);
  head.bias = head.Apply(means);
  Blend(-1, 1, layer.bias, head.bias);
  return NewCandidate(body, std::move(head), SelectRows(fitted.logits, held_out), data, targets, held_out);
}

// The positions among a fold's rows that stay held out: all of a small fold, and every other group of each
// class in a large one.
std::vector<uint32_t> PositionsToHoldOut(const Targets& targets, std::span<const uint32_t> fold) {
  absl::flat_hash_map<uint64_t, size_t> counts;
  size_t commonest = 0;
  for (const uint32_t row : fold) commonest = std::max(commonest, ++counts[targets.LabelHash(row)]);
  if (fold.size() - commonest < kRowsToHalve) return AllRows(fold.size());
  counts.clear();
  absl::flat_hash_map<uint32_t, bool> stays;
  std::vector<uint32_t> positions;
  for (uint32_t i = 0; i < fold.size(); ++i) {
    const auto [group, is_new] =
        stays.try_emplace(targets.groups.empty() ? fold[i] : targets.groups[fold[i]]);
    if (is_new) group->second = counts[targets.LabelHash(fold[i])]++ % 2 == 0;
    if (group->second) positions.push_back(i);
  }
  return positions;
}

absl::StatusOr<Candidate> FitFineTuned(const Bert& base, const TrainingData& data, const Targets& targets,
                                       uint64_t seed, const Folds& folds, const Resources& resources) {
  const std::vector<uint32_t> fold = folds.HoldOut(0).held_out;
  std::vector<uint32_t> positions = PositionsToHoldOut(data.targets, fold);
  Split split;
  for (const uint32_t position : positions) split.held_out.push_back(fold[position]);
  std::ranges::set_difference(AllRows(targets.rows()), split.held_out, std::back_inserter(split.training));
  ASSIGN_OR_RETURN(FineTuned tuned, FineTune(base, data, split.training, seed, resources));
  ASSIGN_OR_RETURN(BodyHandle body, MakeBody(data, std::move(tuned.weights), resources));
  ASSIGN_OR_RETURN(Matrix logits, LogitsOf(body->bert, tuned.head, data, split.held_out, resources));
  Candidate candidate =
      NewCandidate(std::move(body), std::move(tuned.head), std::move(logits), data, targets, split.held_out);
  candidate.positions = std::move(positions);
  return candidate;
}

}  // namespace

absl::StatusOr<Candidate> FitTransformer(const TrainingData& data, const Targets& targets,
                                         const Hyperparameters& parameters, const Folds& folds,
                                         std::span<const uint32_t> held_out, const Resources& resources) {
  if (data.start != nullptr) {
    const auto part = data.start->Find<TransformerPart>()->Scaled(data.start->calibration.slopes);
    ASSIGN_OR_RETURN(Matrix logits, LogitsOf(part->bert(), part->head(), data, held_out, resources));
    return CandidateOf(part, std::move(logits), 1);
  }
  // It is packed in both types, to compare them.
  RETURN_IF_ERROR(
      resources.Reserve(6 * data.pretrained->blocks() * data.pretrained->block_weights(), "this encoder"));
  ASSIGN_OR_RETURN(const BodyHandle base, MakeBody(data, {}, resources));
  return parameters.is_frozen ? FitFrozen(base, data, targets, parameters, folds, held_out, resources)
                              : FitFineTuned(base->bert, data, targets, parameters.seed, folds, resources);
}

}  // namespace scorenet
