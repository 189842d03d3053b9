#include "server/training/boosting/tree_learner.h"

#include "server/base/row_range.h"
#include "server/network/loss.h"
#include "server/training/boosting/booster.h"

namespace scorenet {
namespace {

// Past these the trees gain little beside the networks, which see every row.
constexpr size_t kMaxTreeRows = 250'000;
constexpr size_t kMaxTreeCells = 8'000'000;

size_t SampleRows(const Targets& targets, const TreeColumns& columns) {
  const size_t cells = columns.kinds.size() + Matrix::StrideFor(targets.outputs());
  return std::min({targets.rows(), kMaxTreeRows, std::max<size_t>(5'000, kMaxTreeCells / cells)});
}

}  // namespace

TreeLearner::TreeLearner(const TrainingData& data, TreeColumns columns, const Matrix& logits)
    : data_(data),
      columns_(std::move(columns)),
      targets_{.task = data.targets.task, .classes = data.targets.classes} {
  const size_t rows = data.targets.rows();
  const size_t count = SampleRows(data.targets, columns_);
  const ColumnReader reader(columns_.forest);
  values_.Resize(count, reader.columns());
  Matrix probabilities(count, logits.cols());
  Random random(0);
  for (size_t i = 0; i < count; ++i) {
    const RowRange range = PartOf(rows, i, count);
    const uint32_t row = sample_.emplace_back(range.begin + random.Below(range.size()));
    targets_.Append(data.targets, row);
    if (!data.targets.groups.empty()) targets_.groups.push_back(data.targets.groups[row]);
    reader.Read(data.inputs.dense[row], data.inputs.sparse[row], values_.data(i));
    std::ranges::copy(logits[row], probabilities.data(i));
  }
  ToProbabilities(targets_.task, probabilities);
  std::vector<float> residuals(count);
  for (size_t i = 0; i < count; ++i)
    residuals[i] = static_cast<float>(targets_.HasOutput(i, 0)) - probabilities[i][0];

  for (uint32_t column = 0; column < columns_.kinds.size(); ++column) {
    const bool is_ordered = columns_.kinds[column] == TreeColumns::Kind::kOrdered;
    if (is_ordered) ordered_columns_.push_back(column);
    if (!is_ordered || BehavesLikeCode(values_, column, residuals)) code_columns_.push_back(column);
  }
  Matrix ordered(count, ordered_columns_.size());
  for (size_t row = 0; row < count; ++row) {
    for (size_t i = 0; i < ordered.cols(); ++i) ordered[row][i] = values_[row][ordered_columns_[i]];
  }
  ordered_bins_ = BinColumns(ordered);
}

size_t TreeLearner::BytesNeeded(const TrainingData& data, const TreeColumns& columns, size_t boosters) {
  const size_t tabled =
      std::ranges::count(columns.kinds, TreeColumns::Kind::kCategory) * CodeTableWidth(data.targets);
  const size_t floats = Padded(columns.kinds.size()) + Padded(tabled);
  const size_t booster =
      columns.kinds.size() + tabled + (3 * Matrix::StrideFor(data.targets.outputs()) + 8) * sizeof(float);
  return SampleRows(data.targets, columns) * (2 * floats * sizeof(float) + boosters * booster);
}

FoldBooster TreeLearner::Start(const Split& split, bool watches_held_out, Random random) const {
  std::vector<uint32_t> training;
  std::vector<uint32_t> watched;
  std::vector<uint32_t> positions;
  for (uint32_t i = 0; i < sample_.size(); ++i) {
    if (!std::ranges::binary_search(split.held_out, sample_[i])) {
      training.push_back(i);
    } else if (watches_held_out) {
      watched.push_back(sample_[i]);
      positions.push_back(i);
    }
  }
  stored::Forest forest = columns_.forest;
  const size_t width = CodeTableWidth(targets_);
  Matrix encoded(sample_.size(), code_columns_.size() * width);
  for (size_t i = 0; i < code_columns_.size(); ++i)
    *forest.add_tables() = FitCodeTable(values_, code_columns_[i], targets_, training, i * width, encoded);
  Booster booster(BinColumns(encoded, ordered_bins_), targets_, std::move(training), positions, random);
  return {std::move(forest), std::move(booster), std::move(watched), std::move(positions)};
}

FoldForest TreeLearner::Finish(FoldBooster fold, size_t rounds) const {
  BoostedTrees trees = fold.booster.Finish(rounds);
  // The binned columns lack the categories, which the forest's have.
  const auto column_of = [&](size_t binned) {
    return binned < ordered_columns_.size() ? ordered_columns_[binned]
                                            : binned - ordered_columns_.size() + columns_.kinds.size();
  };
  for (uint32_t& feature : *trees.forest.mutable_features())
    feature = 2 * column_of(feature / 2) + feature % 2;
  FoldForest finished{std::move(fold.forest)};
  finished.forest.MergeFrom(trees.forest);
  const ColumnReader reader(finished.forest);
  finished.gains.resize(std::ranges::max(finished.forest.sources()) + 1);
  for (size_t i = 0; i < trees.gains.size(); ++i)
    finished.gains[reader.SourceOf(column_of(i))] += trees.gains[i];
  return finished;
}

}  // namespace scorenet
