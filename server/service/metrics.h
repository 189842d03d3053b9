#pragma once

#include <memory>
#include <string>

#include "server/base/status.h"
#include "server/service/methods.h"

namespace scorenet {

struct Backend;

// Prometheus metrics, served over HTTP. Label cardinality is bounded whatever callers send. Thread-safe.
class Metrics {
 public:
  // The backend must outlive them.
  static absl::StatusOr<std::unique_ptr<Metrics>> Serve(const std::string& address, const Backend& backend);
  virtual ~Metrics() = default;

  virtual void CountCall(Method method, absl::StatusCode code, double seconds) = 0;
  virtual void CountRows(size_t rows, size_t warnings) = 0;
  virtual void CountTraining(size_t rows, double seconds) = 0;
};

}  // namespace scorenet
