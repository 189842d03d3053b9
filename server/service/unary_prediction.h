#pragma once

#include <optional>

#include "server/service/predict.h"

namespace scorenet {

// Takes one unary prediction through the threads that it needs: it is parsed, its version is loaded if need
// be, it is scored, and its decisions are recorded. A transport supplies the steps.
class UnaryPrediction {
 protected:
  explicit UnaryPrediction(Backend& backend) : backend_(backend) {}
  ~UnaryPrediction() = default;

  // It never blocks. A large request is parsed on a pool.
  void Start(bool is_large) { is_large ? HandOver(backend_.scorers) : Advance(nullptr); }

  virtual absl::StatusOr<service::Route> Parse(bool is_large) = 0;
  virtual absl::Status Answer(const service::Route& route, PendingDecisions& decisions) = 0;
  // Fails once the answer is of no use to the caller. It is asked only on a pool.
  virtual absl::Status CheckWanted() const = 0;
  // The last step, on any thread. It may destroy this object.
  virtual void Finish(const absl::Status& outcome) = 0;

  Backend& backend_;

 private:
  // Goes as far as it can on `present`, the pool that this thread belongs to, if any.
  void Advance(ThreadPool* present);
  void HandOver(ThreadPool& pool);

  std::optional<service::Route> route_;
};

}  // namespace scorenet
