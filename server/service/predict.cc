#include "server/service/predict.h"

#include "server/base/background.h"
#include "server/decisions/codec.h"
#include "server/decisions/ids.h"
#include "server/decisions/split.h"
#include "server/messages/inference.h"
#include "server/messages/predictions.h"
#include "server/messages/rows.h"

namespace scorenet::service {
namespace {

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

// Scores a table with one version.
absl::Status ScoreWith(Backend& backend, const Route& route, const Version& version, const Table& table,
                       bool numbers_labels, Scratch& scratch, v1::PredictResponse& response) {
  Scores& scores = scratch.scores;
  const bool explains = route.work.explains || route.records();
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
  if (!route.work.is_back_test) backend.registry.drift().Count(version, scores);
  if (backend.metrics != nullptr) backend.metrics->CountRows(table.rows, scores.notes.warnings.size());
  response.set_version(version.number());
  return WritePredictions(version.model, version.reason_codes, numbers_labels, table, scores, response);
}

absl::Status ScoreWithBoth(Backend& backend, const Route& route, std::span<const std::string> ids,
                           bool numbers_labels, Scratch& scratch, v1::PredictResponse& response) {
  const Table& table = scratch.table;
  const std::array versions = {route.version.get(), route.challenger.get()};
  ASSIGN_OR_RETURN(const Sides sides,
                   ChooseSides(*route.version, route.challenger->number(), route.share, table, ids));
  if (sides[0].empty() || sides[1].empty())
    return ScoreWith(backend, route, *versions[sides[1].empty() ? 0 : 1], table, numbers_labels, scratch,
                     response);
  std::array<v1::PredictResponse, 2> answers;
  for (const size_t side : {0, 1})
    RETURN_IF_ERROR(ScoreWith(backend, route, *versions[side], table.Select(sides[side]), numbers_labels,
                              scratch, answers[side]));
  JoinSides(sides, answers, response);
  return absl::OkStatus();
}

absl::Status Record(Backend& backend, const Route& route, const Table& table, std::vector<std::string> ids,
                    const v1::PredictResponse& answer, PendingDecisions& decisions) {
  // Each decision repeats the names of the fields and the classes, and the former again in its explanation.
  size_t row_bytes = 512;
  for (const Column& column : table.columns) row_bytes += 2 * column.name.size() + 32;
  for (const std::string& name : answer.classes()) row_bytes += name.size() + 8;
  RETURN_IF_ERROR(decisions.memory.emplace(backend.budgets.memory)
                      .Resize(table.rows * row_bytes + 4 * BytesIn(table), "recording these rows"));
  ASSIGN_OR_RETURN(decisions.batch.decisions, EncodeDecisions(table, std::move(ids), route.time, answer));
  decisions.batch.name = route.version->info.model();
  const ServedPolicy& policy = *route.policy;
  decisions.shadow = route.follows_live && policy.share == 0 && policy.live == route.version->number() &&
                             route.challenger == nullptr
                         ? policy.challenger
                         : 0;
  return absl::OkStatus();
}

// Answers for the scratch's table.
absl::Status Answer(Backend& backend, const Route& route, bool numbers_labels, Scratch& scratch,
                    v1::PredictResponse& response, PendingDecisions& decisions) {
  const Table& table = scratch.table;
  std::vector<std::string> ids;
  if (route.records() || route.challenger != nullptr) {
    ASSIGN_OR_RETURN(ids, IdsOf(table, route.policy->id_binder, route.records()));
  }
  RETURN_IF_ERROR(route.challenger != nullptr
                      ? ScoreWithBoth(backend, route, ids, numbers_labels, scratch, response)
                      : ScoreWith(backend, route, *route.version, table, numbers_labels, scratch, response));
  if (!route.records()) return absl::OkStatus();
  RETURN_IF_ERROR(Record(backend, route, table, std::move(ids), response, decisions));
  if (!route.work.explains) response.clear_explanations();
  return absl::OkStatus();
}

}  // namespace

absl::Status Predict(Backend& backend, const Route& route, const v1::PredictRequest& request,
                     v1::PredictResponse& response, PendingDecisions& decisions, uint64_t rows_before) {
  Scratch scratch(backend);
  RETURN_IF_ERROR(BorrowRows(request.rows(), rows_before, scratch.table));
  return Answer(backend, route, request.numbered_labels(), scratch, response, decisions);
}

absl::Status Predict(Backend& backend, const Route& route, const inference::ModelInferRequest& request,
                     inference::ModelInferResponse& response, PendingDecisions& decisions) {
  if (const auto given = request.parameters().find("back_test");
      given != request.parameters().end() && !given->second.has_bool_param())
    return Invalid("the parameter back_test must be a boolean");
  Scratch scratch(backend);
  RETURN_IF_ERROR(ReadTensors(request, route.version->info.takes_vectors(), scratch.table));
  // A few rows' answer keeps its storage for the next.
  thread_local v1::PredictResponse reused;
  v1::PredictResponse own;
  v1::PredictResponse& scored = scratch.table.rows <= 16 ? reused : own;
  scored.Clear();
  RETURN_IF_ERROR(Answer(backend, route, /*numbers_labels=*/true, scratch, scored, decisions));
  response.set_model_name(route.version->info.model());
  return WriteOutputs(request, scratch.table, scored, response);
}

}  // namespace scorenet::service
