#include "server/model/model.h"

#include <algorithm>
#include <cmath>

#include "server/base/limits.h"
#include "server/kernels/denormals.h"
#include "server/model/explainer.h"
#include "server/network/loss.h"

namespace scorenet {
namespace {

absl::Status CheckFinite(const Table& table, size_t first_row, const Matrix& logits) {
  if (AllFinite({logits.data(), logits.rows() * logits.stride()})) return absl::OkStatus();
  size_t row = 0;
  while (row + 1 < logits.rows() && AllFinite(logits[row])) ++row;
  return Invalid("{}: its values are so large that the score overflows", table.Where(first_row + row));
}

// The range is one of `parts`, and has that share of the limits. Its notes and explanations go to `own`.
absl::Status ScoreRange(const Model& model, const Table& table, RowRange range, const Explainer* explainer,
                        size_t parts, float* probabilities, Scores& own) {
  thread_local struct {
    EncodedRows inputs;
    Pass pass;
    Matrix logits;
  } per_thread;
  auto& [inputs, pass, logits] = per_thread;
  const FlushDenormals flush;
  for (size_t begin = range.begin; begin < range.end; begin += kBlockRows) {
    RETURN_IF_ERROR(
        model.encoder->Encode(table, {begin, std::min(begin + kBlockRows, range.end)}, inputs, own.notes));
    if (own.notes.warnings.size() > limits::kWarnings / parts)
      return Exhausted("the rows have over {} warnings; send fewer at a time", limits::kWarnings);
    model.ensemble->Logits(inputs, pass, logits);
    RETURN_IF_ERROR(CheckFinite(table, begin, logits));
    if (explainer != nullptr) {
      const Explainer::Cells cells{table, begin};
      explainer->Explain(inputs, logits, &cells, own.explanations);
      if (own.explanations.contributions.size() > limits::kContributions / parts) {
        return Exhausted("the explanations have over {} contributions; send fewer rows at a time",
                         limits::kContributions);
      }
    }
    ToClassProbabilities(model.classes.task(), logits, probabilities + begin * model.classes.names.size());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Score(const Model& model, const Table& table, Workers* workers, Scores& scores,
                   const Explainer* explainer) {
  scores.probabilities.resize(table.rows * model.classes.names.size());
  scores.notes.warnings.clear();
  scores.notes.bins.clear();
  scores.explanations.Clear();
  const size_t parts =
      workers == nullptr || workers->size() == 1 ? 1 : std::min(4 * workers->size(), table.rows / kBlockRows);
  if (parts <= 1)
    return ScoreRange(model, table, {0, table.rows}, explainer, 1, scores.probabilities.data(), scores);

  std::vector<absl::Status> statuses(parts);
  std::vector<Scores> own(parts, Scores{.notes = {.wants_warnings = scores.notes.wants_warnings}});
  workers->ForEach(parts, [&](size_t i) {
    statuses[i] = ScoreRange(model, table, PartOf(table.rows, i, parts), explainer, parts,
                             scores.probabilities.data(), own[i]);
  });
  for (size_t i = 0; i < parts; ++i) {
    RETURN_IF_ERROR(statuses[i]);
    scores.notes.Append(std::move(own[i].notes));
    scores.explanations.Append(own[i].explanations);
  }
  return absl::OkStatus();
}

void ToClassProbabilities(Task task, Matrix& logits, float* probabilities) {
  if (task == Task::kBinary) return LogisticPairs(logits, probabilities);
  ToProbabilities(task, logits);
  for (size_t row = 0; row < logits.rows(); ++row)
    std::ranges::copy(logits[row], probabilities + row * logits.cols());
}

}  // namespace scorenet
