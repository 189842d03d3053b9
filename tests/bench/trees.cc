// Times the trees alone. usage: scorenet-bench-trees FILE COLUMNS ROUNDS
// The file has rows of floats, each with its class last. Prints the seconds to train and to score, and the
// log loss.

#include <cstring>

#include "files.h"
#include "server/model/ensemble.h"
#include "server/model/tree_part.h"
#include "server/network/loss.h"
#include "server/network/pass.h"
#include "server/training/boosting/booster.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/stacking.h"
#include "server/trees/binning.h"

namespace scorenet::bench {
namespace {

void Run(const std::string& bytes, size_t columns, size_t rounds) {
  std::vector<float> row(columns + 1);
  const size_t row_bytes = row.size() * sizeof(float);
  EncodedRows inputs{.dense = Matrix(bytes.size() / row_bytes, columns)};
  Targets targets;
  for (size_t i = 0; i < inputs.dense.rows(); ++i) {
    std::memcpy(row.data(), &bytes[i * row_bytes], row_bytes);
    std::copy_n(row.begin(), columns, inputs.dense.data(i));
    targets.labels.push_back(static_cast<uint32_t>(row.back()));
    targets.weights.push_back(1);
  }
  inputs.sparse.AddEmptyRows(targets.rows());
  inputs.wide.AddEmptyRows(targets.rows());
  targets.classes = std::ranges::max(targets.labels) + 1;
  targets.task = targets.classes == 2 ? Task::kBinary : Task::kMulticlass;
  const std::vector<uint32_t> rows = AllRows(targets.rows());

  stored::Forest forest;
  const double training = Seconds([&] {
    Booster booster(BinColumns(inputs.dense), targets, rows, {}, TreeShape(), Random(0));
    for (size_t i = 0; i < rounds; ++i) booster.RunRound();
    forest = booster.Finish(rounds).forest;
  });
  forest.set_reads_dense(true);
  for (uint32_t i = 0; i < columns; ++i) forest.add_sources(i);
  const Ensemble trees{{std::make_shared<TreePart>(forest, targets.outputs())},
                       Calibration::Identity(targets.outputs())};
  EncodedDataset dataset;
  inputs.AppendTo(dataset);
  Matrix logits;
  const double scoring = Seconds([&] { logits = trees.Logits(dataset, rows); });
  fmt::print("{} {} {}\n", training, scoring, MeanLogLoss(logits, targets, rows));
}

}  // namespace
}  // namespace scorenet::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 4) return 1;
  scorenet::bench::Run(scorenet::bench::Slurp(argv[1]), std::stoul(argv[2]), std::stoul(argv[3]));
}
