#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "scorenet/v1/scorenet.pb.h"

namespace scorenet {

// The scores of some rows, from one version or, under a split, two. Views that it returns last as long as it
// does.
class Predictions {
 public:
  Predictions() = default;
  explicit Predictions(v1::PredictResponse response);

  size_t size() const {
    return response_.labels_size() + response_.label_numbers_size() + response_.label_sets_size();
  }
  uint32_t version() const { return response_.version(); }
  // The one that scored this row.
  uint32_t version(size_t row) const {
    return response_.row_versions().empty() ? version() : response_.row_versions().at(static_cast<int>(row));
  }
  const google::protobuf::RepeatedPtrField<std::string>& classes() const { return response_.classes(); }

  // In the order of classes().
  std::span<const float> probabilities(size_t row) const;
  // NOT_FOUND if the model has no such class, so that a typo cannot pass for a low risk.
  absl::StatusOr<float> probability(size_t row, std::string_view class_name) const;

  // The row's class. A multi-label model has only labels().
  const std::string& label(size_t row) const;
  std::vector<std::string> labels(size_t row) const;
  bool is_multi_label() const { return !response_.label_sets().empty(); }

  // If the version has a scorecard.
  std::optional<double> points(size_t row) const;
  // If the call asked for it, else null.
  const v1::Explanation* explanation(size_t row) const;

  // Each names its row.
  const google::protobuf::RepeatedPtrField<v1::Warning>& warnings() const { return response_.warnings(); }

  // As one message, with `labels` spelled out. For many rows the first call makes a copy.
  const v1::PredictResponse& response() const;

  // Adds the scores of later rows, which ends all views.
  void Append(v1::PredictResponse& later);

 private:
  struct Spelled;
  void ResetSpelled();

  v1::PredictResponse response_;
  // Null unless the labels came as numbers.
  std::shared_ptr<Spelled> spelled_;
};

}  // namespace scorenet
