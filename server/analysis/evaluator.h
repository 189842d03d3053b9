#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/grouper.h"
#include "server/analysis/scored_rows.h"
#include "server/analysis/warning_tally.h"
#include "server/labels/label_reader.h"
#include "server/model/model.h"

namespace scorenet {

// A model's scores for labelled rows.
struct ScoredDataset {
  Targets targets;
  // [rows, classes]
  std::vector<float> probabilities;
  // 0, 1, 2 and so on.
  std::vector<uint32_t> rows;
  size_t unlabelled_rows = 0;
  WarningTally warnings;
  std::vector<std::string> label_notes;
  // By the `group_by` field.
  std::vector<RowGroup> groups;
  // As in ScoredRows.
  std::optional<Targets> given;

  ScoredRows scored() const { return {targets, probabilities, rows, given ? &*given : nullptr}; }
  // Without tables and curves.
  v1::Evaluation MeasureSome(const Model& model, std::span<const uint32_t> some) const;
  v1::Evaluation Evaluate(const Model& model) const;
};

// Assesses a model on a stream of labelled tables. It keeps their probabilities, not their rows.
class Evaluator {
 public:
  // The settings say where the labels are. The model and the workers must outlive this.
  Evaluator(const Model& model, const v1::Settings& settings, const std::string& group_by,
            ThreadPool& workers);

  // The most memory that scoring and measuring this many rows takes. The probabilities are held three times
  // while their list grows, and multi-label ones are also ranked all together.
  static size_t BytesFor(const Model& model, size_t rows) {
    return rows * (64 + model.classes.names.size() * (model.classes.multi_label ? 48 : 12));
  }

  absl::Status Add(const Table& table);
  absl::StatusOr<ScoredDataset> Finish();

 private:
  const Model& model_;
  LabelReader labels_;
  std::optional<Grouper> grouper_;
  ThreadPool& workers_;
  ScoredDataset dataset_;
};

}  // namespace scorenet
