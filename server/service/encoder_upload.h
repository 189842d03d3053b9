#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/base/budget.h"
#include "server/registry/version.h"
#include "server/transformer/pretrained.h"
#include "server/transformer/read_encoder.h"

namespace scorenet {

// Collects the files of a pre-trained encoder from the requests of a training.
class EncoderUpload {
 public:
  explicit EncoderUpload(Budget& memory) : memory_(memory) {}

  absl::Status Add(const v1::EncoderFile& piece);

  // The encoder that the settings name: the one that was sent, or else the parent's. Null if they name none.
  // It stays on the memory budget while this lives.
  absl::StatusOr<PretrainedHandle> Finish(const v1::Settings& settings, const Version* parent);

 private:
  EncoderFiles files_;
  size_t bytes_ = 0;
  Reservation memory_;
};

}  // namespace scorenet
