#include "server/rpc/scoring.h"

#include "absl/cleanup/cleanup.h"
#include "server/base/limits.h"

namespace scorenet {
namespace {

// Multiply-adds: about 100 microseconds, or a few times what a hand-over to another thread costs.
constexpr size_t kSlightWork = 5'000'000;

size_t WorkPerRow(const Model& model) {
  // Parsing a cell and reading its weights takes about as long as this many multiply-adds.
  constexpr size_t kCellWork = 3'000;
  size_t work =
      kCellWork * (1 + model.encoder->stored().fields_size() + (model.ensemble->wide.empty() ? 0 : 100));
  const Network& member = model.ensemble->members.front();
  work += member.linear.dense.size();
  for (const Layer& layer : member.layers) work += layer.dense.size() * model.ensemble->members.size();
  return work;
}

size_t BytesIn(const Table& table, const Scores& scores) {
  size_t bytes = (table.dense.size() + scores.probabilities.size()) * sizeof(float) +
                 table.sparse.entries().size_bytes() +
                 scores.explanations.contributions.size() * sizeof(Contribution) +
                 scores.notes.warnings.size() * sizeof(Warning);
  for (const Column& column : table.columns) bytes += column.text.size() + column.size() * sizeof(double);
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
  return IsSlight(rows, explains) ? nullptr : &backend_.scorers;
}

absl::Status Scoring::Choose(const std::string& reference) {
  if (std::exchange(is_prepared_, false)) return absl::OkStatus();
  ASSIGN_OR_RETURN(version_, backend_.registry.Resolve(reference));
  return absl::OkStatus();
}

bool Scoring::IsSlight(size_t rows, bool explains) const {
  return rows * (explains ? 5 : 1) * WorkPerRow(version_->model) <= kSlightWork;
}

absl::Status Scoring::Run(const Reader& read, const Writer& write, bool explains) {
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
  if (table.rows > 1 && table.rows * WorkPerRow(model) > limits::kScoringWork) {
    return Exhausted("this model scores at most {} rows a message", limits::kScoringWork / WorkPerRow(model));
  }
  Workers* const workers = table.rows == 1 || IsSlight(table.rows, explains) ? nullptr : &backend_.scorers;
  RETURN_IF_ERROR(Score(model, table, workers, scores, explains ? &version_->explainer() : nullptr));
  backend_.registry.traffic().Count(*version_, scores);
  if (backend_.metrics != nullptr) backend_.metrics->CountRows(table.rows, scores.notes.warnings.size());
  return write(table, scores);
}

}  // namespace scorenet
