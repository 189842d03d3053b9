#include "server/training/learners/fit_ensemble.h"

#include "server/analysis/skill.h"
#include "server/training/boosting/tree_trial.h"
#include "server/training/learners/linear_learner.h"
#include "server/training/learners/transformer_learner.h"

namespace scorenet {
namespace {

// Enough to stack on and to measure; each further fold would cost a whole fit of the linear models.
constexpr size_t kLinearHeldOutRows = 5'000;
constexpr size_t kMaxScreeningBytes = size_t{1} << 29;

// Replaces the networks with ones that lack the fields of no use to the trees, if those do better. Returns
// the fields that no fold's network then has.
absl::StatusOr<std::vector<uint32_t>> TryScreening(const TrainingData& data, const Targets& targets,
                                                   const Hyperparameters& parameters, const Folds& folds,
                                                   const TreeTrial& trees, const Resources& resources,
                                                   FittedNetworks& networks) {
  std::vector<uint32_t> screened_out;
  std::vector<std::vector<bool>> useful;
  for (const FoldForest& fold : trees.forests) {
    if (useful.emplace_back(FindUsefulSources(fold.gains)).empty()) return screened_out;
  }
  // Each fold gets a copy of the inputs, which must stay small.
  const size_t bytes =
      useful.size() * (data.inputs.dense.size() * sizeof(float) + data.inputs.sparse.entries().size_bytes());
  if (bytes > kMaxScreeningBytes) return screened_out;
  RETURN_IF_ERROR(resources.Reserve(bytes, "this training"));
  std::vector<ScreenedInputs> screened;
  screened.reserve(useful.size());
  for (size_t i = 0; i < useful.size(); ++i)
    screened.push_back(Screen(data, trees.forests[i].forest, useful[i]));
  resources.monitor.Start("screening");
  ASSIGN_OR_RETURN(FittedNetworks rival, FitNetworks(data, parameters, folds, resources, screened));
  const std::vector<uint32_t> rows = folds.RowsOfFirst(useful.size());
  const auto loss_of = [&](const FittedNetworks& own) {
    return StackedLoss(std::array{&own.logits, &trees.logits}, targets, rows);
  };
  if (!IsWorthwhile(loss_of(networks), loss_of(rival), rows.size(), kMinGainToKeep)) return screened_out;
  networks = std::move(rival);
  for (const uint32_t source : trees.forests.front().forest.sources()) {
    if (std::ranges::none_of(useful, [source](const auto& fold) { return fold[source]; }))
      screened_out.push_back(source);
  }
  std::ranges::sort(screened_out);
  screened_out.erase(std::unique(screened_out.begin(), screened_out.end()), screened_out.end());
  return screened_out;
}

// Whether the trees do as well without the networks. Only those read a constrained field.
bool AreNeedless(const FittedNetworks& networks, const TreeTrial& trees, const InputLayout& layout,
                 const Targets& targets, std::span<const uint32_t> rows) {
  if (std::ranges::any_of(layout.groups, [](const InputGroup& group) { return group.direction != 0; }))
    return false;
  const std::array both = {&networks.logits, &trees.logits};
  // The benefit of the doubt is theirs: each row's logits are one network's, and the mean of all does better.
  return StackedLoss(std::span(both).last(1), targets, rows) <
         (1 + kMinGainToKeep / 2) * StackedLoss(both, targets, rows);
}

Candidate NetworkCandidate(const FittedNetworks& networks, double prior_weight,
                           std::span<const uint32_t> rows) {
  return {.name = "networks",
          .bases = {{SelectRows(networks.logits, rows), prior_weight, kMinSlope}},
          .make_part = [&networks](StackingFactors /*ones*/) { return networks.part; },
          .make_fold_part =
              [&networks](size_t fold, StackingFactors /*ones*/) {
                return networks.folds.empty() ? networks.part : networks.folds[fold];
              }};
}

}  // namespace

absl::StatusOr<FittedEnsemble> FitEnsemble(const TrainingData& data, const Targets& targets,
                                           const Hyperparameters& parameters, const Resources& resources) {
  const size_t rows = targets.rows();
  const bool has_wide = data.layout.wide > 0;
  const Folds folds(data.targets, parameters.folds, parameters.seed);
  const size_t fitted_folds = std::min(parameters.members, folds.count());
  const size_t held_out_folds =
      has_wide ? std::min(fitted_folds, 1 + (kLinearHeldOutRows - 1) * folds.count() / rows) : fitted_folds;
  FittedEnsemble fitted{.held_out = folds.RowsOfFirst(held_out_folds)};

  ASSIGN_OR_RETURN(FittedNetworks networks, FitNetworks(data, parameters, folds, resources));
  const TreeOptions options{parameters.tries_trees && parameters.calibrates && data.encoder != nullptr,
                            fitted_folds, parameters.rows_recur, parameters.seed};
  ASSIGN_OR_RETURN(const TreeTrial trees,
                   TryTrees(data, targets, networks.logits, folds, options, resources));
  // Linear models and updates build on the networks as they are.
  const bool can_replace_networks = !trees.forests.empty() && !has_wide && data.start == nullptr;
  if (can_replace_networks) {
    ASSIGN_OR_RETURN(fitted.screened_out,
                     TryScreening(data, targets, parameters, folds, trees, resources, networks));
  }
  fitted.curve = networks.curve;
  const size_t explained_folds = networks.folds.size();
  const double network_loss =
      MeanLogLoss(SelectRows(networks.logits, fitted.held_out), targets, fitted.held_out);
  const bool drops_networks =
      can_replace_networks && AreNeedless(networks, trees, data.layout, targets, fitted.held_out);
  if (drops_networks) networks = FitBias(data);

  Candidate tree_candidate = TreeCandidate(trees, fitted.held_out);
  tree_candidate.is_optional = !drops_networks;
  std::vector<Candidate> candidates;
  candidates.push_back(NetworkCandidate(networks, tree_candidate.bases.empty() ? 1 : 0.5, fitted.held_out));
  candidates[0].held_out_loss = network_loss;
  if (tree_candidate.held_out_loss || !tree_candidate.bases.empty())
    candidates.push_back(std::move(tree_candidate));
  ASSIGN_OR_RETURN(Candidate linear, FitLinearTerms(data, std::move(networks.logits), folds, held_out_folds,
                                                    parameters.seed, resources));
  if (!linear.bases.empty()) candidates.push_back(std::move(linear));

  if (data.inputs.tokens.rows() > 0) {
    ASSIGN_OR_RETURN(candidates.emplace_back(),
                     FitTransformer(data, targets, parameters, folds, fitted.held_out, resources));
  }

  Stack stack = BuildStack(std::move(candidates), targets, fitted.held_out,
                           parameters.calibrates && rows >= kFewRows, explained_folds);
  if (drops_networks) stack.parts[0].set_weight(0);
  fitted.ensemble = std::move(stack.ensemble);
  fitted.held_out = std::move(stack.held_out);
  fitted.held_out_logits = std::move(stack.held_out_logits);
  fitted.parts = std::move(stack.parts);
  for (size_t i = 0; i < explained_folds; ++i)
    fitted.folds.push_back({std::move(stack.folds[i]), folds.HoldOut(i).held_out});
  if (parameters.calibrates && !has_wide) {
    for (float& slope : fitted.ensemble.calibration.slopes) slope *= networks.max_slope;
    Blend(networks.max_slope, 0, fitted.held_out_logits, fitted.held_out_logits);
  }
  return fitted;
}

}  // namespace scorenet
