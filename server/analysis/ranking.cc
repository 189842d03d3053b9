#include "server/analysis/ranking.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "server/kernels/sort.h"

namespace scorenet {

Ranking::Ranking(const ScoredRows& scored, size_t first_class, size_t end_class)
    : steps_(1, {.score = HUGE_VALF}) {
  // Read as one integer, an item sorts by its score, which is never negative.
  struct Item {
    // Negative for a row without the class.
    float weight;
    float score;
  };
  static_assert(std::endian::native == std::endian::little);
  std::vector<uint64_t> items;
  items.reserve(scored.rows.size() * (end_class - first_class));
  for (const uint32_t row : scored.rows) {
    const float weight = scored.targets.weights[row];
    for (size_t k = first_class; k < end_class; ++k)
      items.push_back(std::bit_cast<uint64_t>(
          Item{scored.targets.HasClass(row, k) ? weight : -weight, scored.Of(row)[k]}));
  }
  Sort(items);
  steps_.reserve(items.size() + 1);
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    const auto [weight, score] = std::bit_cast<Item>(*item);
    if (score != steps_.back().score) steps_.push_back(steps_.back());
    Step& step = steps_.back();
    step.score = score;
    (weight > 0 ? step.positives : step.negatives) += std::abs(weight);
    step.scores += static_cast<double>(score) * std::abs(weight);
  }
}

void Ranking::AddAreas(v1::ClassMeasures& measures) const {
  const Step& all = steps_.back();
  if (all.positives == 0 || all.negatives == 0) return;
  double area = 0;
  double distance = 0;
  double precision = 0;
  for (size_t i = 1; i < steps_.size(); ++i) {
    const Step& before = steps_[i - 1];
    const Step& step = steps_[i];
    area += (step.negatives - before.negatives) * (step.positives + before.positives) / 2;
    distance = std::max(distance, std::abs(step.positives / all.positives - step.negatives / all.negatives));
    precision += (step.positives - before.positives) * step.positives / step.rows();
  }
  measures.set_roc_auc(area / all.positives / all.negatives);
  measures.set_gini(2 * measures.roc_auc() - 1);
  measures.set_ks(distance);
  measures.set_pr_auc(precision / all.positives);
}

void Ranking::AddTables(v1::ClassMeasures& measures) const {
  AddDeciles(measures);
  for (const double threshold : {0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}) {
    *measures.add_cut_offs() = CutAt(threshold);
  }
  // Even steps along the ROC curve, measured as TPR + FPR, which runs from 0 to 2.
  constexpr double kSpacing = 0.02;
  const Step& all = steps_.back();
  double drawn = -kSpacing;
  for (size_t i = 1; i < steps_.size(); ++i) {
    const double along =
        Share(steps_[i].positives, all.positives) + Share(steps_[i].negatives, all.negatives);
    if (along < drawn + kSpacing && i + 1 < steps_.size()) continue;
    *measures.add_curve() = CutAt(steps_[i].score);
    drawn = along;
  }
}

void Ranking::AddDeciles(v1::ClassMeasures& measures) const {
  const Step& all = steps_.back();
  const auto tenths = [&](size_t i) { return std::floor(10 * steps_[i].rows() / all.rows() + 1e-9); };
  size_t start = 0;
  for (size_t i = 1; i < steps_.size(); ++i) {
    if (tenths(i) == tenths(start)) continue;
    v1::ScoreBand& band = *measures.add_deciles();
    band.set_rows(steps_[i].rows() - steps_[start].rows());
    band.set_high(steps_[start + 1].score);
    band.set_low(steps_[i].score);
    band.set_predicted_rate((steps_[i].scores - steps_[start].scores) / band.rows());
    band.set_actual_rate((steps_[i].positives - steps_[start].positives) / band.rows());
    band.set_captured(Share(steps_[i].positives, all.positives));
    start = i;
  }
}

v1::CutOff Ranking::CutAt(double threshold) const {
  const Step& all = steps_.back();
  const Step& flagged =
      *(std::ranges::partition_point(
            steps_, [&](const Step& step) { return step.score >= static_cast<float>(threshold); }) -
        1);
  v1::CutOff cut;
  cut.set_threshold(threshold);
  cut.set_selection_rate(Share(flagged.rows(), all.rows()));
  cut.set_precision(Share(flagged.positives, flagged.rows()));
  cut.set_recall(Share(flagged.positives, all.positives));
  cut.set_false_positive_rate(Share(flagged.negatives, all.negatives));
  return cut;
}

double Ranking::BestF1() const {
  double best = 0;
  for (const Step& step : steps_)
    best = std::max(best, Share(2 * step.positives, step.rows() + steps_.back().positives));
  return best;
}

std::vector<float> Ranking::RecallThresholds(size_t steps) const {
  std::vector<float> thresholds;
  const double positives = steps_.back().positives;
  for (size_t i = 1; i < steps_.size() && positives > 0; ++i) {
    thresholds.resize(
        static_cast<size_t>(steps_[i].positives / positives * static_cast<double>(steps) + 1e-9),
        steps_[i].score);
  }
  return thresholds;
}

}  // namespace scorenet
