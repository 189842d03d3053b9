#include "server/model/model.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "server/base/cancellation.h"
#include "server/base/limits.h"
#include "server/kernels/denormals.h"
#include "server/model/explainer.h"
#include "server/network/loss.h"
#include "server/network/pass.h"

namespace scorenet {
namespace {

absl::Status CheckFinite(const Table& table, size_t first_row, const Matrix& logits) {
  if (AllFinite({logits.data(), logits.rows() * logits.stride()})) return absl::OkStatus();
  size_t row = 0;
  while (row + 1 < logits.rows() && AllFinite(logits[row])) ++row;
  return Invalid("{}: its values are so large that the score overflows", table.Where(first_row + row));
}

// Over all the ranges of a table.
struct Totals {
  std::atomic<size_t> warnings = 0;
  std::atomic<size_t> contributions = 0;
  // Only the caller's thread has a CancellationScope, and so tells the others.
  std::atomic<bool> is_cancelled = false;
};

// Adds a list's growth from `before` to `now` items to `total`, and returns whether that passes `limit`.
bool Exceeds(size_t limit, size_t before, size_t now, std::atomic<size_t>& total) {
  return now > before && (total += now - before) > limit;
}

// The rows that are scored together.
size_t BlockRows(const Encoder& encoder) {
  if (encoder.subwords() != nullptr) return 16;
  // Short dense rows score so fast that the overhead of a block matters, so they get larger blocks.
  const InputLayout& layout = encoder.layout();
  return layout.sparse + layout.wide == 0 && layout.dense <= 128 ? 2 * kBlockRows : kBlockRows;
}

// The range's notes and explanations go to `own`.
absl::Status ScoreRange(const Model& model, const Table& table, std::span<const FieldCells> columns,
                        RowRange range, const Explainer* explainer, Totals& totals, float* probabilities,
                        Scores& own) {
  thread_local struct {
    EncodedRows inputs;
    Matrix logits;
  } per_thread;
  auto& [inputs, logits] = per_thread;
  const FlushDenormals flush;
  const size_t block_rows = BlockRows(*model.encoder);
  for (size_t begin = range.begin; begin < range.end; begin += block_rows) {
    // Only a transformer is slow enough for this to matter.
    if (model.encoder->subwords() != nullptr && !CancellationScope::Check().ok()) totals.is_cancelled = true;
    if (totals.is_cancelled) return absl::UnavailableError("the scoring was cut short");
    const size_t warnings = own.notes.warnings.size();
    RETURN_IF_ERROR(model.encoder->Encode(table, columns, {begin, std::min(begin + block_rows, range.end)},
                                          inputs, own.notes));
    if (Exceeds(limits::kWarnings, warnings, own.notes.warnings.size(), totals.warnings))
      return Exhausted("the rows have over {} warnings; send fewer at a time", limits::kWarnings);
    model.ensemble.Logits(inputs, logits);
    RETURN_IF_ERROR(CheckFinite(table, begin, logits));
    if (explainer != nullptr) {
      const size_t contributions = own.explanations.contributions.size();
      explainer->Explain(inputs, logits, own.explanations, columns, begin);
      if (Exceeds(limits::kContributions, contributions, own.explanations.contributions.size(),
                  totals.contributions)) {
        return Exhausted("the explanations have over {} contributions; send fewer rows at a time",
                         limits::kContributions);
      }
    }
    ToClassProbabilities(model.classes.task(), logits, probabilities + begin * model.classes.names.size());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Score(const Model& model, const Table& table, ThreadPool* workers, Scores& scores,
                   const Explainer* explainer) {
  scores.probabilities.resize(table.rows * model.classes.names.size());
  scores.notes.warnings.clear();
  scores.notes.bins.clear();
  scores.explanations.Clear();
  RETURN_IF_ERROR(model.encoder->Bind(table, scores.columns));
  const size_t parts = workers == nullptr || workers->size() == 1
                           ? 1
                           : std::min(4 * workers->size(),
                                      table.rows / (model.encoder->subwords() != nullptr ? 4 : kBlockRows));
  Totals totals;
  if (parts <= 1)
    return ScoreRange(model, table, scores.columns, {0, table.rows}, explainer, totals,
                      scores.probabilities.data(), scores);

  std::vector<absl::Status> statuses(parts);
  std::vector<Scores> own(parts);
  workers->ForEach(parts, [&](size_t i) {
    statuses[i] = ScoreRange(model, table, scores.columns, PartOf(table.rows, i, parts), explainer, totals,
                             scores.probabilities.data(), own[i]);
  });
  for (size_t i = 0; i < parts; ++i) {
    RETURN_IF_ERROR(statuses[i]);
    scores.notes.Append(std::move(own[i].notes));
    scores.explanations.Append(own[i].explanations);
  }
  return absl::OkStatus();
}

size_t WorkPerRow(const Model& model) {
  // Parsing a cell and reading its weights takes about as long as this many multiply-adds.
  constexpr size_t kCellWork = 3'000;
  size_t work = kCellWork * (1 + model.encoder->stored().fields_size());
  for (const PartHandle& part : model.ensemble.parts) work += part->WorkPerRow();
  return work;
}

size_t BytesOf(const Model& model) {
  const stored::Encoder& encoder = model.encoder->stored();
  size_t bytes = encoder.SpaceUsedLong() + model.statistics.SpaceUsedLong() +
                 model.statistics.precisions_size() * sizeof(uint32_t);
  const auto add_table = [&](size_t keys) { bytes += 16 * std::bit_ceil(2 * keys + 2); };
  for (const stored::Field& field : encoder.fields()) add_table(field.terms().keys_size());
  for (const int keys : {encoder.vectors().sparse().keys_size(), encoder.vectors().wide().keys_size(),
                         encoder.word_vectors().keys_size()})
    add_table(keys);
  for (const PartHandle& part : model.ensemble.parts) bytes += part->Bytes();
  return bytes;
}

void ToClassProbabilities(Task task, Matrix& logits, float* probabilities) {
  if (task == Task::kBinary) return LogisticPairs(logits, probabilities);
  ToProbabilities(task, logits);
  for (size_t row = 0; row < logits.rows(); ++row)
    std::ranges::copy(logits[row], probabilities + row * logits.cols());
}

}  // namespace scorenet
