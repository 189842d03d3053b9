#include "server/analysis/evaluator.h"

#include "server/analysis/measures.h"
#include "server/base/limits.h"
#include "server/table/cell.h"

namespace scorenet {

Evaluator::Evaluator(const Model& model, const v1::Settings& settings, std::string group_by, Workers& workers)
    : model_(model), labels_(settings, model.classes), group_by_(std::move(group_by)), workers_(workers) {}

absl::Status Evaluator::Add(const Table& table) {
  if (table.rows == 0) return absl::OkStatus();
  if ((assessment_.rows.size() + table.rows) * model_.classes.names.size() >
      limits::kEvaluatedProbabilities) {
    return Exhausted("an evaluation takes at most {} probabilities (rows times classes); send a sample",
                     limits::kEvaluatedProbabilities);
  }
  ASSIGN_OR_RETURN(const std::vector<uint32_t> kept, labels_.Read(table));
  const std::optional<Table> selection =
      kept.size() < table.rows ? std::optional(table.Select(kept)) : std::nullopt;
  const Table& labelled = selection ? *selection : table;
  Scores scores;
  RETURN_IF_ERROR(Score(model_, labelled, &workers_, scores));
  assessment_.warnings.Add(scores.notes.warnings);
  if (!group_by_.empty()) RETURN_IF_ERROR(AddToGroups(labelled));
  assessment_.probabilities.insert(assessment_.probabilities.end(), scores.probabilities.begin(),
                                   scores.probabilities.end());
  for (size_t i = 0; i < labelled.rows; ++i) assessment_.rows.push_back(assessment_.rows.size());
  return absl::OkStatus();
}

absl::Status Evaluator::AddToGroups(const Table& table) {
  if (table.has_vectors()) return Invalid("only records can be measured by group");
  ASSIGN_OR_RETURN(const Column* column, table.Require(group_by_));
  const size_t max_groups = std::min(limits::kGroups, 100 * limits::kGroups / model_.classes.names.size());
  std::string storage;
  for (size_t row = 0; row < table.rows; ++row) {
    const Cell cell = IsMissing((*column)[row]) ? Cell{} : (*column)[row];
    if (cell.text.size() > limits::kLabelBytes)
      return table.CellError(row, *column, "too long to name a group");
    Assessment::Group& group = assessment_.groups[std::string(LevelKey(cell, table.format, storage))];
    if (group.rows.empty()) group.value = Spelling(cell, storage);
    group.rows.push_back(assessment_.rows.size() + row);
    if (assessment_.groups.size() > max_groups)
      return Invalid("field {} has more than {} values, too many to group by", Quoted(group_by_), max_groups);
  }
  return absl::OkStatus();
}

absl::StatusOr<Assessment> Evaluator::Finish() {
  ASSIGN_OR_RETURN(Labelled labelled, labels_.Finish());
  assessment_.targets = std::move(labelled.targets);
  assessment_.unlabelled_rows = labels_.unlabelled_rows();
  return std::move(assessment_);
}

v1::Evaluation Assessment::Evaluate(const Model& model) const {
  v1::Evaluation evaluation = Measure(scored(), model.classes, model.decision, Detail::kWithTables);
  evaluation.set_unlabelled_rows(unlabelled_rows);
  for (const std::string& line : warnings.Summary(rows.size())) evaluation.add_warnings(line);
  for (const auto& [key, group] : groups) {
    v1::GroupEvaluation& measured = *evaluation.add_groups();
    measured.set_value(group.value);
    *measured.mutable_evaluation() =
        Measure({targets, probabilities, group.rows}, model.classes, model.decision, Detail::kMeasuresOnly);
  }
  return evaluation;
}

}  // namespace scorenet
