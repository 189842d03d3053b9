#include "server/training/learners/fine_tuning.h"

#include <cmath>

#include "server/base/random.h"
#include "server/kernels/dense.h"
#include "server/network/loss.h"
#include "server/transformer/tuner.h"

namespace scorenet {
namespace {

constexpr float kHeadRate = 0.01F;
constexpr float kWeightDecay = 0.01F;
constexpr double kWarmUpShare = 0.1;
constexpr float kLabelSmoothing = 0.05F;

struct Schedule {
  size_t batch_rows;
  size_t epochs;
  // The lowest blocks learn little that is new, and leaving them alone saves a third of the time.
  size_t first_block;
  float rate;
};

Schedule ChooseSchedule(const Pretrained& encoder, size_t rows) {
  const size_t batch_rows = rows < 2'000 ? 16 : 32;
  // Few rows need more passes to make enough steps, and many rows need fewer.
  constexpr size_t kEnoughSteps = 200;
  constexpr size_t kEnoughRows = 90'000;
  const size_t epochs =
      std::min(std::clamp<size_t>(kEnoughSteps * batch_rows / rows, 3, 8), 1 + (kEnoughRows - 1) / rows);
  // A wider or deeper encoder moves further at the same rate.
  const double size =
      encoder.stored().hidden() / 384.0 * std::sqrt(static_cast<double>(encoder.blocks()) / 12);
  return {batch_rows, epochs, encoder.blocks() / 3, static_cast<float>(1e-4 / size)};
}

// Linear warm-up and then linear decay, times Adam's bias correction.
Step StepAt(size_t step, size_t steps, float rate, double squared_norm) {
  const double done = (static_cast<double>(step) + 0.5) / static_cast<double>(steps);
  const double now = rate * std::min(done / kWarmUpShare, (1 - done) / (1 - kWarmUpShare));
  const auto count = static_cast<double>(step + 1);
  return {.rate = static_cast<float>(now * std::sqrt(1 - std::pow(kBeta2, count)) /
                                     (1 - std::pow(kBeta1, count))),
          .shrink = static_cast<float>(1 - now * kWeightDecay),
          .gradient_scale = static_cast<float>(1 / std::max(1.0, std::sqrt(squared_norm)))};
}

// The head while it is trained.
class HeadTrainer {
 public:
  HeadTrainer(size_t hidden, const Targets& targets, std::span<const uint32_t> rows)
      : targets_(targets), weights_(Matrix(hidden, targets.outputs())), bias_(Matrix(1, targets.outputs())) {
    std::ranges::copy(PriorLogits(targets, rows), bias_.weights.data());
  }

  void Start(std::span<const uint32_t> batch) {
    batch_ = batch;
    Transpose(weights_.weights, transposed_);
    embeddings_.Resize(batch.size(), weights_.weights.rows());
    logit_gradients_.SetZero(batch.size(), targets_.outputs());
  }

  // As BertTuner::Head.
  void Backpropagate(RowRange texts, Matrix& embeddings) {
    const std::span rows = batch_.subspan(texts.begin, texts.size());
    Matrix gradient;
    Multiply(embeddings, weights_.weights, &bias_.weights, Activation::kNone, gradient);
    ToGradient(Loss::kCrossEntropy, targets_, rows, gradient);
    // Most of a multi-label model's targets are 0, and smoothing those would swamp its rare classes.
    const float smoothing = targets_.task == Task::kMultilabel ? 0 : kLabelSmoothing;
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t k = 0; k < gradient.cols(); ++k) {
        const float excess =
            static_cast<float>(targets_.HasOutput(rows[i], k)) - 1 / static_cast<float>(targets_.classes);
        const float own =
            gradient[i][k] * static_cast<float>(rows.size()) + targets_.weights[rows[i]] * smoothing * excess;
        logit_gradients_[texts.begin + i][k] = gradient[i][k] = own / static_cast<float>(batch_.size());
      }
      std::ranges::copy(embeddings[i], embeddings_.data(texts.begin + i));
    }
    Multiply(gradient, transposed_, nullptr, Activation::kNone, embeddings);
  }

  // Sets the batch's gradient, and returns the square of its norm.
  double FinishGradient() {
    MultiplyTransposed(embeddings_, logit_gradients_, weights_.gradient);
    SumRows(logit_gradients_, bias_.gradient);
    return SumOfSquares(weights_.gradient.data(), weights_.gradient.size());
  }

  void ApplyStep(const Step& step) {
    weights_.ApplyStep(step);
    bias_.ApplyStep(step);
  }

  TransformerHead head() const { return {weights_.weights, bias_.weights}; }

 private:
  const Targets& targets_;
  TrainedMatrix weights_;
  TrainedMatrix bias_;
  Matrix transposed_;
  std::span<const uint32_t> batch_;
  Matrix embeddings_;
  Matrix logit_gradients_;
};

}  // namespace

absl::StatusOr<FineTuned> FineTune(const Bert& base, const TrainingData& data, std::span<const uint32_t> rows,
                                   uint64_t seed, const Resources& resources) {
  const Pretrained& encoder = *base.pretrained();
  const Schedule schedule = ChooseSchedule(encoder, rows.size());
  const Precision precision = FastestTrainingPrecision();
  RETURN_IF_ERROR(resources.Reserve(BertTuner::BytesFor(encoder, schedule.first_block, precision),
                                    "fine-tuning this encoder"));
  resources.monitor.Start("fine-tuning");
  BertTuner tuner(base, schedule.first_block, precision, resources.workers, resources.monitor);
  HeadTrainer head(encoder.stored().hidden(), data.targets, rows);

  // Texts are packed with no padding, so a batch can be a fair sample, of all lengths.
  std::vector<uint32_t> order(rows.begin(), rows.end());
  Random random(seed, 1);
  const size_t batches = 1 + (rows.size() - 1) / schedule.batch_rows;
  const size_t steps = schedule.epochs * batches;
  for (size_t step = 0; step < steps; ++step) {
    if (step % batches == 0) random.Shuffle(order);
    const RowRange range = PartOf(order.size(), step % batches, batches);
    const std::span batch = std::span(order).subspan(range.begin, range.size());
    head.Start(batch);
    double squared_norm =
        tuner.AddGradient(RowsOf(data.inputs.tokens, batch),
                          [&](RowRange texts, Matrix& embeddings) { head.Backpropagate(texts, embeddings); });
    RETURN_IF_ERROR(resources.monitor.Check());
    squared_norm += head.FinishGradient();
    if (!std::isfinite(squared_norm))
      return Invalid("fine-tuning diverged with this encoder; try another, or `settings.frozen`");
    tuner.ApplyStep(StepAt(step, steps, schedule.rate, squared_norm));
    head.ApplyStep(StepAt(step, steps, kHeadRate, squared_norm));
    resources.monitor.Report(static_cast<double>(step + 1) / static_cast<double>(steps));
  }
  return FineTuned{tuner.Save(), head.head()};
}

}  // namespace scorenet
