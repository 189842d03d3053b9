#include "output/prediction_writer.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "output/escape.h"

namespace scorenet::cli {
namespace {

void AppendJsonList(const std::vector<std::string>& items, std::string& out) {
  out += '[';
  for (const std::string& item : items) {
    if (&item != items.data()) out += ", ";
    AppendJson(item, out);
  }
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

std::string KindOf(const v1::Reason& reason) {
  return absl::AsciiStrToLower(v1::Reason::Kind_Name(reason.kind()));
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
    out += '}';
  }
  out += "]}";
}

// Four cells, such as "home = boat (unseen): +0.31".
void AppendCsvReasons(const v1::Explanation& explanation, std::string& out) {
  AppendCsv(explanation.class_name(), out += ',');
  for (const v1::Reason& reason : explanation.reasons()) {
    const std::string kind = reason.kind() == v1::Reason::ORDINARY ? "" : " (" + KindOf(reason) + ")";
    AppendCsv(fmt::format("{}{}{}{}: {:+.2f}", reason.field(), reason.value().empty() ? "" : " = ",
                          reason.value(), kind, reason.contribution()),
              out += ',');
  }
  out.append(std::max(0, 4 - explanation.reasons_size()), ',');
}

}  // namespace

const std::string& PredictionWriter::Format(const Predictions& predictions,
                                            const std::vector<std::string>& ids) {
  text_.clear();
  if (rows_ == 0 && !as_json_) AddHeader(predictions);
  auto warning = predictions.warnings().begin();
  for (size_t i = 0; i < predictions.size(); ++i, ++rows_) {
    Row row{predictions, i, id_field_.empty() ? std::string_view() : ids.at(i)};
    for (; warning != predictions.warnings().end() && warning->row() == i; ++warning) {
      row.warnings.push_back(warning->field().empty() ? warning->message()
                                                      : warning->field() + ": " + warning->message());
    }
    if (!row.warnings.empty() && warned_rows_++ == 0)
      first_warning_ = fmt::format("row {}, {}", rows_ + 1, row.warnings.front());
    as_json_ ? AddJson(row) : AddCsv(row);
  }
  return text_;
}

std::string PredictionWriter::WarningSummary() const {
  return warned_rows_ == 0 ? ""
                           : fmt::format("{} of {} rows have warnings; the first is {}", warned_rows_, rows_,
                                         first_warning_);
}

void PredictionWriter::AddHeader(const Predictions& predictions) {
  if (!id_field_.empty()) {
    AppendCsv(id_field_, text_);
    text_ += ',';
  }
  text_ += predictions.is_multi_label() ? "labels" : "label";
  for (const std::string& name : predictions.classes()) AppendCsv("p_" + name, text_ += ',');
  if (predictions.points(0)) text_ += ",points";
  if (predictions.explanation(0) != nullptr) text_ += ",reasons_for,reason_1,reason_2,reason_3,reason_4";
  text_ += ",version,warnings\n";
}

void PredictionWriter::AddCsv(const Row& row) {
  const Predictions& all = row.predictions;
  if (!id_field_.empty()) {
    AppendCsv(row.id, text_);
    text_ += ',';
  }
  all.is_multi_label() ? AppendCsv(fmt::format("{}", fmt::join(all.labels(row.index), "|")), text_)
                       : AppendCsv(all.label(row.index), text_);
  for (const float probability : all.probabilities(row.index)) AppendNumber(probability, text_ += ',');
  if (const auto points = all.points(row.index)) AppendNumber(static_cast<float>(*points), text_ += ',');
  if (const auto* explanation = all.explanation(row.index)) AppendCsvReasons(*explanation, text_);
  text_.append(1, ',').append(fmt::format_int(all.version()).c_str()).append(1, ',');
  if (!row.warnings.empty()) AppendCsv(fmt::format("{}", fmt::join(row.warnings, " | ")), text_);
  text_ += '\n';
}

void PredictionWriter::AddJson(const Row& row) {
  const Predictions& all = row.predictions;
  text_ += '{';
  if (!id_field_.empty()) {
    AppendJson(row.id, text_ += R"("id": )");
    text_ += ", ";
  }
  all.is_multi_label() ? AppendJsonList(all.labels(row.index), text_ += R"("labels": )")
                       : AppendJson(all.label(row.index), text_ += R"("label": )");
  const std::span<const float> probabilities = all.probabilities(row.index);
  for (int k = 0; k < all.classes().size(); ++k) {
    AppendJson(all.classes()[k], text_ += k == 0 ? R"(, "probabilities": {)" : ", ");
    AppendNumber(probabilities[k], text_ += ": ");
  }
  text_.append(R"(}, "version": )").append(fmt::format_int(all.version()).c_str());
  AppendJsonList(row.warnings, text_ += R"(, "warnings": )");
  if (const auto points = all.points(row.index))
    AppendNumber(static_cast<float>(*points), text_ += R"(, "points": )");
  if (const auto* explanation = all.explanation(row.index)) AppendJsonExplanation(*explanation, text_);
  text_ += "}\n";
}

}  // namespace scorenet::cli
