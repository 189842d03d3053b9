#include "server/service/predict.h"

#include "server/base/background.h"
#include "server/base/cancellation.h"
#include "server/messages/inference.h"
#include "server/messages/predictions.h"
#include "server/messages/rows.h"
#include "server/transformer/occlusion.h"

namespace scorenet::service {
namespace {

// Multiply-adds: 200 to 500 microseconds, or a few times what a hand-over to another thread and back costs.
constexpr size_t kInlineWork = 25'000'000;

// About a tenth of a second.
constexpr size_t kShortTransformerWork = 10'000'000'000;

size_t BytesIn(const Scores& scores) {
  return scores.probabilities.size() * sizeof(float) +
         scores.explanations.contributions.size() * sizeof(Contribution) +
         scores.notes.warnings.size() * sizeof(Warning);
}

size_t BytesIn(const Table& table) {
  size_t bytes = table.dense.size() * sizeof(float) + table.sparse.entries().size_bytes();
  for (const Column& column : table.columns) bytes += column.bytes.size() + column.size() * sizeof(double);
  return bytes;
}

// This thread's table and scores, whose storage the next prediction uses again unless it has grown large.
struct Scratch {
  explicit Scratch(Backend& backend) : memory(backend.budgets.memory) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (BytesIn(table) + BytesIn(scores) > 8 * limits::kMegabyte) storage = {};
  }

  static inline thread_local std::pair<Table, Scores> storage;
  Table& table = storage.first;
  Scores& scores = storage.second;
  Reservation memory;
};

ThreadPool* PoolFor(Backend& backend, const Version& version, size_t rows, bool explains) {
  if (version.model.encoder->subwords() != nullptr) {
    // The work is that of a usual text, and these may be far longer, so their number counts too.
    const size_t passes = rows * (explains ? kMaxOccludedSpans : 1);
    return passes <= kMaxOccludedSpans && passes * version.work_per_row <= kShortTransformerWork
               ? &backend.short_transformers
               : &backend.long_transformers;
  }
  return rows * (explains ? 5 : 1) * version.work_per_row <= kInlineWork ? nullptr : &backend.scorers;
}

Route RouteTo(Backend& backend, const std::string& reference, size_t rows, bool explains) {
  const absl::StatusOr<ModelRef> ref = ModelRef::Parse(reference);
  if (VersionHandle version = ref.ok() ? backend.registry.Find(*ref) : nullptr)
    return RouteOf(backend, std::move(version), rows, explains);
  return {nullptr, &backend.loaders, reference, rows, explains};
}

absl::Status ScoreAndCount(Backend& backend, const Version& version, bool explains, Scratch& scratch) {
  const Table& table = scratch.table;
  Scores& scores = scratch.scores;
  NotePrediction();
  if (table.rows == 0) return Invalid("there are no rows");
  if (table.rows * version.model.classes.names.size() * sizeof(float) > limits::kAnswerBytes)
    return AnswerTooLarge();
  const size_t max_rows = version.model.encoder->subwords() != nullptr
                              ? limits::kTransformerRows
                              : std::max<size_t>(1, limits::kScoringWork / version.work_per_row);
  if (table.rows > max_rows) return Exhausted("this model scores at most {} rows a message", max_rows);
  // The probabilities are held as scores, as a message and as its bytes. A cell or a word explained takes
  // about 150.
  const size_t table_bytes = BytesIn(table);
  const size_t bytes = table_bytes * (explains ? 20 : 1) +
                       table.rows * (64 + 3 * sizeof(float) * version.model.classes.names.size());
  if (bytes > limits::kMegabyte / 4) RETURN_IF_ERROR(scratch.memory.Resize(bytes, "scoring these rows"));
  ThreadPool* const pool = table.rows == 1 ? nullptr : PoolFor(backend, version, table.rows, explains);
  RETURN_IF_ERROR(Score(version.model, table, pool, scores, explains ? &version.explainer() : nullptr));
  backend.registry.drift().Count(version, scores);
  if (backend.metrics != nullptr) backend.metrics->CountRows(table.rows, scores.notes.warnings.size());
  return absl::OkStatus();
}

}  // namespace

absl::Status Reroute(Backend& backend, Route& route) {
  RETURN_IF_ERROR(ModelRef::Parse(route.reference).status());
  const CancellationScope scope([&] {
    return backend.registry.reaches_store()
               ? absl::OkStatus()
               : absl::UnavailableError("the version is not in memory, and the database does not answer");
  });
  RETURN_IF_ERROR(CancellationScope::Check());
  ASSIGN_OR_RETURN(VersionHandle version, backend.registry.Resolve(route.reference));
  route = RouteOf(backend, std::move(version), route.rows, route.explains);
  return absl::OkStatus();
}

absl::Status Predict(Backend& backend, const VersionHandle& version, const v1::PredictRequest& request,
                     v1::PredictResponse& response, uint64_t rows_before) {
  Scratch scratch(backend);
  RETURN_IF_ERROR(BorrowRows(request.rows(), rows_before, scratch.table));
  RETURN_IF_ERROR(ScoreAndCount(backend, *version, request.explain(), scratch));
  response.set_version(version->number());
  return WritePredictions(request, version->model, scratch.table, scratch.scores, response);
}

absl::Status Predict(Backend& backend, const VersionHandle& version,
                     const inference::ModelInferRequest& request, inference::ModelInferResponse& response) {
  Scratch scratch(backend);
  RETURN_IF_ERROR(ReadTensors(request, version->info.takes_vectors(), scratch.table));
  RETURN_IF_ERROR(ScoreAndCount(backend, *version, /*explains=*/false, scratch));
  response.set_model_name(version->info.model());
  response.set_model_version(std::to_string(version->number()));
  return WriteOutputs(request, version->model, scratch.table, scratch.scores, response);
}

Route RouteOf(Backend& backend, VersionHandle version, size_t rows, bool explains) {
  ThreadPool* const pool = PoolFor(backend, *version, rows, explains);
  return {std::move(version), pool};
}

Route RouteOf(Backend& backend, const v1::PredictRequest& request) {
  return RouteTo(backend, request.model(), CountRows(request.rows()), request.explain());
}

Route RouteOf(Backend& backend, const inference::ModelInferRequest& request) {
  const bool has_rows = !request.inputs().empty() && !request.inputs(0).shape().empty();
  return RouteTo(backend, ReferenceOf(request.model_name(), request.model_version()),
                 has_rows ? request.inputs(0).shape(0) : 0, /*explains=*/false);
}

std::string ReferenceOf(const std::string& name, const std::string& version) {
  return version.empty() ? name : name + "@" + version;
}

}  // namespace scorenet::service
