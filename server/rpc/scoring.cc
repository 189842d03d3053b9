#include "server/rpc/scoring.h"

#include "absl/cleanup/cleanup.h"
#include "server/base/limits.h"

namespace scorenet {
namespace {

// Multiply-adds: 200 to 500 microseconds, or a few times what a hand-over to another thread and back costs.
constexpr size_t kSlightWork = 25'000'000;

size_t BytesIn(const Table& table, const Scores& scores) {
  size_t bytes = (table.dense.size() + scores.probabilities.size()) * sizeof(float) +
                 table.sparse.entries().size_bytes() +
                 scores.explanations.contributions.size() * sizeof(Contribution) +
                 scores.notes.warnings.size() * sizeof(Warning);
  for (const Column& column : table.columns) bytes += column.bytes.size() + column.size() * sizeof(double);
  return bytes;
}

}  // namespace

absl::Status AnswerTooLarge() {
  return Exhausted("the answer would be over {} MB; send fewer rows at a time",
                   limits::kAnswerBytes / limits::kMegabyte);
}

Workers* Scoring::Prepare(const std::string& reference, size_t rows, bool explains) {
  const absl::StatusOr<ModelRef> ref = ModelRef::Parse(reference);
  if (!ref.ok()) return nullptr;
  version_ = backend_.registry.Find(*ref);
  is_prepared_ = version_ != nullptr;
  if (!is_prepared_) return &backend_.loaders;
  return PoolFor(rows, explains);
}

absl::Status Scoring::Choose(const std::string& reference) {
  if (std::exchange(is_prepared_, false)) return absl::OkStatus();
  ASSIGN_OR_RETURN(version_, backend_.registry.Resolve(reference));
  return absl::OkStatus();
}

Workers* Scoring::PoolFor(size_t rows, bool explains) const {
  return rows * (explains ? 5 : 1) * version_->work_per_row <= kSlightWork ? nullptr : &backend_.scorers;
}

absl::Status Scoring::Run(const Reader& read, const Writer& write, bool explains) const {
  thread_local struct {
    Table table;
    Scores scores;
  } per_thread;
  Table& table = per_thread.table;
  Scores& scores = per_thread.scores;
  const absl::Cleanup shrink = [&] {
    if (BytesIn(table, scores) > 8 * limits::kMegabyte) per_thread = {};
  };
  RETURN_IF_ERROR(read(table));
  if (table.rows == 0) return Invalid("there are no rows");
  const Model& model = version_->model;
  if (table.rows * model.classes.names.size() * sizeof(float) > limits::kAnswerBytes) return AnswerTooLarge();
  if (table.rows > 1 && table.rows * version_->work_per_row > limits::kScoringWork) {
    return Exhausted("this model scores at most {} rows a message",
                     limits::kScoringWork / version_->work_per_row);
  }
  Workers* const workers = table.rows == 1 ? nullptr : PoolFor(table.rows, explains);
  RETURN_IF_ERROR(Score(model, table, workers, scores, explains ? &version_->explainer() : nullptr));
  backend_.registry.traffic().Count(*version_, scores);
  if (backend_.metrics != nullptr) backend_.metrics->CountRows(table.rows, scores.notes.warnings.size());
  return write(table, scores);
}

}  // namespace scorenet
