#include "scorenet/predictions.h"

#include <algorithm>

namespace scorenet {
namespace {

// On the heap, allocating and freeing a row's label would take longer than scoring the row.
std::shared_ptr<v1::PredictResponse> CopyToArena(const v1::PredictResponse& response) {
  google::protobuf::ArenaOptions options;
  options.max_block_size = 1 << 16;
  const auto arena = std::make_shared<google::protobuf::Arena>(options);
  v1::PredictResponse* copy = response.New(arena.get());
  *copy = response;
  return {arena, copy};
}

}  // namespace

std::span<const float> Predictions::probabilities(size_t row) const {
  const size_t count = classes().size();
  return {&response().probabilities().at(static_cast<int>(row * count)), count};
}

absl::StatusOr<float> Predictions::probability(size_t row, std::string_view class_name) const {
  const auto found = std::find(classes().begin(), classes().end(), class_name);
  if (found == classes().end())
    return absl::NotFoundError("the model has no class \"" + std::string(class_name) + '"');
  return probabilities(row)[found - classes().begin()];
}

std::vector<std::string> Predictions::labels(size_t row) const {
  if (response().label_sets().empty()) return {label(row)};
  const auto& set = response().label_sets().at(static_cast<int>(row)).labels();
  return {set.begin(), set.end()};
}

std::optional<double> Predictions::points(size_t row) const {
  return response().points().empty() ? std::nullopt
                                     : std::optional(response().points().at(static_cast<int>(row)));
}

const v1::Explanation* Predictions::explanation(size_t row) const {
  return response().explanations().empty() ? nullptr : &response().explanations().at(static_cast<int>(row));
}

void Predictions::Append(v1::PredictResponse& later) {
  for (v1::Warning& warning : *later.mutable_warnings()) warning.set_row(warning.row() + size());
  if (size() > 0) later.clear_classes();
  if (response_.use_count() != 1 || response_->GetArena() == nullptr) response_ = CopyToArena(response());
  response_->MergeFrom(later);
}

}  // namespace scorenet
