#include "wire/prediction_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include <algorithm>

#include "wire/json.h"

namespace scorenet {
namespace {

void AppendJsonList(const auto& items, std::string& out) {
  out += '[';
  for (const std::string& item : items) AppendJson(item, out += out.back() == '[' ? "" : ", ");
  out += ']';
}

// A word stands alone where its text is all that the model reads.
void AppendContributions(const v1::Explanation& explanation, std::string& out) {
  const auto& parts = explanation.contributions();
  const bool has_one_field = std::ranges::all_of(
      parts, [&](const v1::Contribution& part) { return part.field() == parts[0].field(); });
  for (const v1::Contribution& part : parts) {
    if (&part != &parts[0]) out += ", ";
    AppendJson(part.word().empty() ? part.field()
               : has_one_field     ? part.word()
                                   : part.field() + ":" + part.word(),
               out);
    AppendNumber(part.value(), out += ": ");
  }
}

void AppendJsonExplanation(const v1::Explanation& explanation, std::string& out) {
  AppendJson(explanation.class_name(), out += R"(, "explanation": {"class": )");
  AppendNumber(explanation.baseline(), out += R"(, "baseline": )");
  AppendNumber(explanation.logit(), out += R"(, "logit": )");
  AppendContributions(explanation, out += R"(, "contributions": {)");
  out += R"(}, "reasons": [)";
  for (const v1::Reason& reason : explanation.reasons()) {
    AppendJson(reason.field(),
               out += &reason == &explanation.reasons(0) ? R"({"field": )" : R"(, {"field": )");
    AppendJson(reason.value(), out += R"(, "value": )");
    AppendJson(KindOf(reason), out += R"(, "kind": )");
    AppendNumber(reason.contribution(), out += R"(, "contribution": )");
    if (!reason.code().empty()) {
      AppendJson(reason.code(), out += R"(, "code": )");
      AppendJson(reason.wording(), out += R"(, "wording": )");
    }
    out += '}';
  }
  out += "]}";
}

}  // namespace

std::vector<std::string> WarningsOfRow(const v1::PredictResponse& response, int row) {
  const auto& all = response.warnings();
  std::vector<std::string> warnings;
  auto at = std::partition_point(all.begin(), all.end(),
                                 [row](const v1::Warning& each) { return std::cmp_less(each.row(), row); });
  for (; at != all.end() && std::cmp_equal(at->row(), row); ++at)
    warnings.push_back(at->field().empty() ? at->message() : at->field() + ": " + at->message());
  return warnings;
}

std::string KindOf(const v1::Reason& reason) {
  return absl::AsciiStrToLower(v1::Reason::Kind_Name(reason.kind()));
}

std::string ReasonText(const v1::Reason& reason) {
  const std::string kind = reason.kind() == v1::Reason::ORDINARY ? "" : " (" + KindOf(reason) + ")";
  const std::string cause =
      !reason.code().empty() ? reason.code() + " " + reason.wording()
                             : reason.field() + (reason.value().empty() ? "" : " = ") + reason.value() + kind;
  return absl::StrFormat("%s: %+.2f", cause, reason.contribution());
}

PredictionJson::PredictionJson(const v1::PredictResponse& response) : response_(response) {
  keys_.reserve(response.classes_size());
  for (const std::string& name : response.classes()) {
    std::string& key = keys_.emplace_back(keys_.empty() ? "" : ", ");
    AppendJson(name, key);
    key += ": ";
  }
}

void PredictionJson::AppendMembers(int row, std::string& out) const {
  response_.label_sets().empty() ? AppendJson(response_.labels(row), out += R"("label": )")
                                 : AppendJsonList(response_.label_sets(row).labels(), out += R"("labels": )");
  out += R"(, "probabilities": {)";
  const float* probability = response_.probabilities().data() + row * keys_.size();
  for (const std::string& key : keys_) AppendNumber(*probability++, out += key);
  out.append(R"(}, "version": )").append(std::to_string(VersionOfRow(response_, row)));
  AppendJsonList(WarningsOfRow(response_, row), out += R"(, "warnings": )");
  if (!response_.points().empty())
    AppendNumber(static_cast<float>(response_.points(row)), out += R"(, "points": )");
  if (!response_.explanations().empty()) AppendJsonExplanation(response_.explanations(row), out);
}

}  // namespace scorenet
