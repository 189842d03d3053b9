#include "output/prediction_writer.h"

#include <fmt/ranges.h>

#include "output/escape.h"
#include "wire/json.h"

namespace scorenet::cli {
namespace {

// The class, and four cells.
void AppendCsvReasons(const v1::Explanation& explanation, std::string& out) {
  AppendCsv(explanation.class_name(), out += ',');
  for (const v1::Reason& reason : explanation.reasons()) AppendCsv(ReasonText(reason), out += ',');
  out.append(std::max(0, 4 - explanation.reasons_size()), ',');
}

}  // namespace

const std::string& PredictionWriter::Format(const Predictions& predictions,
                                            const std::vector<std::string>& ids) {
  text_.clear();
  if (rows_ == 0 && !as_json_) AddHeader(predictions);
  const v1::PredictResponse& response = predictions.response();
  const PredictionJson json(response);
  for (size_t i = 0; i < predictions.size(); ++i, ++rows_) {
    const Row row{predictions, i, std::span(ids).subspan(i * id_fields_.size(), id_fields_.size()),
                  WarningsOfRow(response, static_cast<int>(i))};
    if (!row.warnings.empty() && warned_rows_++ == 0)
      first_warning_ = fmt::format("row {}, {}", rows_ + 1, row.warnings.front());
    as_json_ ? AddJson(row, json) : AddCsv(row);
  }
  return text_;
}

std::string PredictionWriter::WarningSummary() const {
  return warned_rows_ == 0 ? ""
                           : fmt::format("{} of {} rows have warnings; the first is {}", warned_rows_, rows_,
                                         first_warning_);
}

void PredictionWriter::AddHeader(const Predictions& predictions) {
  for (const std::string& field : id_fields_) {
    AppendCsv(field, text_);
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
  for (const std::string& id : row.ids) {
    AppendCsv(id, text_);
    text_ += ',';
  }
  all.is_multi_label() ? AppendCsv(fmt::format("{}", fmt::join(all.labels(row.index), "|")), text_)
                       : AppendCsv(all.label(row.index), text_);
  for (const float probability : all.probabilities(row.index)) AppendNumber(probability, text_ += ',');
  if (const auto points = all.points(row.index)) AppendNumber(static_cast<float>(*points), text_ += ',');
  if (const auto* explanation = all.explanation(row.index)) AppendCsvReasons(*explanation, text_);
  text_.append(1, ',').append(fmt::format_int(all.version(row.index)).c_str()).append(1, ',');
  if (!row.warnings.empty()) AppendCsv(fmt::format("{}", fmt::join(row.warnings, " | ")), text_);
  text_ += '\n';
}

// With several id fields, the id is an object of them.
void PredictionWriter::AddJson(const Row& row, const PredictionJson& json) {
  text_ += row.ids.empty() ? "{" : R"({"id": )";
  for (size_t i = 0; i < row.ids.size(); ++i) {
    if (row.ids.size() > 1) AppendJson(id_fields_[i], text_ += i == 0 ? "{" : "");
    AppendJson(row.ids[i], text_ += row.ids.size() > 1 ? ": " : "");
    text_ += i > 0 && i + 1 == row.ids.size() ? "}, " : ", ";
  }
  json.AppendMembers(static_cast<int>(row.index), text_);
  text_ += "}\n";
}

}  // namespace scorenet::cli
