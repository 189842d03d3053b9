#include "server/training/update.h"

#include "server/features/extend.h"
#include "server/kernels/denormals.h"
#include "server/training/aggregates.h"
#include "server/training/assess.h"
#include "server/training/budget.h"
#include "server/training/correction.h"
#include "server/training/folds.h"
#include "server/training/label_checks.h"
#include "server/training/related_rows.h"
#include "server/training/weighting.h"

namespace scorenet {
namespace {

// Gives the model the extended encoder. The new inputs score as their values did before.
void Grow(std::shared_ptr<const Encoder> encoder, const ExtendedEncoder& extended, Model& model) {
  const InputLayout before = model.encoder->layout();
  model.encoder = std::move(encoder);
  const InputLayout& after = model.encoder->layout();
  Ensemble ensemble = *model.ensemble;
  ensemble.wide.Resize(after.wide, ensemble.outputs());
  for (Network& member : ensemble.members) {
    for (Layer* layer : {&member.layers.front(), &member.linear}) {
      if (layer->units() == 0) continue;
      layer->sparse.Resize(after.sparse, layer->units());
      for (const auto* pairs : {&extended.heirs, &extended.moved}) {
        for (const auto& [input, old] : *pairs)
          std::ranges::copy(layer->sparse[old], layer->sparse.data(input));
      }
    }
  }
  model.ensemble = std::make_shared<const Ensemble>(std::move(ensemble));

  GrowStatistics(before, after, model.statistics);
  for (auto* by_input : {model.statistics.mutable_means(), model.statistics.mutable_stiffness()}) {
    for (const auto& [input, old] : extended.moved)
      by_input->SwapElements(static_cast<int>(after.dense + input), static_cast<int>(after.dense + old));
  }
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

// One attempt at an update: call Correct or Follow, once.
class Updater {
 public:
  Updater(Trained parent, const TrainingJob& job, Labelled labelled, const Resources& resources)
      : trained_(std::move(parent)), job_(job), labelled_(std::move(labelled)), resources_(resources) {}

  absl::StatusOr<Trained> Correct() {
    RETURN_IF_ERROR(Encode(/*follows=*/false));
    const Matrix logits = LogitsOf(*model_.ensemble, set_.inputs);
    if (!AllFinite({logits.data(), logits.size()}))
      return Invalid("some rows' values are so large that their scores overflow");
    const Assessment before = FromHeldOut(plain_, AllRows(plain_.rows()), logits);
    WarnOfShift(before);
    ASSIGN_OR_RETURN(Ensemble ensemble,
                     scorenet::Correct(model_, {layout(), {}, set_.inputs, plain_}, logits, resources_));
    model_.ensemble = std::make_shared<const Ensemble>(std::move(ensemble));
    model_.statistics.set_contradicted(
        static_cast<float>(ShareContradicted(model_.statistics, before.scored())));
    // Corrections are no fair sample, so they measure nothing, and do not describe the traffic.
    RETURN_IF_ERROR(Conclude(job_, nullptr, resources_.workers, trained_));
    return Finish({});
  }

  absl::StatusOr<Trained> Follow() {
    RETURN_IF_ERROR(Encode(/*follows=*/true));
    if (plain_.rows() < kFewRows)
      return Invalid("following a shift takes at least {} different rows, not {}", kFewRows, plain_.rows());
    RETURN_IF_ERROR(CheckVariety(labelled_));
    ASSIGN_OR_RETURN(const Targets weighted, WithClassWeights(labelled_, job_.settings));
    // The groups stay centred on the first training's rows.
    const InputStatistics statistics{GroupShares(
        layout(),
        std::span(model_.statistics.means().data(), model_.statistics.means_size()).subspan(layout().dense))};
    ASSIGN_OR_RETURN(Learned learned,
                     Learn({layout(), statistics, set_.inputs, weighted, model_.ensemble.get()}, plain_,
                           FollowingRecipe(layout()), resources_));
    model_.ensemble = std::make_shared<const Ensemble>(std::move(learned.ensemble));
    model_.statistics.clear_contradicted();
    const Assessment held_out =
        FromHeldOut(labelled_.targets, learned.held_out, std::move(learned.held_out_logits));
    RETURN_IF_ERROR(Conclude(job_, &held_out, resources_.workers, trained_));
    RecordAggregates(set_, plain_, learned, held_out, model_, info_);
    return Finish(learned.curve);
  }

 private:
  const InputLayout& layout() const { return model_.encoder->layout(); }

  void StartRecord(bool follows) {
    info_.set_origin(v1::VersionInfo::UPDATED);
    info_.clear_source();
    info_.clear_warnings();
    v1::TrainingInfo& training = *info_.mutable_training();
    training.set_followed_shift(follows);
    training.clear_learning_curve();
    training.clear_repeated_rows();
    training.clear_validation_overlap();
    RecordRows(job_.rows, labelled_, info_);
  }

  absl::Status Encode(bool follows) {
    resources_.monitor.Start("encoding");
    const Spool& spool = job_.rows.spool();
    if (job_.rows.has_vectors() != model_.encoder->stored().has_vectors())
      return EncodeAll(*model_.encoder, spool, resources_).status();
    StartRecord(follows);
    // An encoder that was fitted up to the limit still has room for new words.
    const ExtendOptions options{.all_rows = model_.statistics.rows() + spool.rows(),
                                .max_wide = 2 * MaxWideInputs(labelled_.targets.outputs()),
                                .lengthens_scales = follows};
    ASSIGN_OR_RETURN(ExtendedEncoder extended, Extend(*model_.encoder, spool, options, resources_.workers));
    info_.mutable_warnings()->Assign(extended.warnings.begin(), extended.warnings.end());
    ASSIGN_OR_RETURN(const auto encoder, Encoder::Create(std::move(extended.encoder)));
    ASSIGN_OR_RETURN(set_, EncodeAll(*encoder, spool, resources_));
    for (const std::string& line : set_.warnings.Summary(spool.rows())) info_.add_warnings(line);
    // A correction adds a linear path to a network that has none.
    Recipe largest = FollowingRecipe(encoder->layout());
    largest.architecture.linear_path = true;
    RETURN_IF_ERROR(CheckMemory(largest, set_, encoder->layout(), labelled_.targets.outputs(), resources_));
    Grow(encoder, extended, model_);
    const std::string group = info_.training().group();
    RETURN_IF_ERROR(ArrangeRelatedRows(job_, model_, group, set_, labelled_.targets, info_));
    // Later updates look for the field again, even if these rows lack it.
    info_.mutable_training()->set_group(group);
    plain_ = Normalized(labelled_.targets);
    resources_.monitor.Start("training");
    return absl::OkStatus();
  }

  // The networks go on with no pull towards zero, which would wear away what they know. Early stopping on the
  // new rows is what anchors them.
  Recipe FollowingRecipe(const InputLayout& inputs) const {
    Recipe recipe = ChooseRecipe(job_.settings, inputs, labelled_.targets);
    recipe.penalties = {};
    recipe.starts = 1;
    recipe.architecture.hidden.assign(info_.training().hidden().begin(), info_.training().hidden().end());
    return recipe;
  }

  // Rows that were picked by their class or for being mistakes look like a shift too, so it is only pointed
  // out.
  void WarnOfShift(const Assessment& before) {
    const Estimate skill = MeasureSkill(before.scored());
    if (plain_.rows() < 5 * kFewRows || skill.error == 0 ||
        skill.value + 3 * skill.error > model_.statistics.skill() / 2)
      return;
    info_.add_warnings(
        "the model fits these rows poorly, and a correction keeps what the old rows taught; if they are a "
        "fair sample "
        "of a changed world, update with --mode follow (mode)");
  }

  Trained Finish(const std::vector<EpochLoss>& curve) {
    stored::Statistics& statistics = model_.statistics;
    statistics.set_rows(statistics.rows() + plain_.rows());
    AddStiffness(layout(), set_.inputs, plain_, statistics);
    for (size_t row = 0; row < plain_.rows(); ++row) {
      for (int k = 0; k < statistics.rates_size(); ++k) {
        // A class that has been learned is anchored from now on.
        if (plain_.HasOutput(row, k) && statistics.rates(k) == 0) statistics.set_rates(k, 1e-6F);
      }
    }
    WarnOfQuality(model_, info_);
    RecordCourse(curve, start_, *info_.mutable_training());
    return std::move(trained_);
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Trained trained_;
  Model& model_ = trained_.model;
  v1::VersionInfo& info_ = trained_.info;
  const TrainingJob& job_;
  Labelled labelled_;
  const Resources& resources_;
  Targets plain_;
  EncodedSet set_;
};

// By three standard errors, and a fiftieth of the loss.
bool IsClearlyBetter(const Assessment& own, const Assessment& rival) {
  const LossComparison losses = CompareLosses(own.scored(), rival.scored());
  return -losses.excess.value > std::max(3 * losses.excess.error, losses.rival_loss / 50);
}

}  // namespace

absl::StatusOr<Trained> Update(const Trained& parent, const TrainingJob& job, const Labelled& labelled,
                               v1::UpdateMode mode, const Resources& resources) {
  if (mode == v1::FOLLOW) return Updater(parent, job, labelled, resources).Follow();
  ASSIGN_OR_RETURN(Trained corrected, Updater(parent, job, labelled, resources).Correct());
  if (mode == v1::CORRECT || !corrected.validation || corrected.validation->rows.size() < kFewRows)
    return corrected;
  // Rows that cannot be followed, being too few or of one class, are still a correction.
  absl::StatusOr<Trained> followed = Updater(parent, job, labelled, resources).Follow();
  RETURN_IF_ERROR(resources.monitor.Check());
  if (!followed.ok() || !IsClearlyBetter(*followed->validation, *corrected.validation)) return corrected;
  followed->info.add_notes(
      "the validation rows show a real shift, so the model follows the new rows, and no longer the old ones");
  return followed;
}

}  // namespace scorenet
