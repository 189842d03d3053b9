#include "server/service/unary_prediction.h"

#include "server/base/cancellation.h"

namespace scorenet {

void UnaryPrediction::Advance(ThreadPool* present) {
  ThreadPool* next = nullptr;
  PendingDecisions decisions;
  const absl::Status status = CatchExceptions([&] {
    if (!route_) {
      ASSIGN_OR_RETURN(route_, Parse(present != nullptr));
    }
    if (route_->version == nullptr && present == &backend_.loaders)
      RETURN_IF_ERROR(service::Reroute(backend_, *route_));
    if (route_->pool != present) next = route_->pool;
    return next != nullptr ? absl::OkStatus() : Answer(std::exchange(*route_, {}), decisions);
  });
  if (next != nullptr) return HandOver(*next);
  if (!status.ok() || decisions.batch.decisions.empty()) return Finish(status);
  backend_.recorder.Submit(std::move(decisions), [this](const absl::Status& stored) { Finish(stored); });
}

void UnaryPrediction::HandOver(ThreadPool& pool) {
  const bool has_room = pool.TrySchedule(limits::kWaitingPredictions, [this, &pool] {
    const CancellationScope scope([this] {
      return backend_.state == Backend::State::kStopped ? absl::UnavailableError("the server has stopped")
                                                        : CheckWanted();
    });
    const absl::Status wanted = CancellationScope::Check();
    wanted.ok() ? Advance(&pool) : Finish(wanted);
  });
  if (!has_room) Finish(Exhausted("the server is overloaded; try again later"));
}

}  // namespace scorenet
