#include "server/training/learners/transformer_learner.h"

#include <cmath>

#include "server/base/random.h"
#include "server/model/network_part.h"
#include "server/training/learners/fine_tuning.h"
#include "server/training/learners/network_learner.h"

namespace scorenet {
namespace {

using BodyHandle = std::shared_ptr<const TransformerPart::Body>;

// Each of two good models gets more than half, as they err in different places.
constexpr double kPriorWeight = 0.7;
constexpr size_t kProbedRows = 32;
// The squared error that int8 may leave in embeddings, as a share of their variance among texts.
constexpr double kMaxInt8Error = 0.02;
// A fold this large can spare half of its rows for training.
constexpr size_t kRowsToHalve = 400;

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
  const BodyHandle narrow =
      std::make_shared<TransformerPart::Body>(data.pretrained, tuned, Precision::kInt8, mean_tokens);
  const BodyHandle wide = std::make_shared<TransformerPart::Body>(data.pretrained, std::move(tuned),
                                                                  Precision::kFloat, mean_tokens);
  ASSIGN_OR_RETURN(Matrix errors, EmbedAll(narrow->bert, sample, "measuring", resources));
  ASSIGN_OR_RETURN(Matrix exact, EmbedAll(wide->bert, sample, "measuring", resources));
  // An error that all texts share only shifts the logits, and calibration takes that out.
  Centre(errors);
  Centre(exact);
  Blend(1, -1, exact, errors);
  return SumOfSquares(errors.data(), errors.size()) <=
                 kMaxInt8Error * SumOfSquares(exact.data(), exact.size())
             ? narrow
             : wide;
}

Candidate CandidateOf(std::shared_ptr<const TransformerPart> part, Matrix logits, const Targets& targets,
                      std::span<const uint32_t> rows) {
  const double loss = MeanLogLoss(logits, targets, rows);
  return {
      .name = "transformer",
      .bases = {{std::move(logits), kPriorWeight, kMinSlope}},
      .held_out_loss = loss,
      .make_part = [part = std::move(part)](StackingFactors factors) { return part->Scaled(factors[0]); }};
}

absl::StatusOr<Candidate> Measure(std::shared_ptr<const TransformerPart> part, const TrainingData& data,
                                  const Targets& targets, std::span<const uint32_t> rows,
                                  const Resources& resources) {
  ASSIGN_OR_RETURN(const Matrix embeddings,
                   EmbedAll(part->bert(), RowsOf(data.inputs.tokens, rows), "measuring", resources));
  Matrix logits = part->head().Apply(embeddings);
  return CandidateOf(std::move(part), std::move(logits), targets, rows);
}

absl::StatusOr<Candidate> FitFrozen(const BodyHandle& body, const TrainingData& data, const Targets& targets,
                                    uint64_t seed, const Folds& folds, std::span<const uint32_t> held_out,
                                    const Resources& resources) {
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
  linear.set_seed(seed);
  resources.monitor.Start("training");
  ASSIGN_OR_RETURN(const FittedNetworks fitted,
                   FitNetworks({layout, MeasureInputs(layout, inputs), inputs, data.targets},
                               ChooseHyperparameters(linear, layout, data.targets), folds, resources));
  const Layer& layer = *dynamic_cast<const NetworkPart&>(*fitted.part).members()[0].DirectPath();
  TransformerHead head{layer.dense, Matrix(1, targets.outputs())};
  Blend(scale, 0, head.weights, head.weights);
  head.bias = head.Apply(means);
  Blend(-1, 1, layer.bias, head.bias);
  return CandidateOf(std::make_shared<TransformerPart>(body, std::move(head)),
                     SelectRows(fitted.logits, held_out), targets, held_out);
}

absl::StatusOr<Candidate> FitFineTuned(const Bert& base, const TrainingData& data, const Targets& targets,
                                       uint64_t seed, const Folds& folds, const Resources& resources) {
  const Split fold = folds.HoldOut(0);
  const auto group_of = [&](uint32_t row) {
    return data.targets.groups.empty() ? row : data.targets.groups[row];
  };
  Split split{fold.training};
  std::vector<uint32_t> positions;
  for (uint32_t i = 0; i < fold.held_out.size(); ++i) {
    const uint32_t row = fold.held_out[i];
    // A group goes as a whole, and the first always stays, so that some rows are held out.
    const bool is_spared = fold.held_out.size() >= kRowsToHalve &&
                           group_of(row) != group_of(fold.held_out[0]) &&
                           Random(seed, group_of(row)).Below(2) == 0;
    (is_spared ? split.training : split.held_out).push_back(row);
    if (!is_spared) positions.push_back(i);
  }
  ASSIGN_OR_RETURN(FineTuned tuned, FineTune(base, data, split.training, seed, resources));
  ASSIGN_OR_RETURN(BodyHandle body, MakeBody(data, std::move(tuned.weights), resources));
  ASSIGN_OR_RETURN(Candidate candidate,
                   Measure(std::make_shared<TransformerPart>(std::move(body), std::move(tuned.head)), data,
                           targets, split.held_out, resources));
  candidate.positions = std::move(positions);
  return candidate;
}

}  // namespace

absl::StatusOr<Candidate> FitTransformer(const TrainingData& data, const Targets& targets,
                                         const Hyperparameters& parameters, const Folds& folds,
                                         std::span<const uint32_t> held_out, const Resources& resources) {
  if (data.start != nullptr)
    return Measure(data.start->Find<TransformerPart>()->Scaled(data.start->calibration.slopes), data, targets,
                   held_out, resources);
  // It is packed in both types, to compare them.
  RETURN_IF_ERROR(
      resources.Reserve(6 * data.pretrained->blocks() * data.pretrained->block_weights(), "this encoder"));
  ASSIGN_OR_RETURN(const BodyHandle base, MakeBody(data, {}, resources));
  return parameters.is_frozen ? FitFrozen(base, data, targets, parameters.seed, folds, held_out, resources)
                              : FitFineTuned(base->bert, data, targets, parameters.seed, folds, resources);
}

}  // namespace scorenet
