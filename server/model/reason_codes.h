#pragma once

#include <absl/container/flat_hash_map.h>

#include "scorenet/v1/settings.pb.h"
#include "server/model/model.h"

namespace scorenet {

// Which of Settings.reasons each of a model's fields stands for.
class ReasonCodes {
 public:
  struct Code {
    std::string code;
    std::string wording;
  };

  ReasonCodes() = default;
  ReasonCodes(const Model& model, const v1::Settings& settings);

  // `source` is as in Contribution. Fields that have the same code give the same pointer, and those with none
  // null.
  const Code* Of(uint32_t source) const {
    const auto found = by_source_.find(source);
    return found != by_source_.end() ? &codes_[found->second] : nullptr;
  }

 private:
  std::vector<Code> codes_;
  absl::flat_hash_map<uint32_t, size_t> by_source_;
};

// Fails if a field has two codes, or a code has no wording or two.
absl::Status CheckReasonCodes(const v1::Settings& settings);

}  // namespace scorenet
