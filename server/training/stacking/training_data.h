#pragma once

#include "server/base/budget.h"
#include "server/base/job_monitor.h"
#include "server/base/thread_pool.h"
#include "server/encoding/inputs.h"
#include "server/labels/targets.h"
#include "server/model/ensemble.h"
#include "server/network/input_statistics.h"
#include "server/transformer/pretrained.h"

namespace scorenet {

// What the learners are given. It only refers to its members, which must outlive it.
struct TrainingData {
  const InputLayout& layout;
  const InputStatistics& statistics;
  const EncodedDataset& inputs;
  const Targets& targets;
  // The model to warm-start from, or null to train from scratch.
  const Ensemble* start = nullptr;
  // What made the inputs. Only networks and linear models can do without it.
  const stored::Encoder* encoder = nullptr;
  // The encoder that is to read the tokens, unless `start` has a transformer.
  PretrainedHandle pretrained;
};

// What one training may use.
struct Resources {
  ThreadPool& workers;
  JobMonitor& monitor;
  size_t memory_bytes;
  // If given, it grows to what the training finds that it needs.
  Reservation* reservation = nullptr;

  // Takes that much more memory, or gives RESOURCE_EXHAUSTED.
  absl::Status Reserve(size_t bytes, std::string_view purpose) const {
    return reservation == nullptr ? absl::OkStatus()
                                  : reservation->Resize(reservation->bytes() + bytes, purpose);
  }
};

}  // namespace scorenet
