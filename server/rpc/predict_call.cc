#include "server/rpc/predict_call.h"

#include "server/base/limits.h"
#include "server/model/decision.h"
#include "server/rpc/explanation_messages.h"
#include "server/rpc/tables.h"

namespace scorenet {
namespace {

absl::Status AddLabels(const Model& model, std::span<const float> probabilities,
                       v1::PredictResponse& response) {
  const std::vector<std::string>& classes = model.classes.names;
  size_t bytes = probabilities.size_bytes();
  const auto chosen = [&](size_t k) -> const std::string& {
    bytes += classes[k].size() + 2;
    return classes[k];
  };
  for (; !probabilities.empty() && bytes <= limits::kAnswerBytes;
       probabilities = probabilities.subspan(classes.size())) {
    if (!model.classes.multi_label) {
      response.add_labels(chosen(ChooseClass(model.decision, probabilities.first(classes.size()))));
      continue;
    }
    v1::LabelSet& set = *response.add_label_sets();
    for (size_t k = 0; k < classes.size(); ++k) {
      if (IsChosen(model.decision, probabilities[k])) set.add_labels(chosen(k));
    }
  }
  return bytes <= limits::kAnswerBytes ? absl::OkStatus() : AnswerTooLarge();
}

void AddLabelNumbers(const Model& model, std::span<const float> probabilities,
                     v1::PredictResponse& response) {
  const size_t classes = model.classes.names.size();
  for (size_t at = 0; at < probabilities.size(); at += classes)
    response.add_label_numbers(ChooseClass(model.decision, probabilities.subspan(at, classes)));
}

absl::Status Answer(const v1::PredictRequest& request, const Version& version, const Table& table,
                    const Scores& scores, v1::PredictResponse& response) {
  response.set_version(version.number());
  for (const std::string& name : version.model.classes.names) response.add_classes(name);
  response.mutable_probabilities()->Add(scores.probabilities.begin(), scores.probabilities.end());
  for (const Warning& warning : scores.notes.warnings) {
    v1::Warning& message = *response.add_warnings();
    message.set_row(warning.row);
    message.set_field(std::string(warning.field));
    message.set_message(warning.message);
  }
  const stored::Decision& decision = version.model.decision;
  for (size_t row = 0; row < table.rows && decision.has_scorecard(); ++row) {
    response.add_points(PointsOf(decision, std::span(scores.probabilities).subspan(2 * row, 2)));
  }
  if (!scores.explanations.rows.empty())
    RETURN_IF_ERROR(AddExplanations(version.model, table, scores, response));
  if (!request.numbered_labels() || version.model.classes.multi_label)
    return AddLabels(version.model, scores.probabilities, response);
  AddLabelNumbers(version.model, scores.probabilities, response);
  return absl::OkStatus();
}

}  // namespace

absl::Status AnswerPredict(const Scoring& scoring, const v1::PredictRequest& request, uint64_t rows_before,
                           v1::PredictResponse& response) {
  return scoring.Run([&](Table& table) { return BorrowRows(request.rows(), rows_before, table); },
                     [&](const Table& table, const Scores& scores) {
                       return Answer(request, *scoring.version(), table, scores, response);
                     },
                     request.explain());
}

Workers* PredictCall::Prepare(const Request& request) {
  return scoring_.Prepare(request.model(), CountRows(request.rows()), request.explain());
}

absl::Status PredictCall::Run(const Request& request, Response& response) {
  RETURN_IF_ERROR(scoring_.Choose(request.model()));
  return AnswerPredict(scoring_, request, 0, response);
}

}  // namespace scorenet
