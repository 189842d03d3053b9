#include "output/prediction_writer.h"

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

bool IsMultiLabel(const Predictions& predictions) { return !predictions.response().label_sets().empty(); }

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
  text_ += IsMultiLabel(predictions) ? "labels" : "label";
  for (const std::string& name : predictions.classes()) AppendCsv("p_" + name, text_ += ',');
  text_ += ",version,warnings\n";
}

void PredictionWriter::AddCsv(const Row& row) {
  const Predictions& all = row.predictions;
  if (!id_field_.empty()) {
    AppendCsv(row.id, text_);
    text_ += ',';
  }
  IsMultiLabel(all) ? AppendCsv(fmt::format("{}", fmt::join(all.labels(row.index), "|")), text_)
                    : AppendCsv(all.label(row.index), text_);
  for (const float probability : all.probabilities(row.index)) AppendNumber(probability, text_ += ',');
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
  IsMultiLabel(all) ? AppendJsonList(all.labels(row.index), text_ += R"("labels": )")
                    : AppendJson(all.label(row.index), text_ += R"("label": )");
  const std::span<const float> probabilities = all.probabilities(row.index);
  for (int k = 0; k < all.classes().size(); ++k) {
    AppendJson(all.classes()[k], text_ += k == 0 ? R"(, "probabilities": {)" : ", ");
    AppendNumber(probabilities[k], text_ += ": ");
  }
  text_.append(R"(}, "version": )").append(fmt::format_int(all.version()).c_str());
  AppendJsonList(row.warnings, text_ += R"(, "warnings": )");
  text_ += "}\n";
}

}  // namespace scorenet::cli
