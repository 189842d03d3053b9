#pragma once

#include <span>
#include <string>
#include <vector>

#include "scorenet/predictions.h"
#include "wire/prediction_json.h"

namespace scorenet::cli {

// Spells predictions as CSV or as JSON Lines, a row for each.
class PredictionWriter {
 public:
  // Each row starts with its `id_fields`.
  PredictionWriter(bool as_json, std::vector<std::string> id_fields)
      : as_json_(as_json), id_fields_(std::move(id_fields)) {}

  // The next rows, after the header if they are the first. `ids` is [rows, id fields]. Valid until the next
  // call.
  const std::string& Format(const Predictions& predictions, const std::vector<std::string>& ids);

  // How many rows had warnings and what the first was, or "".
  std::string WarningSummary() const;

 private:
  struct Row {
    const Predictions& predictions;
    size_t index;
    std::span<const std::string> ids;
    std::vector<std::string> warnings;
  };
  void AddHeader(const Predictions& predictions);
  void AddCsv(const Row& row);
  void AddJson(const Row& row, const PredictionJson& json);

  bool as_json_;
  std::vector<std::string> id_fields_;
  std::string text_;
  size_t rows_ = 0;
  size_t warned_rows_ = 0;
  std::string first_warning_;
};

}  // namespace scorenet::cli
