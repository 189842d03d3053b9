#include "server/training/boosting/tree_learner.h"

#include "server/base/background.h"
#include "server/base/row_range.h"
#include "server/network/loss.h"
#include "server/training/boosting/booster.h"
#include "server/training/boosting/ratios.h"
#include "server/training/stacking/stacking.h"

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

TreeLearner::TreeLearner(const TrainingData& data, TreeColumns columns, const Targets& targets,
                         const Matrix& logits, TreeShape shape)
    : data_(data),
      columns_(std::move(columns)),
      shape_(shape),
      targets_{.task = data.targets.task, .classes = data.targets.classes} {
  const size_t count = SampleRows(data.targets, columns_);
  Random random(0);
  for (size_t i = 0; i < count; ++i) {
    const RowRange range = PartOf(data.targets.rows(), i, count);
    const uint32_t row = sample_.emplace_back(range.begin + random.Below(range.size()));
    targets_.Append(data.targets, row);
    if (!data.targets.groups.empty()) targets_.groups.push_back(data.targets.groups[row]);
  }
  ReadValues();
  const std::vector<BaseLogits> networks = {{SelectRows(logits, sample_), 1, kMinSlope}};
  Matrix probabilities = FitStacking(networks, targets, sample_).Apply(networks);
  ToProbabilities(targets_.task, probabilities);
  std::vector<float> residuals(count);
  for (size_t i = 0; i < count; ++i)
    residuals[i] = static_cast<float>(targets_.HasOutput(i, 0)) - probabilities[i][0];

  std::vector<uint32_t> amounts;
  for (uint32_t column = 0; column < columns_.kinds.size(); ++column) {
    const TreeColumns::Kind kind = columns_.kinds[column];
    if (kind == TreeColumns::Kind::kAmount) amounts.push_back(column);
    if (kind != TreeColumns::Kind::kCategory) ordered_columns_.push_back(column);
    if (kind == TreeColumns::Kind::kCategory || BehavesLikeCode(values_, column, residuals))
      code_columns_.push_back(column);
  }
  AddRatios(ChooseRatios(values_, amounts, targets_, probabilities));
  Matrix ordered(count, ordered_columns_.size());
  for (size_t row = 0; row < count; ++row) {
    for (size_t i = 0; i < ordered.cols(); ++i) ordered[row][i] = values_[row][ordered_columns_[i]];
  }
  ordered_bins_ = BinColumns(ordered);
}

void TreeLearner::ReadValues() {
  const ColumnReader reader(columns_.forest);
  values_.Resize(sample_.size(), reader.columns());
  for (size_t i = 0; i < sample_.size(); ++i) {
    reader.Read(data_.inputs.dense[sample_[i]], data_.inputs.sparse[sample_[i]], values_.data(i));
    if (i % 256 == 0) Yield();
  }
}

void TreeLearner::AddRatios(std::span<const std::array<uint32_t, 2>> ratios) {
  stored::Forest& forest = columns_.forest;
  for (const auto& ratio : ratios) {
    ordered_columns_.push_back(columns_.kinds.size());
    columns_.kinds.push_back(TreeColumns::Kind::kOrdered);
    forest.add_sources(forest.sources(static_cast<int>(ratio[0])));
    forest.mutable_ratios()->Add(ratio.begin(), ratio.end());
  }
  if (!ratios.empty()) ReadValues();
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
  Booster booster(BinColumns(encoded, ordered_bins_), targets_, std::move(training), positions, shape_,
                  random);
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
  for (size_t i = 0; i < trees.gains.size(); ++i) {
    for (const uint32_t source : reader.SourcesOf(column_of(i))) finished.gains[source] += trees.gains[i] / 2;
  }
  return finished;
}

}  // namespace scorenet
