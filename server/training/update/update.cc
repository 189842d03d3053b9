#include "server/training/update/update.h"

#include "server/analysis/skill.h"
#include "server/labels/label_checks.h"
#include "server/labels/weighting.h"
#include "server/training/memory_checks.h"
#include "server/training/related_rows.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/stacking.h"
#include "server/training/training_statistics.h"
#include "server/training/update/correction.h"
#include "server/training/update/extend_encoder.h"
#include "server/training/version_record.h"

namespace scorenet {
namespace {

// Gives the model the extended encoder. The new inputs score as their values did before.
void Grow(std::shared_ptr<const Encoder> encoder, const ExtendedEncoder& extended, Model& model) {
  const InputLayout before = model.encoder->layout();
  model.encoder = std::move(encoder);
  const InputLayout& after = model.encoder->layout();
  InputGrowth growth{after, extended.copied_inputs};
  growth.copies.insert(growth.copies.end(), extended.moved.begin(), extended.moved.end());
  for (PartHandle& part : model.ensemble.parts) part = part->WithInputs(growth);

  GrowStatistics(before, after, model.statistics);
  for (auto* by_input : {model.statistics.mutable_means(), model.statistics.mutable_precisions()}) {
    for (const auto& [input, old] : extended.moved)
      by_input->SwapElements(static_cast<int>(after.dense + input), static_cast<int>(after.dense + old));
  }
}

// One attempt at an update: call Correct or Follow, once.
class Updater {
 public:
  Updater(TrainedModel parent, const TrainingJob& job, LabelledRows labelled, const Resources& resources)
      : trained_(std::move(parent)), job_(job), labelled_(std::move(labelled)), resources_(resources) {}

  absl::StatusOr<TrainedModel> Correct() {
    RETURN_IF_ERROR(Encode(/*follows=*/false));
    return CorrectEncoded();
  }

  absl::StatusOr<TrainedModel> Follow() {
    RETURN_IF_ERROR(Encode(/*follows=*/true));
    if (normalized_.rows() < kFewRows)
      return Invalid("`mode` follow needs at least {} distinct rows, not {}", kFewRows, normalized_.rows());
    RETURN_IF_ERROR(CheckHasTwoClasses(labelled_));
    // Holding out rows that the model knows would flatter its measures, and make its calibration
    // overconfident.
    const std::vector<uint32_t> all = AllRows(normalized_.rows());
    ASSIGN_OR_RETURN(Matrix logits, LogitsBefore());
    if (HasMemorised(ScoreHeldOut(normalized_, all, std::move(logits)))) {
      info_.mutable_training()->set_followed_shift(false);
      info_.add_warnings(
          "the model seems to have trained on many of these rows, so they were learned as a correction; to "
          "follow a shift, send only new rows, or train afresh");
      return CorrectEncoded();
    }
    ASSIGN_OR_RETURN(const Targets weighted, WithClassWeights(labelled_, job_.settings));
    // The groups stay centred on the first training's rows.
    const InputStatistics statistics{GroupShares(
        layout(),
        std::span(model_.statistics.means().data(), model_.statistics.means_size()).subspan(layout().dense))};
    ASSIGN_OR_RETURN(FittedEnsemble fitted,
                     FitEnsemble({layout(), statistics, set_.inputs, weighted, &model_.ensemble,
                                  &model_.encoder->stored()},
                                 normalized_, FineTuningHyperparameters(layout()), resources_));
    model_.ensemble = std::move(fitted.ensemble);
    model_.statistics.clear_contradicted();
    const ScoredDataset held_out =
        ScoreHeldOut(labelled_.targets, fitted.held_out, std::move(fitted.held_out_logits));
    RETURN_IF_ERROR(EvaluateAndSetThreshold(job_, &held_out, resources_.workers, trained_));
    RecordStatistics(set_, normalized_, fitted, held_out, model_, info_);
    return Finish(fitted.curve);
  }

 private:
  const InputLayout& layout() const { return model_.encoder->layout(); }

  // Of the new rows, by the model as it is. A transformer can take minutes over them.
  absl::StatusOr<Matrix> LogitsBefore() const {
    const std::vector<uint32_t> all = AllRows(normalized_.rows());
    Matrix logits(all.size(), model_.ensemble.outputs());
    const size_t tasks = std::min(all.size(), 1 + all.size() * WorkPerRow(model_) / 1'000'000'000);
    resources_.workers.ForEach(tasks, [&](size_t task) {
      if (resources_.monitor.cancelled()) return;
      const RowRange range = PartOf(all.size(), task, tasks);
      const std::span rows = std::span(all).subspan(range.begin, range.size());
      PlaceRows(model_.ensemble.Logits(set_.inputs, rows), rows, logits);
      resources_.monitor.Report(static_cast<double>(task) / static_cast<double>(tasks));
    });
    RETURN_IF_ERROR(resources_.monitor.Check());
    return logits;
  }

  absl::StatusOr<TrainedModel> CorrectEncoded() {
    ASSIGN_OR_RETURN(const Matrix logits, LogitsBefore());
    if (!AllFinite({logits.data(), logits.size()}))
      return Invalid("some rows' values are so large that their scores overflow");
    const ScoredDataset before = ScoreHeldOut(normalized_, AllRows(normalized_.rows()), logits);
    WarnOfShift(before);
    ASSIGN_OR_RETURN(model_.ensemble,
                     scorenet::Correct(model_, {layout(), {}, set_.inputs, normalized_}, logits, resources_));
    model_.statistics.set_contradicted(
        static_cast<float>(ShareContradicted(model_.statistics, before.scored())));
    // Corrections are a biased sample, so they give neither metrics nor a drift reference.
    RETURN_IF_ERROR(EvaluateAndSetThreshold(job_, nullptr, resources_.workers, trained_));
    if (trained_.validation && HasMemorised(*trained_.validation))
      info_.add_warnings(
          "the validation rows score far better than held-out rows did; if an earlier version trained on "
          "them, these measures are too good");
    return Finish({});
  }

  bool HasMemorised(const ScoredDataset& scores) const {
    return scores.rows.size() >= kFewRows && SeemsMemorised(MeasureSkill(scores.scored()), model_.statistics);
  }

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
                                .extends_knots = follows};
    ASSIGN_OR_RETURN(ExtendedEncoder extended, Extend(*model_.encoder, spool, options, resources_.workers));
    info_.mutable_warnings()->Assign(extended.warnings.begin(), extended.warnings.end());
    ASSIGN_OR_RETURN(const auto encoder,
                     Encoder::Create(std::move(extended.encoder), model_.encoder->subwords()));
    ASSIGN_OR_RETURN(set_, EncodeAll(*encoder, spool, resources_));
    for (const std::string& line : set_.warnings.Summary(spool.rows())) info_.add_warnings(line);
    RETURN_IF_ERROR(CheckMemory(FineTuningHyperparameters(encoder->layout()), set_, encoder->layout(),
                                labelled_.targets.outputs(), resources_));
    Grow(encoder, extended, model_);
    const std::string group = info_.training().group();
    RETURN_IF_ERROR(ArrangeRelatedRows(job_, model_, group, set_, labelled_.targets, info_));
    // Later updates look for the field again, even if these rows lack it.
    info_.mutable_training()->set_group(group);
    normalized_ = Normalized(labelled_.targets);
    resources_.monitor.Start("training");
    return absl::OkStatus();
  }

  // Fine-tune without weight decay, which would erode what the networks know. Early stopping regularises.
  Hyperparameters FineTuningHyperparameters(const InputLayout& inputs) const {
    Hyperparameters parameters = ChooseHyperparameters(job_.settings, inputs, labelled_.targets);
    parameters.penalties = {};
    parameters.starts = 1;
    parameters.architecture.hidden.assign(info_.training().hidden().begin(), info_.training().hidden().end());
    return parameters;
  }

  // Only a warning: rows chosen by class, or for being misclassified, look like a distribution shift too.
  void WarnOfShift(const ScoredDataset& before) {
    const Estimate skill = MeasureSkill(before.scored());
    if (normalized_.rows() < 5 * kFewRows || skill.error == 0 ||
        skill.value + 3 * skill.error > model_.statistics.skill() / 2)
      return;
    info_.add_warnings(
        "the model fits these rows poorly, and a correction keeps what the old rows taught; if they are a "
        "fair sample of a changed world, update with `mode` follow");
  }

  TrainedModel Finish(const std::vector<EpochLoss>& curve) {
    stored::Statistics& statistics = model_.statistics;
    statistics.set_rows(statistics.rows() + normalized_.rows());
    AddPrecisions(layout(), set_.inputs, normalized_, statistics);
    for (size_t row = 0; row < normalized_.rows(); ++row) {
      for (int k = 0; k < statistics.rates_size(); ++k) {
        // A non-zero rate marks the class as learned, so later corrections protect its weights.
        if (normalized_.HasOutput(row, k) && statistics.rates(k) == 0) statistics.set_rates(k, 1e-6F);
      }
    }
    AddQualityWarnings(model_, info_);
    RecordLearningCurve(curve, start_, *info_.mutable_training());
    return std::move(trained_);
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  TrainedModel trained_;
  Model& model_ = trained_.model;
  v1::VersionInfo& info_ = trained_.info;
  const TrainingJob& job_;
  LabelledRows labelled_;
  const Resources& resources_;
  Targets normalized_;
  EncodedTrainingSet set_;
};

// Whether the log loss is lower by over three standard errors and by over 2%.
bool IsClearlyBetter(const ScoredDataset& own, const ScoredDataset& rival) {
  const LossComparison losses = CompareLosses(own.scored(), rival.scored());
  return -losses.excess.value > std::max(3 * losses.excess.error, losses.rival_loss / 50);
}

}  // namespace

absl::StatusOr<TrainedModel> Update(const TrainedModel& parent, const TrainingJob& job,
                                    const LabelledRows& labelled, v1::UpdateMode mode,
                                    const Resources& resources) {
  if (mode == v1::FOLLOW) return Updater(parent, job, labelled, resources).Follow();
  ASSIGN_OR_RETURN(TrainedModel corrected, Updater(parent, job, labelled, resources).Correct());
  if (mode == v1::CORRECT || !corrected.validation || corrected.validation->rows.size() < kFewRows)
    return corrected;
  // If Follow fails, as with too few rows or one class, the correction stands.
  absl::StatusOr<TrainedModel> followed = Updater(parent, job, labelled, resources).Follow();
  RETURN_IF_ERROR(resources.monitor.Check());
  if (!followed.ok() || !IsClearlyBetter(*followed->validation, *corrected.validation)) return corrected;
  followed->info.add_notes(
      "the validation rows show a real shift, so the model follows the new rows, and no longer the old ones");
  return followed;
}

}  // namespace scorenet
