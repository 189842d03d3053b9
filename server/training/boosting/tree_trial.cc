#include "server/training/boosting/tree_trial.h"

#include "server/training/boosting/early_stopping.h"
#include "server/trees/merge.h"

namespace scorenet {
namespace {

constexpr size_t kMinTreeRows = 200;
// Every node has a value for every output.
constexpr size_t kMaxTreeOutputs = 32;
// Fewer held-out rows than this say too little.
constexpr size_t kTrialRows = 2'000;
// The share of the held-out log loss that trees must save in the trial.
constexpr double kMinGain = 0.005;

// Rows that recur are worth a leaf of their own, which changes little for any other row.
TreeShape ShapeFor(const TreeOptions& options) {
  return options.rows_recur ? TreeShape{512, {.l2 = 0.1F, .min_leaf_rows = 1}} : TreeShape();
}

Matrix LogitsOf(PartHandle part, const TrainingData& data, std::span<const uint32_t> rows) {
  return Ensemble{{std::move(part)}, Calibration::Identity(data.targets.outputs())}.Logits(data.inputs, rows);
}

class Trial {
 public:
  Trial(const TrainingData& data, const TreeLearner& learner, const Folds& folds, const TreeOptions& options,
        const Resources& resources, TreeTrial& result)
      : data_(data),
        learner_(learner),
        folds_(folds),
        options_(options),
        resources_(resources),
        result_(result) {}

  // The rounds that are best beside `others`, or 0 if trees gain too little.
  absl::StatusOr<size_t> ChooseRounds(size_t folds, std::vector<const Matrix*> others,
                                      const Targets& targets) {
    boosters_.resize(folds);
    resources_.workers.ForEach(folds, [&](size_t fold) { boosters_[fold].emplace(Start(fold, true)); });
    std::vector<uint32_t> rows;
    for (const auto& fold : boosters_) rows.insert(rows.end(), fold->watched.begin(), fold->watched.end());
    const double without = StackedLoss(others, targets, rows);
    others.push_back(&result_.logits);
    EarlyStopping stopping(options_.rows_recur);
    while (!stopping.finished()) {
      resources_.workers.ForEach(folds, [&](size_t i) {
        FoldBooster& fold = *boosters_[i];
        Run(fold, EarlyStopping::kRoundsPerCheck);
        PlaceRows(SelectRows(fold.booster.logits(), fold.positions), fold.watched, result_.logits);
      });
      RETURN_IF_ERROR(resources_.monitor.Check());
      stopping.Record(StackedLoss(std::span(others).last(1), targets, rows),
                      StackedLoss(others, targets, rows));
    }
    const EarlyStopping::Choice& chosen = stopping.chosen();
    result_.held_out_loss = chosen.alone;
    rounds_expected_ = folds * stopping.rounds() + (options_.folds - folds) * chosen.rounds;
    return IsWorthwhile(without, chosen.stacked, rows.size(), kMinGain) ? chosen.rounds : 0;
  }

  absl::Status FitEveryFold(size_t rounds) {
    const size_t outputs = data_.targets.outputs();
    // A node's three numbers and its values: in its fold's forest, that fold's part and the whole part, with
    // room to grow.
    const size_t nodes =
        options_.folds * rounds * std::min(2 * ShapeFor(options_).leaves, data_.targets.rows());
    RETURN_IF_ERROR(resources_.Reserve(5 * nodes * (4 + outputs) * sizeof(float), "this training's trees"));
    boosters_.resize(options_.folds);
    result_.forests.resize(options_.folds);
    resources_.workers.ForEach(options_.folds, [&](size_t fold) {
      std::optional<FoldBooster>& own = boosters_[fold];
      if (!own) Run(own.emplace(Start(fold, false)), rounds);
      if (resources_.monitor.cancelled()) return;
      result_.forests[fold] = learner_.Finish(std::move(*own), rounds);
      const std::vector<uint32_t> rows = folds_.HoldOut(fold).held_out;
      PlaceRows(LogitsOf(std::make_shared<TreePart>(result_.forests[fold].forest, outputs), data_, rows),
                rows, result_.logits);
    });
    return resources_.monitor.Check();
  }

 private:
  FoldBooster Start(size_t fold, bool watches_held_out) const {
    // The networks have the seed's first streams.
    return learner_.Start(folds_.HoldOut(fold), watches_held_out, Random(options_.seed, 100 + fold));
  }

  void Run(FoldBooster& fold, size_t rounds) {
    for (size_t i = 0; i < rounds && !resources_.monitor.cancelled(); ++i) {
      fold.booster.RunRound();
      resources_.monitor.Report(static_cast<double>(++rounds_run_) / static_cast<double>(rounds_expected_));
    }
  }

  const TrainingData& data_;
  const TreeLearner& learner_;
  const Folds& folds_;
  const TreeOptions& options_;
  const Resources& resources_;
  TreeTrial& result_;
  std::vector<std::optional<FoldBooster>> boosters_;
  std::atomic<size_t> rounds_run_ = 0;
  size_t rounds_expected_ = options_.folds * EarlyStopping::kMaxRounds;
};

// The mean of `forests`, and then the inherited trees, each times its factors.
PartHandle MergeForests(std::span<const FoldForest> forests, const TreePart* inherited,
                        StackingFactors factors) {
  stored::Forest merged = ColumnsOnly(inherited != nullptr ? inherited->forest() : forests.front().forest);
  std::vector<float> shares = factors.front();
  for (float& share : shares) share /= static_cast<float>(std::max<size_t>(1, forests.size()));
  for (const FoldForest& fold : forests) AppendTrees(fold.forest, shares, merged);
  if (inherited != nullptr) AppendTrees(inherited->forest(), factors.back(), merged);
  return std::make_shared<TreePart>(std::move(merged), shares.size());
}

}  // namespace

absl::StatusOr<TreeTrial> TryTrees(const TrainingData& data, const Targets& targets,
                                   const Matrix& network_logits, const Folds& folds,
                                   const TreeOptions& options, const Resources& resources) {
  TreeTrial result{.inherited = data.start != nullptr ? data.start->Find<TreePart>() : nullptr};
  std::vector<const Matrix*> others = {&network_logits};
  if (result.inherited != nullptr) {
    result.inherited_logits = LogitsOf(result.inherited, data, AllRows(targets.rows()));
    others.push_back(&result.inherited_logits);
  }
  if (!options.fits_new_trees || targets.rows() < kMinTreeRows || targets.outputs() > kMaxTreeOutputs)
    return result;
  TreeColumns columns = result.inherited != nullptr
                            ? InheritTreeColumns(*data.encoder, result.inherited->forest())
                            : ChooseTreeColumns(*data.encoder, targets.outputs());
  if (columns.kinds.empty()) return result;

  resources.monitor.Start("boosting");
  const size_t tried = std::min(options.folds, 1 + kTrialRows * folds.count() / targets.rows());
  const size_t at_once = std::min(options.folds, tried + resources.workers.size());
  RETURN_IF_ERROR(
      resources.Reserve(TreeLearner::BytesNeeded(data, columns, at_once), "this training's trees"));
  const TreeLearner learner(data, std::move(columns), targets, network_logits, ShapeFor(options));
  result.logits.Resize(targets.rows(), targets.outputs());
  Trial trial(data, learner, folds, options, resources, result);
  ASSIGN_OR_RETURN(const size_t rounds, trial.ChooseRounds(tried, others, targets));
  if (rounds > 0) RETURN_IF_ERROR(trial.FitEveryFold(rounds));
  return result;
}

Candidate TreeCandidate(const TreeTrial& trial, std::span<const uint32_t> rows) {
  Candidate candidate{.name = "trees", .held_out_loss = trial.held_out_loss, .is_optional = true};
  if (!trial.forests.empty()) candidate.bases.push_back({SelectRows(trial.logits, rows), 0.5, 0});
  if (trial.inherited != nullptr)
    candidate.bases.push_back({SelectRows(trial.inherited_logits, rows), 0.5, 0});
  candidate.make_part = [&trial](StackingFactors factors) {
    return MergeForests(trial.forests, trial.inherited.get(), factors);
  };
  candidate.make_fold_part = [&trial](size_t fold, StackingFactors factors) {
    return MergeForests(
        trial.forests.empty() ? std::span(trial.forests) : std::span(trial.forests).subspan(fold, 1),
        trial.inherited.get(), factors);
  };
  return candidate;
}

}  // namespace scorenet
