#pragma once

#include <functional>

#include "server/base/job_monitor.h"
#include "server/base/row_range.h"
#include "server/base/thread_pool.h"
#include "server/kernels/optimize.h"
#include "server/transformer/bert.h"

namespace scorenet {

// A matrix of weights with its gradient and Adam's moments.
struct TrainedMatrix {
  explicit TrainedMatrix(Matrix start)
      : weights(std::move(start)),
        gradient(weights.rows(), weights.cols()),
        mean(gradient),
        square(gradient) {}

  void ApplyStep(const Step& step) {
    Optimize(step, {weights.data(), gradient.data(), mean.data(), square.data()}, weights.size());
  }

  Matrix weights;
  Matrix gradient;
  Matrix mean;
  Matrix square;
};

// Fine-tunes the linear layers of BERT's last blocks. Embeddings, biases and norms stay as they are. The
// result does not depend on the number of threads.
class BertTuner {
 public:
  // `base` runs the blocks below `first_block`. It, the workers and the monitor must outlive this.
  BertTuner(const Bert& base, size_t first_block, Precision precision, ThreadPool& workers,
            const JobMonitor& monitor);

  // About the memory that one takes.
  static size_t BytesFor(const Pretrained& encoder, size_t first_block, Precision precision);

  // Replaces the embeddings of some of the texts with the loss's gradient for them. It is called on any
  // thread.
  using Head = std::function<void(RowRange texts, Matrix& embeddings)>;

  // Adds the texts' gradient, and returns the square of the whole gradient's norm. It gives up if the job is
  // cancelled.
  double AddGradient(std::span<const TokenRow> texts, const Head& head);
  // Moves the weights, and zeroes the gradient.
  void ApplyStep(const Step& step);

  const std::vector<TrainedMatrix>& linears() const { return linears_; }
  TunedWeights Save() const;

 private:
  // The texts that one thread takes through the blocks and back.
  struct Shard {
    RowRange texts{};
    std::vector<BlockTrace> traces;
  };

  void Run(std::span<const TokenRow> all, const Head& head, Shard& shard) const;
  double AddWeightGradients(std::span<const Shard> shards);
  void Pack(size_t linear);

  const Bert& base_;
  size_t first_block_;
  Precision precision_;
  ThreadPool& workers_;
  const JobMonitor& monitor_;
  std::vector<Block> blocks_;
  std::vector<TrainedMatrix> linears_;
  std::vector<Shard> shards_;
};

}  // namespace scorenet
