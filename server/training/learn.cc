#include "server/training/learn.h"

#include <algorithm>

#include "server/training/committee.h"
#include "server/training/mixing.h"
#include "server/training/wide.h"

namespace scorenet {
namespace {

// Enough to weigh the views and to measure; each further fold would cost a whole fit.
constexpr size_t kWideHeldOutRows = 5'000;

void AppendRows(const Matrix& more, Matrix& matrix) {
  const size_t first = matrix.rows();
  matrix.Resize(first + more.rows(), more.cols());
  std::copy_n(more.data(), more.rows() * more.stride(), matrix.data(first));
}

Matrix SelectRows(const Matrix& matrix, std::span<const uint32_t> rows) {
  Matrix chosen(rows.size(), matrix.cols());
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(matrix[rows[i]], chosen.data(i));
  return chosen;
}

class Learner {
 public:
  Learner(const Lesson& lesson, const Recipe& recipe, const Resources& resources)
      : lesson_(lesson),
        recipe_(recipe),
        resources_(resources),
        folds_(lesson.targets, recipe.folds, recipe.seed),
        held_out_folds_(std::min(recipe.members, folds_.count())) {}

  absl::StatusOr<Learned> Learn(const Targets& calibration_targets) {
    if (lesson_.layout.dense + lesson_.layout.sparse == 0) {
      UsePrior();
    } else {
      RETURN_IF_ERROR(TrainNetworks());
    }
    if (lesson_.layout.wide > 0) {
      RETURN_IF_ERROR(AddWide(calibration_targets));
    } else {
      Calibrate(calibration_targets);
    }
    return std::move(learned_);
  }

 private:
  size_t rows() const { return lesson_.targets.rows(); }
  size_t outputs() const { return lesson_.targets.outputs(); }

  void UsePrior() {
    Network& network = learned_.ensemble.members.emplace_back(ZeroNetwork({}, lesson_.layout, outputs()));
    std::ranges::copy(PriorLogits(lesson_.targets, AllRows(rows())), network.layers[0].bias.data());
    ForwardRows(network, lesson_.inputs, AllRows(rows()), logits_);
  }

  absl::Status TrainNetworks() {
    std::vector<Split> splits;
    for (size_t i = 0; i < recipe_.members; ++i) splits.push_back(folds_.HoldOut(i % folds_.count()));
    ASSIGN_OR_RETURN(std::vector<TrainedMember> members,
                     TrainMembers(lesson_, recipe_, std::move(splits), resources_));
    learned_.curve = MeanCurve(members);
    GatherLogits(members);
    for (size_t i = 0; i < held_out_folds_ && rows() >= kFewRows; ++i)
      learned_.folds.push_back({members[i].network, members[i].held_out});
    if (rows() < kFewRows) {
      Recipe brief = recipe_;
      brief.epochs = std::min<size_t>(brief.epochs, recipe_.architecture.linear_path ? 60 : 2'000);
      ASSIGN_OR_RETURN(members,
                       TrainMembers(lesson_, brief, {members.size(), Split{AllRows(rows()), AllRows(rows())}},
                                    resources_));
    }
    learned_.ensemble.members = TakeNetworks(members);
    return absl::OkStatus();
  }

  // Each row's logits, from the members that held it out.
  void GatherLogits(const std::vector<TrainedMember>& members) {
    logits_.Resize(rows(), outputs());
    std::vector<float> opinions(rows());
    for (const TrainedMember& member : members) {
      for (size_t i = 0; i < member.held_out.size(); ++i) {
        const uint32_t row = member.held_out[i];
        opinions[row] += 1;
        for (size_t k = 0; k < outputs(); ++k)
          logits_[row][k] += (member.held_out_logits[i][k] - logits_[row][k]) / opinions[row];
      }
    }
    if (lesson_.layout.wide == 0) return;
    // The wide weights need every row's, and where no member held it out one that saw it has to do.
    std::vector<uint32_t> rest = AllRows(rows());
    std::erase_if(rest, [&](uint32_t row) { return opinions[row] > 0; });
    Matrix seen;
    ForwardRows(members.front().network, lesson_.inputs, rest, seen);
    for (size_t i = 0; i < rest.size(); ++i) std::ranges::copy(seen[i], logits_.data(rest[i]));
  }

  void Calibrate(const Targets& targets) {
    for (size_t fold = 0; fold < held_out_folds_; ++fold) AddHeldOut(folds_.HoldOut(fold).held_out);
    learned_.held_out_logits = SelectRows(logits_, learned_.held_out);
    Calibration& calibration = learned_.ensemble.calibration = Calibration::Identity(outputs());
    learned_.ensemble.wide.Resize(0, outputs());
    if (!recipe_.calibrates) return;
    if (rows() < kFewRows) return Temper();
    const View view{&learned_.held_out_logits, 1, kLeastSlope};
    const Mixture mixture = FitMixture({&view, 1}, targets, learned_.held_out);
    calibration = {mixture.weights[0], mixture.shifts};
    calibration.Apply(learned_.held_out_logits);
  }

  // Networks learn so few rows by heart. Their certainty is cut to what that many rows can support, unless
  // the caller has asked for the very network.
  void Temper() {
    if (!recipe_.architecture.linear_path) return;
    Matrix logits;
    ForwardRows(learned_.ensemble.members.front(), lesson_.inputs, AllRows(rows()), logits);
    float size = 0;
    for (size_t row = 0; row < rows(); ++row) size += std::abs(std::ranges::max(logits[row]));
    const float supported = std::log(static_cast<float>(rows() + 1)) / 2 * static_cast<float>(rows());
    std::ranges::fill(learned_.ensemble.calibration.slopes, std::min(1.0F, supported / size));
  }

  void AddHeldOut(const std::vector<uint32_t>& more) {
    learned_.held_out.insert(learned_.held_out.end(), more.begin(), more.end());
  }

  absl::Status AddWide(const Targets& calibration_targets) {
    Matrix offsets = logits_;
    ToOffsets(lesson_.targets.task, offsets);
    const LinearProblem problem{lesson_.inputs.wide, lesson_.layout.wide, lesson_.targets, offsets};
    const WideLearner learner(problem, lesson_.layout.has_unit_rows);
    const size_t folds = std::min(held_out_folds_, 1 + (kWideHeldOutRows - 1) * folds_.count() / rows());
    WideWeights served;
    std::vector<std::array<Matrix, kWideViews>> fold_logits(folds);
    std::atomic<size_t> done = 0;
    resources_.workers.ForEach(folds + 1, [&](size_t job) {
      const Split split = job == 0 ? Split{AllRows(rows())} : folds_.HoldOut(job - 1);
      WideWeights weights = learner.Learn(split.training, Random(recipe_.seed, job), resources_.monitor);
      for (size_t v = 0; v < kWideViews && job > 0; ++v)
        fold_logits[job - 1][v] = WideLogits(problem.rows, split.held_out, weights[v]);
      if (job == 0) served = std::move(weights);
      resources_.monitor.Report(static_cast<double>(++done) / static_cast<double>(folds + 1));
    });
    RETURN_IF_ERROR(resources_.monitor.Check());

    std::array<Matrix, kWideViews> wide_logits;
    for (size_t fold = 0; fold < folds; ++fold) {
      AddHeldOut(folds_.HoldOut(fold).held_out);
      for (size_t v = 0; v < kWideViews; ++v) AppendRows(fold_logits[fold][v], wide_logits[v]);
    }
    const Matrix network_logits = SelectRows(logits_, learned_.held_out);
    std::vector<View> views = {{&network_logits, 1, kLeastSlope}};
    for (size_t v = 0; v < kWideViews; ++v) views.push_back({&wide_logits[v], kWidePriorWeights[v], 0});
    Matrix inherited_logits;
    if (lesson_.start != nullptr) {
      inherited_logits = WideLogits(problem.rows, learned_.held_out, lesson_.start->wide);
      views.push_back({&inherited_logits, lesson_.start->calibration.slopes[0], 0});
    }
    const Mixture mixture = rows() < kFewRows || !recipe_.calibrates
                                ? FitMixture(views, calibration_targets, {})
                                : FitMixture(views, calibration_targets, learned_.held_out);
    learned_.held_out_logits = mixture.Apply(views);
    MergeViews(served, mixture);
    return absl::OkStatus();
  }

  // The networks' weight becomes the calibration's slope, so the views' weights are taken relative to it.
  void MergeViews(const WideWeights& views, const Mixture& mixture) {
    learned_.ensemble.calibration = {mixture.weights[0], mixture.shifts};
    Matrix& wide = learned_.ensemble.wide = Matrix(lesson_.layout.wide, outputs());
    for (size_t v = 0; v + 1 < mixture.weights.size(); ++v) {
      const Matrix& view = v < kWideViews ? views[v] : lesson_.start->wide;
      std::vector<float> weights(outputs());
      std::ranges::transform(mixture.weights[v + 1], mixture.weights[0], weights.begin(), std::divides());
      for (size_t input = 0; input < wide.rows(); ++input) {
        for (size_t k = 0; k < weights.size(); ++k) wide[input][k] += weights[k] * view[input][k];
      }
    }
  }

  const Lesson& lesson_;
  const Recipe& recipe_;
  const Resources& resources_;
  Folds folds_;
  size_t held_out_folds_;
  // [rows, outputs], of the members alone.
  Matrix logits_;
  Learned learned_;
};

}  // namespace

absl::StatusOr<Learned> Learn(const Lesson& lesson, const Targets& calibration_targets, const Recipe& recipe,
                              const Resources& resources) {
  return Learner(lesson, recipe, resources).Learn(calibration_targets);
}

}  // namespace scorenet
