#include "scorenet/predictions.h"

#include <algorithm>

namespace scorenet {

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
  if (response_.label_sets().empty()) return {label(row)};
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
  if (size() > 0) later.clear_classes();
  response_.MergeFrom(later);
}

}  // namespace scorenet
