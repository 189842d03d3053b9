#include "server/decisions/recorded_evaluator.h"

#include <absl/time/civil_time.h>

#include <ranges>

#include "server/analysis/comparison.h"
#include "server/analysis/ranking.h"
#include "server/decisions/codec.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

constexpr uint32_t kNoOutcome = UINT32_MAX;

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
  return Evaluator::BytesFor(model_, rows) + grouped_rows_.size() * (64 + model_.classes.names.size() / 4);
}

bool RecordedEvaluator::HasOurClasses(const v1::Decision& decision) const {
  const auto& outcome = decision.outcome().labels();
  return decision.multi_label() == model_.classes.multi_label &&
         std::ranges::equal(decision.classes(), model_.classes.names) &&
         (decision.multi_label() || outcome.size() == (decision.has_outcome() ? 1 : 0)) &&
         std::ranges::all_of(outcome,
                             [this](const std::string& label) { return positions_.contains(label); });
}

absl::Status RecordedEvaluator::Add(std::span<const StoredDecision> page) {
  std::vector<v1::Decision> with_rows;
  v1::Decision decision;
  for (const StoredDecision& stored : page) {
    RETURN_IF_ERROR(DecodeDecision(stored, decision));
    if (!HasOurClasses(decision)) {
      ++of_other_classes_;
    } else if (reads_rows()) {
      with_rows.push_back(std::move(decision));
    } else {
      AddDecision(decision);
    }
  }
  return ForEachTable(with_rows, [&](const Table& table, std::span<const size_t> positions) {
    return AddRows(table, with_rows, positions);
  });
}

void RecordedEvaluator::Count(uint32_t row, const auto& given, Cohort& cohort) const {
  row == kNoOutcome ? void(++cohort.without_outcome) : cohort.rows.push_back(row);
  cohort.given.resize(model_.classes.names.size());
  for (const uint32_t klass : given) ++cohort.given[klass];
}

void RecordedEvaluator::AddDecision(const v1::Decision& decision) {
  const uint32_t row = decision.has_outcome() ? dataset_.rows.size() : kNoOutcome;
  const absl::CivilMonth month(absl::CivilSecond() + decision.time().seconds());
  for (Cohort* cohort :
       {&all_, &by_version_[decision.verdict().version()], &by_month_[month - absl::CivilMonth()]})
    Count(row, decision.verdict().labels(), *cohort);
  if (grouper_) {
    grouped_rows_.push_back(row);
    AppendClasses(decision.verdict().labels(), grouped_given_);
  }
  if (row == kNoOutcome) return;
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

absl::Status RecordedEvaluator::AddRows(const Table& table, std::span<const v1::Decision> decisions,
                                        std::span<const size_t> positions) {
  std::vector<uint32_t> labelled;
  for (uint32_t row = 0; row < table.rows; ++row) {
    AddDecision(decisions[positions[row]]);
    if (decisions[positions[row]].has_outcome()) labelled.push_back(row);
  }
  if (grouper_) RETURN_IF_ERROR(grouper_->Add(table));
  if (against_ == nullptr || labelled.empty()) return absl::OkStatus();
  Scores scores;
  RETURN_IF_ERROR(Score(*against_, table.Select(labelled), &workers_, scores));
  rescored_.append_range(scores.probabilities);
  return absl::OkStatus();
}

// A selection rate needs no outcome. Among the rows that have one, hardly anyone was declined.
void RecordedEvaluator::SetShares(const Cohort& cohort, v1::Evaluation& evaluation) const {
  evaluation.set_unlabelled_rows(cohort.without_outcome);
  for (int k = 0; std::cmp_less(k, cohort.given.size()); ++k) {
    if (k == evaluation.classes_size()) evaluation.add_classes()->set_name(model_.classes.names[k]);
    evaluation.mutable_classes(k)->set_selection_rate(
        static_cast<double>(cohort.given[k]) /
        static_cast<double>(cohort.rows.size() + cohort.without_outcome));
  }
}

void RecordedEvaluator::MeasureCohort(std::string value, const Cohort& cohort,
                                      v1::GroupEvaluation& measured) const {
  measured.set_value(std::move(value));
  *measured.mutable_evaluation() = dataset_.MeasureSome(model_, cohort.rows);
  SetShares(cohort, *measured.mutable_evaluation());
}

absl::Status RecordedEvaluator::MeasureGroups(v1::Evaluation& evaluation) {
  ASSIGN_OR_RETURN(const std::vector<RowGroup> groups, grouper_->Finish());
  const auto classes = std::views::iota(size_t{0}, model_.classes.names.size());
  for (const RowGroup& group : groups) {
    Cohort cohort;
    for (const uint32_t row : group.rows) {
      const std::vector<uint32_t> given(std::from_range, classes | std::views::filter([&](size_t k) {
                                                           return grouped_given_.HasClass(row, k);
                                                         }));
      Count(grouped_rows_[row], given, cohort);
    }
    MeasureCohort(group.value, cohort, *evaluation.add_groups());
  }
  return absl::OkStatus();
}

absl::Status RecordedEvaluator::Finish(v1::EvaluateResponse& response) {
  const size_t all = all_.rows.size() + all_.without_outcome;
  if (all + of_other_classes_ == 0) return absl::FailedPreconditionError("there are no recorded decisions");
  if (of_other_classes_ > 0)
    dataset_.label_notes.push_back(
        fmt::format("the metrics leave out {} whose scores or outcome have other classes than {}",
                    Counted(of_other_classes_, "decision"), model_.classes.List()));
  SetShares(all_, *response.mutable_evaluation() = dataset_.Evaluate(model_));
  if (grouper_) RETURN_IF_ERROR(MeasureGroups(*response.mutable_evaluation()));
  v1::RecordedEvaluation& recorded = *response.mutable_recorded();
  recorded.set_share_without_outcome(
      Share(static_cast<double>(all_.without_outcome), static_cast<double>(all)));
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
