#include "server/analysis/evaluator.h"

#include "server/analysis/measures.h"
#include "server/base/limits.h"

namespace scorenet {

Evaluator::Evaluator(const Model& model, const v1::Settings& settings, const std::string& group_by,
                     ThreadPool& workers)
    : model_(model), labels_(settings, model.classes), workers_(workers) {
  if (!group_by.empty()) grouper_.emplace(model, group_by);
}

absl::Status Evaluator::Add(const Table& table) {
  if (table.rows == 0) return absl::OkStatus();
  if ((dataset_.rows.size() + table.rows) * model_.classes.names.size() > limits::kEvaluatedProbabilities) {
    return Exhausted("an evaluation takes at most {} probabilities (rows times classes); send a sample",
                     limits::kEvaluatedProbabilities);
  }
  ASSIGN_OR_RETURN(const std::vector<uint32_t> kept, labels_.Read(table));
  const std::optional<Table> selection =
      kept.size() < table.rows ? std::optional(table.Select(kept)) : std::nullopt;
  const Table& labelled = selection ? *selection : table;
  Scores scores;
  RETURN_IF_ERROR(Score(model_, labelled, &workers_, scores));
  dataset_.warnings.Add(scores.notes.warnings);
  if (grouper_) RETURN_IF_ERROR(grouper_->Add(labelled));
  dataset_.probabilities.insert(dataset_.probabilities.end(), scores.probabilities.begin(),
                                scores.probabilities.end());
  for (size_t i = 0; i < labelled.rows; ++i) dataset_.rows.push_back(dataset_.rows.size());
  return absl::OkStatus();
}

absl::StatusOr<ScoredDataset> Evaluator::Finish() {
  ASSIGN_OR_RETURN(LabelledRows labelled, labels_.Finish());
  dataset_.targets = std::move(labelled.targets);
  dataset_.unlabelled_rows = labelled.unlabelled_rows;
  dataset_.label_notes = std::move(labelled.notes);
  if (grouper_) {
    ASSIGN_OR_RETURN(dataset_.groups, grouper_->Finish());
  }
  return std::move(dataset_);
}

v1::Evaluation ScoredDataset::MeasureSome(const Model& model, std::span<const uint32_t> some) const {
  ScoredRows chosen = scored();
  chosen.rows = some;
  return some.empty() ? v1::Evaluation()
                      : Measure(chosen, model.classes, model.decision, Detail::kMeasuresOnly);
}

v1::Evaluation ScoredDataset::Evaluate(const Model& model) const {
  v1::Evaluation evaluation =
      rows.empty() ? v1::Evaluation() : Measure(scored(), model.classes, model.decision, Detail::kWithTables);
  evaluation.set_unlabelled_rows(unlabelled_rows);
  for (const std::string& line : warnings.Summary(rows.size())) evaluation.add_warnings(line);
  for (const std::string& note : label_notes) evaluation.add_warnings(note);
  for (const RowGroup& group : groups) {
    v1::GroupEvaluation& measured = *evaluation.add_groups();
    measured.set_value(group.value);
    *measured.mutable_evaluation() = MeasureSome(model, group.rows);
  }
  return evaluation;
}

}  // namespace scorenet
