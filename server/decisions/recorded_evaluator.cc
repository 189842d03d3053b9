#include "server/decisions/recorded_evaluator.h"

#include <absl/time/civil_time.h>

#include <ranges>

#include "server/analysis/comparison.h"
#include "server/analysis/ranking.h"
#include "server/decisions/codec.h"

namespace scorenet {
namespace {

void AppendClasses(const auto& positions, Targets& targets) {
  if (targets.task == Task::kMultilabel) {
    targets.flags.resize(targets.flags.size() + targets.classes);
    for (const uint32_t position : positions)
      targets.flags[targets.flags.size() - targets.classes + position] = true;
  } else {
    targets.labels.push_back(*positions.begin());
  }
}

}  // namespace

RecordedEvaluator::RecordedEvaluator(const Model& model, const Model* against, const std::string& group_by,
                                     ThreadPool& workers)
    : model_(model), against_(against), workers_(workers) {
  if (!group_by.empty()) grouper_.emplace(model, group_by);
  for (uint32_t k = 0; k < model.classes.names.size(); ++k) positions_[model.classes.names[k]] = k;
}

ScoredDataset RecordedEvaluator::NewDataset() const {
  const Targets none{.task = model_.classes.task(), .classes = model_.classes.names.size()};
  return {.targets = none, .given = none};
}

size_t RecordedEvaluator::bytes() const {
  size_t rows = dataset_.rows.size() * (reads_rows() ? 2 : 1);
  for (const auto& [version, shadow] : shadows_) rows += shadow.own.rows.size();
  return Evaluator::BytesFor(model_, rows);
}

std::array<RecordedEvaluator::Cohort*, 2> RecordedEvaluator::CohortsOf(const StoredDecision& stored) {
  const absl::CivilMonth month(absl::CivilSecond() + stored.time / 1'000'000);
  return {&by_version_[stored.version], &by_month_[month - absl::CivilMonth()]};
}

bool RecordedEvaluator::HasOurClasses(const v1::Decision& decision) const {
  const auto& outcome = decision.outcome().labels();
  return decision.multi_label() == model_.classes.multi_label &&
         std::ranges::equal(decision.classes(), model_.classes.names) &&
         (decision.multi_label() || outcome.size() == 1) &&
         std::ranges::all_of(outcome,
                             [this](const std::string& label) { return positions_.contains(label); });
}

absl::Status RecordedEvaluator::Add(std::span<const StoredDecision> page) {
  std::vector<const StoredDecision*> labelled;
  std::vector<v1::Decision> decisions;
  v1::Decision decision;
  for (const StoredDecision& stored : page) {
    if (stored.outcome.empty()) {
      ++dataset_.unlabelled_rows;
      for (Cohort* cohort : CohortsOf(stored)) ++cohort->without_outcome;
      continue;
    }
    RETURN_IF_ERROR(DecodeDecision(stored, decision));
    if (!HasOurClasses(decision)) {
      ++of_other_classes_;
    } else if (!reads_rows()) {
      AddLabelled(stored, decision);
    } else {
      labelled.push_back(&stored);
      decisions.push_back(std::move(decision));
    }
  }
  return ForEachTable(decisions, [&](const Table& table, std::span<const size_t> positions) {
    for (const size_t position : positions) AddLabelled(*labelled[position], decisions[position]);
    return AddRows(table);
  });
}

void RecordedEvaluator::AddLabelled(const StoredDecision& stored, const v1::Decision& decision) {
  for (Cohort* cohort : CohortsOf(stored)) cohort->rows.push_back(dataset_.rows.size());
  AddVerdict(decision, decision.verdict(), dataset_);
  if (!decision.has_shadow()) return;
  const uint32_t version = decision.shadow().version();
  if (!shadows_.contains(version)) shadows_[version] = {NewDataset(), NewDataset()};
  AddVerdict(decision, decision.shadow(), shadows_[version].own);
  AddVerdict(decision, decision.verdict(), shadows_[version].given);
}

void RecordedEvaluator::AddVerdict(const v1::Decision& decision, const v1::Verdict& verdict,
                                   ScoredDataset& dataset) const {
  dataset.rows.push_back(dataset.rows.size());
  dataset.probabilities.append_range(verdict.probabilities());
  dataset.targets.weights.push_back(1);
  AppendClasses(decision.outcome().labels() |
                    std::views::transform([this](const std::string& label) { return positions_.at(label); }),
                dataset.targets);
  AppendClasses(verdict.labels(), *dataset.given);
}

absl::Status RecordedEvaluator::AddRows(const Table& table) {
  if (grouper_) RETURN_IF_ERROR(grouper_->Add(table));
  if (against_ == nullptr) return absl::OkStatus();
  Scores scores;
  RETURN_IF_ERROR(Score(*against_, table, &workers_, scores));
  rescored_.append_range(scores.probabilities);
  return absl::OkStatus();
}

void RecordedEvaluator::MeasureCohort(std::string value, const Cohort& cohort,
                                      v1::GroupEvaluation& measured) const {
  measured.set_value(std::move(value));
  *measured.mutable_evaluation() = dataset_.MeasureSome(model_, cohort.rows);
  measured.mutable_evaluation()->set_unlabelled_rows(cohort.without_outcome);
}

absl::Status RecordedEvaluator::Finish(v1::EvaluateResponse& response) {
  const size_t all = dataset_.rows.size() + dataset_.unlabelled_rows + of_other_classes_;
  if (all == 0) return absl::FailedPreconditionError("there are no recorded decisions");
  if (grouper_) {
    ASSIGN_OR_RETURN(dataset_.groups, grouper_->Finish());
  }
  if (of_other_classes_ > 0)
    dataset_.label_notes.push_back(fmt::format(
        "{} decisions were made in other classes, and are left out; name their version to measure them",
        of_other_classes_));
  *response.mutable_evaluation() = dataset_.Evaluate(model_);
  v1::RecordedEvaluation& recorded = *response.mutable_recorded();
  recorded.set_share_without_outcome(
      Share(static_cast<double>(dataset_.unlabelled_rows), static_cast<double>(all)));
  for (const auto& [version, cohort] : by_version_)
    MeasureCohort(std::to_string(version), cohort, *recorded.add_by_version());
  for (const auto& [month, cohort] : by_month_)
    MeasureCohort(absl::FormatCivilTime(absl::CivilMonth() + month), cohort, *recorded.add_by_month());
  for (const auto& [version, shadow] : shadows_) {
    v1::ShadowEvaluation& measured = *recorded.add_shadows();
    measured.set_version(version);
    *measured.mutable_evaluation() = shadow.own.MeasureSome(model_, shadow.own.rows);
    *measured.mutable_comparison() = Compare(shadow.own.scored(), {}, shadow.given.scored(), {});
  }
  if (against_ == nullptr || dataset_.rows.empty()) return absl::OkStatus();
  const ScoredDataset rival{
      .targets = dataset_.targets, .probabilities = std::move(rescored_), .rows = dataset_.rows};
  *response.mutable_against()->mutable_evaluation() = rival.Evaluate(*against_);
  *response.mutable_comparison() = Compare(dataset_.scored(), {}, rival.scored(), against_->decision);
  return absl::OkStatus();
}

}  // namespace scorenet
