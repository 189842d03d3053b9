#include "server/training/update.h"

#include <numeric>

#include "server/analysis/bands.h"
#include "server/features/extend.h"
#include "server/kernels/denormals.h"
#include "server/training/assess.h"
#include "server/training/budget.h"
#include "server/training/correction.h"
#include "server/training/folds.h"
#include "server/training/label_checks.h"
#include "server/training/shift.h"
#include "server/training/weighting.h"

namespace scorenet {
namespace {

// Gives the model the extended encoder. The new inputs score as their values did before.
void Grow(std::shared_ptr<const Encoder> encoder, std::span<const std::pair<uint32_t, uint32_t>> heirs,
          Model& model) {
  const InputLayout before = model.encoder->layout();
  model.encoder = std::move(encoder);
  const InputLayout& after = model.encoder->layout();
  Ensemble ensemble = *model.ensemble;
  ensemble.wide.Resize(after.wide, ensemble.outputs());
  for (Network& member : ensemble.members) {
    for (Layer* layer : {&member.layers.front(), &member.linear}) {
      if (layer->units() == 0) continue;
      layer->sparse.Resize(after.sparse, layer->units());
      for (const auto& [heir, input] : heirs)
        std::ranges::copy(layer->sparse[input], layer->sparse.data(heir));
    }
  }
  model.ensemble = std::make_shared<const Ensemble>(std::move(ensemble));

  GrowStatistics(before, after, model.statistics);
}

Matrix LogitsOf(const Ensemble& ensemble, const EncodedStock& inputs) {
  const FlushDenormals flush;
  const std::vector<uint32_t> rows = AllRows(inputs.rows());
  Matrix all(rows.size(), ensemble.outputs());
  EncodedRows block;
  Pass pass;
  Matrix logits;
  for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
    block.SelectWhole(inputs, std::span(rows).subspan(begin, std::min(kBlockRows, rows.size() - begin)));
    ensemble.Logits(block, pass, logits);
    for (size_t i = 0; i < block.rows(); ++i) std::ranges::copy(logits[i], all.data(begin + i));
  }
  return all;
}

class Updater {
 public:
  Updater(Trained parent, const TrainingJob& job, const Labelled& labelled, const Resources& resources)
      : trained_(std::move(parent)),
        job_(job),
        labelled_(labelled),
        resources_(resources),
        plain_(Normalized(labelled.targets)) {}

  absl::StatusOr<Trained> Run(v1::UpdateMode mode) {
    const auto start = std::chrono::steady_clock::now();
    resources_.monitor.Start("encoding");
    RETURN_IF_ERROR(Encode());
    resources_.monitor.Start("training");
    ASSIGN_OR_RETURN(Learned learned, LearnRows(mode));
    model_.ensemble = std::make_shared<const Ensemble>(std::move(learned.ensemble));
    RETURN_IF_ERROR(
        Record(FromHeldOut(labelled_.targets, learned.held_out, std::move(learned.held_out_logits))));
    RecordTraining(job_.rows, labelled_.targets, learned.curve, start, *info_.mutable_training());
    return std::move(trained_);
  }

 private:
  const InputLayout& layout() const { return model_.encoder->layout(); }

  absl::Status Encode() {
    const Spool& spool = job_.rows.spool();
    if (job_.rows.has_vectors() != model_.encoder->stored().has_vectors())
      return EncodeAll(*model_.encoder, spool, resources_).status();
    const auto counts = TrainingCounts(model_, std::min<size_t>(1, model_.encoder->stored().fields_size()));
    const size_t all_rows = std::accumulate(counts.begin(), counts.end(), spool.rows());
    // An encoder that was fitted up to the limit still has room for new words.
    const size_t max_wide = 2 * MaxWideInputs(plain_.outputs());
    ASSIGN_OR_RETURN(ExtendedEncoder extended,
                     Extend(*model_.encoder, spool, all_rows, max_wide, resources_.workers));
    info_.mutable_warnings()->Assign(extended.warnings.begin(), extended.warnings.end());
    ASSIGN_OR_RETURN(const auto encoder, Encoder::Create(std::move(extended.encoder)));
    ASSIGN_OR_RETURN(set_, EncodeAll(*encoder, spool, resources_));
    // A correction adds a linear path to a network that has none.
    Recipe largest = FollowingRecipe(encoder->layout());
    largest.architecture.linear_path = true;
    RETURN_IF_ERROR(CheckMemory(largest, set_, encoder->layout(), plain_.outputs(), resources_));
    for (const std::string& line : set_.warnings.Summary(spool.rows())) info_.add_warnings(line);
    Grow(encoder, extended.heirs, model_);
    return absl::OkStatus();
  }

  // The networks go on with no pull towards zero, which would wear away what they know. Early stopping on the
  // new rows is what anchors them.
  Recipe FollowingRecipe(const InputLayout& inputs) const {
    Recipe recipe = ChooseRecipe(job_.settings, inputs, plain_);
    recipe.penalties = {};
    recipe.starts = 1;
    recipe.architecture.hidden.assign(info_.training().hidden().begin(), info_.training().hidden().end());
    return recipe;
  }

  absl::StatusOr<Learned> Follow() const {
    ASSIGN_OR_RETURN(const Targets weighted, WithClassWeights(labelled_, job_.settings));
    // The groups stay centred on the first training's rows.
    const InputStatistics statistics{GroupShares(
        layout(),
        std::span(model_.statistics.means().data(), model_.statistics.means_size()).subspan(layout().dense))};
    return Learn({layout(), statistics, set_.inputs, weighted, model_.ensemble.get()}, plain_,
                 FollowingRecipe(layout()), resources_);
  }

  absl::StatusOr<Learned> LearnRows(v1::UpdateMode mode) {
    if (mode == v1::FOLLOW) {
      if (plain_.rows() < kFewRows)
        return Invalid("following a shift takes at least {} rows, not {}", kFewRows, plain_.rows());
      RETURN_IF_ERROR(CheckVariety(labelled_));
      follows_ = true;
      return Follow();
    }
    const Matrix logits = LogitsOf(*model_.ensemble, set_.inputs);
    if (!AllFinite({logits.data(), logits.size()}))
      return Invalid("some rows' values are so large that their scores overflow");
    ASSIGN_OR_RETURN(Learned corrected,
                     Correct(model_, {layout(), {}, set_.inputs, plain_}, logits, resources_));
    const OutputMeans outputs = MeasureOutputs(FromHeldOut(plain_, corrected.held_out, logits).scored());
    if (mode == v1::CORRECT || !CouldShowShift(model_.statistics, plain_, outputs)) return corrected;
    absl::StatusOr<Learned> followed = Follow();
    RETURN_IF_ERROR(resources_.monitor.Check());
    follows_ = followed.ok() && ShowsShift(model_.statistics, plain_, outputs, corrected, *followed);
    if (!follows_) return corrected;
    info_.add_warnings(
        "the rows show a real shift, so the model now follows them and no longer the old ones; if they were "
        "picked corrections, roll back and update with --mode correct (mode)");
    return followed;
  }

  absl::Status Record(const Assessment& held_out) {
    info_.set_origin(v1::VersionInfo::UPDATED);
    info_.clear_source();
    info_.mutable_training()->set_followed_shift(follows_);
    // Corrections are no fair sample, so nothing that describes the traffic is taken from them.
    RETURN_IF_ERROR(Conclude(job_, held_out, follows_ ? Threshold::kChoose : Threshold::kKeep,
                             resources_.workers, trained_));
    AddStiffness(layout(), set_.inputs, plain_, model_.statistics);
    if (follows_) RecordAggregates(set_, held_out, model_, info_);
    for (size_t row = 0; row < plain_.rows(); ++row) {
      for (int k = 0; k < model_.statistics.rates_size(); ++k) {
        // A class that has been learned is anchored from now on.
        if (plain_.HasOutput(row, k) && model_.statistics.rates(k) == 0)
          model_.statistics.set_rates(k, 1e-6F);
      }
    }
    return absl::OkStatus();
  }

  Trained trained_;
  Model& model_ = trained_.model;
  v1::VersionInfo& info_ = trained_.info;
  const TrainingJob& job_;
  const Labelled& labelled_;
  const Resources& resources_;
  Targets plain_;
  EncodedSet set_;
  bool follows_ = false;
};

}  // namespace

absl::StatusOr<Trained> Update(Trained parent, const TrainingJob& job, const Labelled& labelled,
                               v1::UpdateMode mode, const Resources& resources) {
  return Updater(std::move(parent), job, labelled, resources).Run(mode);
}

}  // namespace scorenet
