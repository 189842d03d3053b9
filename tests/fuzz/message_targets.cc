#include <google/protobuf/text_format.h>

#include "fuzz/targets.h"
#include "server/analysis/drift.h"
#include "server/http/bodies/messages.h"
#include "server/http/bodies/tensors.h"
#include "server/messages/inference.h"
#include "server/messages/predictions.h"
#include "server/messages/rows.h"
#include "server/model/explainer.h"
#include "server/model/serialize.h"
#include "server/training/settings.h"
#include "server/training/update/update.h"
#include "server/transformer/read_encoder.h"
#include "support/tiny_bert.h"

namespace scorenet::fuzz {
namespace {

template <typename Message>
std::string Wire(const std::string& text) {
  Message message;
  Require(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message.SerializeAsString();
}

template <typename Message>
bool Parse(std::string_view input, Message& message) {
  return message.ParseFromArray(input.data(), static_cast<int>(input.size()));
}

const std::vector<std::string>& Requests() {
  static const std::vector<std::string> requests = {
      Wire<v1::TrainRequest>(R"(
        rows { columns { name: "n" numbers: [1, -9, nan, 4] } columns { name: "c" text: "abab" lengths: [1, 1, 1, 1] }
               columns { name: "t" text: "so goodtoo badgood oneno" lengths: [7, 7, 8, 2] }
               columns { name: "d" text: "2024-01-012024-03-012024-04-01" lengths: [10, 10, 10, 0] }
               columns { name: "g" text: '{"a":1}["b"]' lengths: [7, 5, 0, 0] } labels: ["x", "y", "x", "y"] weights: [1, 2, 1, 1] }
        settings { hidden { units: 2 } positive: "x" increasing: "n" threshold: 0.3 types { key: "t" value: TEXT }
                   special_values { key: "n" value { values: "-9" } } scorecard { base_odds: 1 points_to_double: 1 } })"),
      Wire<v1::TrainRequest>(R"(
        rows { records { fields { key: "t" value { string_value: "so good" } } fields { key: "y" value { string_value: "a|b" } } }
               records { fields { key: "t" value { string_value: "too bad" } } fields { key: "y" value { number_value: 1 } } } }
        settings { label: "y" label_separator: "|" })"),
      Wire<v1::TrainRequest>(R"(
        rows { columns { name: "t" text: "so goodtoo badgood" lengths: [7, 7, 4] } labels: ["x", "y", "x"] }
        settings { encoder: "tiny" types { key: "t" value: TEXT } })"),
      Wire<v1::TrainRequest>(R"(
        rows { columns { name: "o" cells { object { members { key: "k" value { text: "a" } } members { key: "l" value { list { items { integer: 1 } } } } } }
                                   cells { object { members { key: "k" value { boolean: true } } } } cells {} }
               columns { name: "t" cells { time { seconds: 1700000000 } } cells { text: "17-Aug-85 10:30" } cells {} absent_rows: 2 }
               columns { name: "id" numbers: [1, 1, 2] } labels: ["NA", "EU", "EU"] weights: [3, 40, 1] }
        settings { group: "id" })"),
      Wire<v1::TrainRequest>(R"(
        rows { sparse { indices: [0, 9] values: [2, 1] } sparse { indices: 0 } sparse { indices: 3 } labels: ["a", "b", "c"] }
        settings { hidden { units: [3, 2] } activation: TANH loss: HINGE optimizer: SGD })"),
      Wire<v1::TrainRequest>(
          R"(rows { matrix: [1, 2, 3, 5] width: 2 feature_names: ["p", "q"] labels: ["a", "b"] } settings { hidden {} })")};
  return requests;
}

// All that serving does with a model and a table.
void Serve(const Model& model, const Table& table) {
  const Explainer explainer(model, std::nullopt);
  Scores scores;
  if (table.rows == 0 || table.rows > 1000 || !Score(model, table, nullptr, scores, &explainer).ok()) return;
  for (const float probability : scores.probabilities) Require(probability >= 0 && probability <= 1.00001F);
  v1::PredictResponse response;
  AddExplanations(model, {}, table, scores, response).IgnoreError();
  std::vector<uint64_t> counts(model.statistics.bin_counts_size());
  CountScores(model, scores.probabilities, counts);
  CountBins(scores.notes.bins, counts);
  Require(MeasureDrift(model, counts).rows() == table.rows);
}

// Trains on the request's rows, or with a parent updates it. The work is capped, so that only a fault is
// slow.
absl::StatusOr<TrainedModel> Learn(std::string_view input, const TrainedModel* parent, Table& table) {
  v1::TrainRequest request;
  if (!Parse(input, request)) return Invalid("no request");
  v1::Settings& settings = *request.mutable_settings();
  RETURN_IF_ERROR(CheckSettings(settings));
  if (settings.has_hidden() || settings.has_epochs())
    settings.set_epochs(std::clamp(settings.epochs(), 1U, 3U));
  ASSIGN_OR_RETURN(Declarations declarations, Declarations::From(settings));
  RETURN_IF_ERROR(ReadLabelledRows(request.rows(), 0, table));
  static ThreadPool workers(1);
  JobMonitor monitor;
  TrainingSet rows(LabelReader(settings, parent != nullptr ? parent->model.classes : Classes()),
                   std::move(declarations), monitor);
  RETURN_IF_ERROR(rows.Add(table));
  const Spool validation(monitor);
  const Resources resources{workers, monitor, 8 << 20};
  static const PretrainedHandle encoder = std::make_shared<Pretrained>(
      ReadEncoder(TinyBert({.hidden = 4, .heads = 2, .inner = 2, .blocks = 1, .positions = 8}).Files())
          .value());
  if (parent == nullptr)
    return Train({settings, rows, validation, {}, settings.has_encoder() ? encoder : nullptr}, resources);
  ASSIGN_OR_RETURN(const LabelledRows labelled, rows.FinishLabels(resources));
  return Update(*parent, {settings, rows, validation}, labelled, v1::AUTOMATIC, resources);
}

const std::vector<std::pair<TrainedModel, Table>>& Samples() {
  static const auto samples = [] {
    std::vector<std::pair<TrainedModel, Table>> all(Requests().size());
    for (size_t i = 0; i < all.size(); ++i)
      all[i].first = Learn(Requests()[i], nullptr, all[i].second).value();
    return all;
  }();
  return samples;
}

void TrainRequests(std::string_view input) {
  Table table;
  for (size_t i = 0; i <= Samples().size(); ++i) {
    const absl::StatusOr<TrainedModel> trained =
        Learn(input, i < Samples().size() ? &Samples()[i].first : nullptr, table);
    if (!trained.ok()) continue;
    // What was acknowledged must load after a restart.
    Require(v1::VersionInfo().ParseFromString(trained->info.SerializeAsString()));
    Serve(Deserialize(Serialize(trained->model)).value(), table);
  }
}

void Models(std::string_view input) {
  const absl::StatusOr<Model> model = Deserialize(input);
  for (size_t i = 0; i < Samples().size() && model.ok(); ++i) {
    Serve(*model, Samples()[i].second);
    const TrainedModel imported{*model};
    Table table;
    Learn(Requests()[i], &imported, table).IgnoreError();
  }
}

void Tensors(std::string_view input) {
  inference::ModelInferRequest request;
  if (!Parse(input, request)) return;
  Table table;
  for (const auto& [trained, rows] : Samples()) {
    if (ReadTensors(request, rows.has_vectors(), table).ok()) Serve(trained.model, table);
  }
}

void JsonBodies(std::string_view input) {
  v1::TrainRequest request;
  ReadQuery(input, request).IgnoreError();
  Table table;
  // With spare capacity it is parsed in place, as in the server.
  std::string body;
  body.reserve(input.size() + 64);
  body = input;
  if (ReadJsonRequest(body, request).ok() && ReadLabelledRows(request.rows(), 0, table).ok()) {
    for (const auto& [trained, rows] : Samples()) Serve(trained.model, table);
  }
  inference::ModelInferRequest tensors;
  if (ReadInferRequest(body, std::to_string(input.rfind('}') + 1), tensors).ok())
    Tensors(tensors.SerializeAsString());
}

}  // namespace

void AddMessageTargets(Targets& targets) {
  targets["json"] = {
      JsonBodies,
      {R"({"records": [{"t": "so good", "o": {"k": [1, true]}}, {"T": NaN, "n": 18446744073709551615}], "settings": {"types": {"t": "TEXT"}}})",
       R"({"rows": {"dense": [[1, 2e3], {"values": [3, 4]}], "labels": ["a", "b"]}, "promotion": "NEVER"})",
       R"({"inputs": [{"name": "x", "datatype": "FP16", "shape": [1, 2], "parameters": {"binary_data_size": 4}}]}abcd)",
       R"({"inputs": [{"name": "t", "datatype": "BYTES", "shape": [2], "data": [["no"], null]}], "outputs": [{"name": "predict"}]})",
       "promotion=NEVER&request_id=a%20b+c"}};
  targets["requests"] = {TrainRequests, Requests()};
  targets["model"] = {Models};
  for (const auto& [trained, rows] : Samples()) targets["model"].seeds.push_back(Serialize(trained.model));
  // Messages merge when they are joined. The samples have too few rows to get trees of their own.
  targets["model"].seeds.push_back(targets["model"].seeds.back() + Wire<stored::Model>(R"(
      forest { sources: [0, 1] reads_dense: true ratios: [0, 0] tables { width: 1 keys: 1 values: [1, 2] } sizes: [1, 5]
               lefts: [0, 1, 3, 0, 0, 0] features: [0, 2, 5, 0, 0, 0] thresholds: [0, 1, 1, 0, 0, 0] values: [1, 0, 1, -1, 2, 0] })"));
  Require(Deserialize(targets["model"].seeds.back()).ok());
  targets["tensors"] = {
      Tensors,
      {Wire<inference::ModelInferRequest>(
           R"(inputs { datatype: "FP16" shape: [1, 2] } raw_input_contents: "abcd")"),
       Wire<inference::ModelInferRequest>(
           R"(inputs { name: "t" datatype: "BYTES" shape: 1 } inputs { name: "n" datatype: "INT8" shape: [1, 1] }
                                            raw_input_contents: ["\2\0\0\0no", "a"])"),
       Wire<inference::ModelInferRequest>(
           R"(inputs { datatype: "FP64" shape: [1, 2] contents { fp64_contents: [1, 2] } })")}};
}

}  // namespace scorenet::fuzz
