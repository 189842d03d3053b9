#include "server/training/learners/hyperparameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/model/network_part.h"

namespace scorenet {
namespace {

Architecture ChooseArchitecture(const v1::Settings& settings, const InputLayout& layout,
                                const Targets& targets) {
  Architecture architecture{.activation = FromMessage(settings.activation())};
  if (settings.has_hidden()) {
    architecture.hidden.assign(settings.hidden().units().begin(), settings.hidden().units().end());
    architecture.linear_path =
        std::ranges::any_of(layout.groups, [](const InputGroup& group) { return group.direction != 0; });
    return architecture;
  }
  // A text-only model has at most missing-value flags to feed a network, so it gets no hidden layers.
  const bool has_little = layout.dense == 0 && layout.groups.empty() && layout.sparse <= 2 && layout.wide > 0;
  if (!has_little)
    architecture.hidden =
        targets.outputs() > 8 ? std::vector<uint32_t>{128, 128} : std::vector<uint32_t>{64, 32};
  architecture.linear_path = true;
  return architecture;
}

size_t DefaultBatchRows(size_t rows) { return rows < 500 ? 32 : rows < 5'000 ? 64 : 256; }

// `batch_share` is the share of the rows in a batch.
Penalties ChoosePenalties(const v1::Settings& settings, double batch_share) {
  if (settings.has_l2() || settings.optimizer() == v1::SGD) {
    const auto decay = static_cast<float>(settings.has_l2() ? settings.l2() : 1e-4);
    return {decay, decay, decay};
  }
  // Adam normalises a batch's gradient noise to 1, so the full-data gradient's noise is sqrt(batch_share),
  // and the L1 penalty scales with that. Decay acts as a prior, whose weight scales with batch_share.
  return {
      .dense_decay = settings.has_hidden() ? 0.01F : 0.05F,
      .ungrouped_decay = static_cast<float>(std::min(settings.has_hidden() ? 0.05 : 0.5, 40 * batch_share)),
      .group_decay = static_cast<float>(std::min(0.5, 12 * batch_share)),
      .group_sparsity = static_cast<float>(std::min(0.1, 0.4 * std::sqrt(batch_share))),
      .learns_gains = true};
}

}  // namespace

bool IsAutomatic(const v1::Settings& settings) {
  return settings.hidden().units().empty() && settings.activation() == v1::RELU &&
         settings.loss() == v1::CROSS_ENTROPY && settings.optimizer() == v1::ADAMW &&
         !settings.has_learning_rate() && !settings.has_l2() && !settings.has_dropout() &&
         !settings.has_epochs() && !settings.has_batch_size() && !settings.has_patience() &&
         !settings.has_members();
}

Hyperparameters ChooseHyperparameters(const v1::Settings& settings, const InputLayout& layout,
                                      const Targets& targets) {
  const size_t rows = targets.rows();
  const bool sgd = settings.optimizer() == v1::SGD;
  Hyperparameters parameters{.architecture = ChooseArchitecture(settings, layout, targets),
                             .loss = settings.loss() == v1::HINGE ? Loss::kHinge : Loss::kCrossEntropy,
                             .method = sgd ? OptimizerKind::kSgd : OptimizerKind::kAdamW,
                             .calibrates = !settings.has_calibrate() || settings.calibrate(),
                             .tries_trees = IsAutomatic(settings) && !settings.has_hidden() &&
                                            (!settings.has_trees() || settings.trees()),
                             .is_frozen = settings.frozen(),
                             .seed = settings.seed()};
  const bool is_linear = parameters.architecture.hidden.empty();
  const bool is_given = settings.has_hidden() && !is_linear;
  parameters.rate = static_cast<float>(settings.has_learning_rate() ? settings.learning_rate()
                                       : sgd                        ? 0.1
                                       : is_linear                  ? 0.02
                                                                    : 0.01);
  parameters.dropout = static_cast<float>(settings.has_dropout()  ? settings.dropout()
                                          : settings.has_hidden() ? 0
                                                                  : 0.15);
  parameters.batch_rows = settings.has_batch_size() ? settings.batch_size() : DefaultBatchRows(rows);
  parameters.penalties = ChoosePenalties(
      settings, std::min(1.0, static_cast<double>(parameters.batch_rows) / static_cast<double>(rows)));
  // Explicit hidden layers give one network by default. Linear members are averaged into one model.
  parameters.members = settings.has_members() ? settings.members() : is_given ? 1 : 5;
  // A tiny network fails from a bad initialisation about one time in three, so restart it.
  const auto& hidden = parameters.architecture.hidden;
  if (is_given && !settings.has_members() && std::ranges::fold_left(hidden, size_t{0}, std::plus()) <= 8)
    parameters.starts = 6;
  parameters.folds =
      std::min(rows, std::max<size_t>(parameters.members == 1 && rows >= 2'000 ? 10 : 5, rows / 50'000));

  // Little data needs many epochs to make enough steps, and a given shape may sit on a plateau at first.
  const size_t steps = 1 + rows / parameters.batch_rows;
  parameters.epochs = settings.has_epochs()
                          ? settings.epochs()
                          : std::max<size_t>(50, (settings.has_hidden() ? 20'000 : 2'000) / steps);
  parameters.patience = settings.has_patience()
                            ? settings.patience()
                            : std::max<size_t>(4, (settings.has_hidden() ? 600 : 60) / steps);
  return parameters;
}

}  // namespace scorenet
