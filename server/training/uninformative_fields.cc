#include "server/training/uninformative_fields.h"

#include <cmath>

#include "server/analysis/skill.h"
#include "server/kernels/denormals.h"
#include "server/model/explainer.h"

namespace scorenet {
namespace {

constexpr size_t kMaxRows = 20'000;
constexpr size_t kMaxCells = 500'000;
// The z-score that a field's loss reduction must exceed. A field of pure noise raises the loss on average.
constexpr double kMinStandardErrors = 1.5;

// The log loss of a row whose own outcome has these log-odds.
float LossAt(float log_odds) { return std::max(-log_odds, 0.0F) + std::log1p(std::exp(-std::abs(log_odds))); }

Model FoldModel(const Model& model, const Ensemble& ensemble) {
  Model fold{model.classes, model.encoder, ensemble};
  *fold.statistics.mutable_means() = model.statistics.means();
  return fold;
}

// Adds to each field's gain the rise in log loss when its contribution is removed.
void AddGains(const Model& fold, const EncodedDataset& inputs, const Targets& targets,
              std::span<const uint32_t> rows, std::span<WeightedMean> gains) {
  const Explainer explainer(fold, std::nullopt);
  EncodedRows block;
  Matrix logits;
  Explanations explanations;
  for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
    const std::span chosen = rows.subspan(begin, std::min(kBlockRows, rows.size() - begin));
    block.Select(inputs, chosen);
    block.wide.Clear();
    block.wide.AddEmptyRows(chosen.size());
    fold.ensemble.Logits(block, logits);
    explanations.Clear();
    explainer.Explain(block, logits, explanations);
    for (size_t i = 0; i < chosen.size(); ++i) {
      const float sign = targets.HasClass(chosen[i], explanations.rows[i].klass) ? 1 : -1;
      const float log_odds = sign * explanations.rows[i].logit;
      const float loss = LossAt(log_odds);
      for (const Contribution& part : explanations.Of(i))
        gains[part.source].Add(LossAt(log_odds - sign * part.value) - loss, targets.weights[chosen[i]]);
    }
  }
}

}  // namespace

std::vector<uint32_t> FindUninformativeFields(const Model& model, const EncodedDataset& inputs,
                                              const Targets& targets, std::span<const FoldEnsemble> folds) {
  const auto& fields = model.encoder->stored().fields();
  if (fields.size() < 2 || folds.empty()) return {};
  const FlushDenormals flush;
  const size_t rows_per_fold = std::clamp<size_t>(kMaxCells / fields.size(), 500, kMaxRows) / folds.size();
  std::vector<WeightedMean> gains(fields.size());
  for (const FoldEnsemble& fold : folds) {
    const size_t count = std::min(rows_per_fold, fold.held_out.size());
    std::vector<uint32_t> sample(count);
    for (size_t i = 0; i < count; ++i) sample[i] = fold.held_out[i * fold.held_out.size() / count];
    AddGains(FoldModel(model, fold.ensemble), inputs, targets, sample, gains);
  }
  std::vector<uint32_t> uninformative;
  for (int i = 0; i < fields.size(); ++i) {
    const bool is_constrained = !fields[i].groups().empty() && fields[i].groups(0).direction() != 0;
    const Estimate gain = gains[i].Get();
    if (fields[i].type() != v1::TEXT && !is_constrained && gain.value <= kMinStandardErrors * gain.error)
      uninformative.push_back(i);
  }
  return uninformative;
}

}  // namespace scorenet
