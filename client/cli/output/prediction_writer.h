#pragma once

#include <span>
#include <string>
#include <vector>

#include "scorenet/predictions.h"

namespace scorenet::cli {

// Spells predictions as CSV or as JSON Lines, a row for each.
class PredictionWriter {
 public:
  // With an `id_field`, each row starts with its id.
  PredictionWriter(bool as_json, std::string id_field) : as_json_(as_json), id_field_(std::move(id_field)) {}

  // The next rows, after the header if they are the first. Valid until the next call.
  const std::string& Format(const Predictions& predictions, const std::vector<std::string>& ids);

  // How many rows had warnings and what the first was, or "".
  std::string WarningSummary() const;

 private:
  struct Row {
    const Predictions& predictions;
    size_t index;
    std::string_view id;
    std::vector<std::string> warnings;
  };
  void AddHeader(const Predictions& predictions);
  void AddCsv(const Row& row);
  void AddJson(const Row& row);

  bool as_json_;
  std::string id_field_;
  std::string text_;
  size_t rows_ = 0;
  size_t warned_rows_ = 0;
  std::string first_warning_;
};

}  // namespace scorenet::cli
