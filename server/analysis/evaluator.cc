#include "server/analysis/evaluator.h"

#include "server/analysis/measures.h"
#include "server/base/limits.h"
#include "server/encoding/reading.h"

namespace scorenet {

Evaluator::Evaluator(const Model& model, const v1::Settings& settings, std::string group_by,
                     ThreadPool& workers)
    : model_(model), labels_(settings, model.classes), group_by_(std::move(group_by)), workers_(workers) {
  // A field that the model uses is read as the model reads it. In any other, NA may well be a value.
  reading_.set_matching(stored::Reading::ANY_CASE);
  reading_.add_kept_marks("na");
  for (const stored::Field& field : model.encoder->stored().fields()) {
    if (Fold(field.name()) == Fold(group_by_)) reading_ = field.reading();
  }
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
  if (!group_by_.empty()) RETURN_IF_ERROR(AddToGroups(labelled));
  dataset_.probabilities.insert(dataset_.probabilities.end(), scores.probabilities.begin(),
                                scores.probabilities.end());
  for (size_t i = 0; i < labelled.rows; ++i) dataset_.rows.push_back(dataset_.rows.size());
  return absl::OkStatus();
}

absl::Status Evaluator::AddToGroups(const Table& table) {
  if (table.has_vectors()) return Invalid("only records can be measured by group");
  const FieldBinder binder({group_by_});
  std::vector<FieldCells> columns;
  RETURN_IF_ERROR(binder.Bind(table, columns));
  const size_t max_groups = std::min(limits::kGroups, 100 * limits::kGroups / model_.classes.names.size());
  std::string storage;
  for (size_t row = 0; row < table.rows; ++row) {
    const Cell sent = columns[0][row];
    if (sent.is_absent() && !reading_.optional()) return AbsentField(table, row, group_by_);
    const Cell cell = IsMissing(sent, reading_) ? Cell{} : sent;
    if (cell.Payload().size() > limits::kLabelBytes)
      return table.CellError(row, group_by_, Invalid("too long to name a group"));
    ScoredDataset::Group& group = dataset_.groups[std::string(LevelKey(cell, MatchingOf(reading_), storage))];
    if (group.rows.empty()) group.value = Spelling(cell, storage);
    group.rows.push_back(dataset_.rows.size() + row);
    if (dataset_.groups.size() > max_groups)
      return Invalid("field {} has more than {} values, too many to group by", Quoted(group_by_), max_groups);
  }
  return absl::OkStatus();
}

absl::StatusOr<ScoredDataset> Evaluator::Finish() {
  ASSIGN_OR_RETURN(LabelledRows labelled, labels_.Finish());
  dataset_.targets = std::move(labelled.targets);
  dataset_.unlabelled_rows = labelled.unlabelled_rows;
  dataset_.label_notes = std::move(labelled.notes);
  return std::move(dataset_);
}

v1::Evaluation ScoredDataset::Evaluate(const Model& model) const {
  v1::Evaluation evaluation = Measure(scored(), model.classes, model.decision, Detail::kWithTables);
  evaluation.set_unlabelled_rows(unlabelled_rows);
  for (const std::string& line : warnings.Summary(rows.size())) evaluation.add_warnings(line);
  for (const std::string& note : label_notes) evaluation.add_warnings(note);
  for (const auto& [key, group] : groups) {
    v1::GroupEvaluation& measured = *evaluation.add_groups();
    measured.set_value(group.value);
    *measured.mutable_evaluation() =
        Measure({targets, probabilities, group.rows}, model.classes, model.decision, Detail::kMeasuresOnly);
  }
  return evaluation;
}

}  // namespace scorenet
