#pragma once

#include <map>

#include "scorenet/v1/scorenet.pb.h"
#include "server/analysis/evaluator.h"
#include "server/store/decision_log.h"

namespace scorenet {

// Measures the scores that were really given against their outcomes. It keeps their probabilities, not their
// rows.
class RecordedEvaluator {
 public:
  // `model` gives the classes. `against`, if not null, has the same, and scores the rows anew. They must
  // outlive this.
  RecordedEvaluator(const Model& model, const Model* against, const std::string& group_by,
                    ThreadPool& workers);

  // Whether Add needs the decisions' details.
  bool reads_rows() const { return against_ != nullptr || grouper_.has_value(); }
  // The most memory that finishing takes, with what has been added.
  size_t bytes() const;

  absl::Status Add(std::span<const StoredDecision> page);
  // Fills in all but the versions.
  absl::Status Finish(v1::EvaluateResponse& response);

 private:
  struct Cohort {
    // Those that have an outcome, as positions in `dataset_`.
    std::vector<uint32_t> rows;
    size_t without_outcome = 0;
    // How many of all its decisions were given each class.
    std::vector<size_t> given;
  };
  // A shadow's scores, and those that were given, on the decisions that it scored.
  struct Shadow {
    ScoredDataset own;
    ScoredDataset given;
  };

  ScoredDataset NewDataset() const;
  bool HasOurClasses(const v1::Decision& decision) const;
  void AddDecision(const v1::Decision& decision);
  void AddVerdict(const v1::Decision& decision, const v1::Verdict& verdict, ScoredDataset& dataset) const;
  void Count(uint32_t row, const auto& given, Cohort& cohort) const;
  absl::Status AddRows(const Table& table, std::span<const v1::Decision> decisions,
                       std::span<const size_t> positions);
  absl::Status MeasureGroups(v1::Evaluation& evaluation);
  void SetShares(const Cohort& cohort, v1::Evaluation& evaluation) const;
  void MeasureCohort(std::string value, const Cohort& cohort, v1::GroupEvaluation& measured) const;

  const Model& model_;
  const Model* against_;
  ThreadPool& workers_;
  std::optional<Grouper> grouper_;
  absl::flat_hash_map<std::string, uint32_t> positions_;
  ScoredDataset dataset_ = NewDataset();
  // [rows, classes]
  std::vector<float> rescored_;
  // For the grouper, of every decision: its position in `dataset_`, if any, and the classes that it was
  // given.
  std::vector<uint32_t> grouped_rows_;
  Targets grouped_given_ = NewDataset().targets;
  Cohort all_;
  std::map<uint32_t, Cohort> by_version_;
  // By months since 1970.
  std::map<int64_t, Cohort> by_month_;
  std::map<uint32_t, Shadow> shadows_;
  size_t of_other_classes_ = 0;
};

}  // namespace scorenet
