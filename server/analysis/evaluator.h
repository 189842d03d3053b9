#pragma once

#include <map>
#include <string>
#include <vector>

#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/scored_rows.h"
#include "server/analysis/warning_tally.h"
#include "server/labels/label_reader.h"
#include "server/model/model.h"

namespace scorenet {

// A model's scores for labelled rows.
struct ScoredDataset {
  struct Group {
    std::string value;
    std::vector<uint32_t> rows;
  };

  Targets targets;
  // [rows, classes]
  std::vector<float> probabilities;
  // 0, 1, 2 and so on.
  std::vector<uint32_t> rows;
  size_t unlabelled_rows = 0;
  WarningTally warnings;
  std::vector<std::string> label_notes;
  // The rows for each value of the `group_by` field, by its normalised key.
  std::map<std::string, Group> groups;

  ScoredRows scored() const { return {targets, probabilities, rows}; }
  v1::Evaluation Evaluate(const Model& model) const;
};

// Assesses a model on a stream of labelled tables. It keeps their probabilities, not their rows.
class Evaluator {
 public:
  // The settings say where the labels are. The model and the workers must outlive this.
  Evaluator(const Model& model, const v1::Settings& settings, std::string group_by, ThreadPool& workers);

  // The most memory that scoring and measuring this many rows takes. The probabilities are held three times
  // while their list grows, and multi-label ones are also ranked all together.
  static size_t BytesFor(const Model& model, size_t rows) {
    return rows * (64 + model.classes.names.size() * (model.classes.multi_label ? 48 : 12));
  }

  absl::Status Add(const Table& table);
  absl::StatusOr<ScoredDataset> Finish();

 private:
  absl::Status AddToGroups(const Table& table);

  const Model& model_;
  LabelReader labels_;
  std::string group_by_;
  stored::Reading reading_;
  ThreadPool& workers_;
  ScoredDataset dataset_;
};

}  // namespace scorenet
