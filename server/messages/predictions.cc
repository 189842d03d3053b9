#include "server/messages/predictions.h"

#include "server/base/limits.h"
#include "server/model/decision.h"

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
      if (IsChosen(model.decision, k, probabilities[k])) set.add_labels(chosen(k));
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

}  // namespace

absl::Status WritePredictions(const Model& model, const ReasonCodes& codes, bool numbers_labels,
                              const Table& table, const Scores& scores, v1::PredictResponse& response) {
  for (const std::string& name : model.classes.names) response.add_classes(name);
  response.mutable_probabilities()->Add(scores.probabilities.begin(), scores.probabilities.end());
  for (const Warning& warning : scores.notes.warnings) {
    v1::Warning& message = *response.add_warnings();
    message.set_row(warning.row);
    message.set_field(std::string(warning.field));
    message.set_message(warning.message);
  }
  const stored::Decision& decision = model.decision;
  for (size_t row = 0; row < table.rows && decision.has_scorecard(); ++row) {
    response.add_points(PointsOf(decision, std::span(scores.probabilities).subspan(2 * row, 2)));
  }
  if (!scores.explanations.rows.empty())
    RETURN_IF_ERROR(AddExplanations(model, codes, table, scores, response));
  if (!numbers_labels || model.classes.multi_label) return AddLabels(model, scores.probabilities, response);
  AddLabelNumbers(model, scores.probabilities, response);
  return absl::OkStatus();
}

absl::Status AnswerTooLarge() {
  return Exhausted("the answer would be over {} MB; send fewer rows at a time",
                   limits::kAnswerBytes / limits::kMegabyte);
}

}  // namespace scorenet
