#include "scorenet/predictions.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace scorenet {

struct Predictions::Spelled {
  std::once_flag once;
  v1::PredictResponse response;
};

Predictions::Predictions(v1::PredictResponse response) : response_(std::move(response)) { ResetSpelled(); }

void Predictions::ResetSpelled() {
  spelled_ = response_.label_numbers().empty() ? nullptr : std::make_shared<Spelled>();
}

const v1::PredictResponse& Predictions::response() const {
  if (spelled_ == nullptr) return response_;
  std::call_once(spelled_->once, [this] {
    spelled_->response = response_;
    spelled_->response.clear_label_numbers();
    for (size_t row = 0; row < size(); ++row) spelled_->response.add_labels(label(row));
  });
  return spelled_->response;
}

const std::string& Predictions::label(size_t row) const {
  const int at = static_cast<int>(row);
  return response_.label_numbers().empty() ? response_.labels().at(at)
                                           : classes().at(static_cast<int>(response_.label_numbers().at(at)));
}

std::span<const float> Predictions::probabilities(size_t row) const {
  const size_t count = classes().size();
  return {&response_.probabilities().at(static_cast<int>(row * count)), count};
}

absl::StatusOr<float> Predictions::probability(size_t row, std::string_view class_name) const {
  const auto found = std::find(classes().begin(), classes().end(), class_name);
  if (found == classes().end())
    return absl::NotFoundError("the model has no class \"" + std::string(class_name) + '"');
  return probabilities(row)[found - classes().begin()];
}

std::vector<std::string> Predictions::labels(size_t row) const {
  if (!is_multi_label()) return {label(row)};
  const auto& set = response_.label_sets().at(static_cast<int>(row)).labels();
  return {set.begin(), set.end()};
}

std::optional<double> Predictions::points(size_t row) const {
  return response_.points().empty() ? std::nullopt
                                    : std::optional(response_.points().at(static_cast<int>(row)));
}

const v1::Explanation* Predictions::explanation(size_t row) const {
  return response_.explanations().empty() ? nullptr : &response_.explanations().at(static_cast<int>(row));
}

void Predictions::Append(v1::PredictResponse& later) {
  for (v1::Warning& warning : *later.mutable_warnings()) warning.set_row(warning.row() + size());
  // Numbered and spelled labels cannot be mixed.
  if (!later.labels().empty() && spelled_ != nullptr) response_ = response();
  if (!later.label_numbers().empty() && !response_.labels().empty()) later = Predictions(later).response();
  if (size() > 0 &&
      (later.version() != version() || !later.row_versions().empty() || !response_.row_versions().empty())) {
    const int rows = later.probabilities_size() / classes().size();
    while (later.row_versions_size() < rows) later.add_row_versions(later.version());
    while (std::cmp_less(response_.row_versions_size(), size())) response_.add_row_versions(version());
    later.clear_version();
  }
  if (size() > 0) later.clear_classes();
  response_.MergeFrom(later);
  ResetSpelled();
}

}  // namespace scorenet
