#pragma once

#include <memory>
#include <string>

#include "server/base/status.h"
#include "server/service/methods.h"

namespace scorenet {

struct Backend;

// Prometheus metrics. Label cardinality is bounded whatever callers send. Thread-safe.
class Metrics {
 public:
  // The backend must outlive them.
  static std::unique_ptr<Metrics> Create(const Backend& backend);
  virtual ~Metrics() = default;

  // In Prometheus' text format.
  virtual std::string Text() const = 0;

  virtual void CountCall(Method method, absl::StatusCode code, double seconds) = 0;
  virtual void CountRows(size_t rows, size_t warnings) = 0;
  virtual void CountTraining(size_t rows, double seconds) = 0;
};

}  // namespace scorenet
