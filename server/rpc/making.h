#pragma once

#include "server/rpc/making_calls.h"
#include "server/rpc/publish.h"

namespace scorenet {

// What a call that makes a version works with.
struct Making {
  Backend& backend;
  Monitor& monitor;
  const std::function<bool()>& is_awaited;
  Destination destination;

  Resources resources() const { return {backend.trainers, monitor, backend.memory_for_a_training}; }

  absl::Status StartStoring() const {
    monitor.Start("storing");
    return is_awaited() ? absl::OkStatus() : absl::CancelledError("the call was cancelled");
  }
};

// The course that those calls share. A Call is made from the Making, and has `Start(first_message)`,
// `Add(message)` for every message, and `Finish(response)`, which runs in its turn.
template <typename Call, typename Request>
absl::Status RunMaking(Backend& backend, const Incoming<Request>& incoming, Monitor& monitor,
                       v1::TrainResponse& response) {
  ASSIGN_OR_RETURN(const Request* message, incoming.First());
  const std::string& model = message->model();
  Making making{backend,
                monitor,
                incoming.is_awaited,
                {Call::kTakesReference ? model.substr(0, model.find('@')) : model, message->request_id(),
                 message->promotion()}};
  RETURN_IF_ERROR(making.destination.Check());
  ASSIGN_OR_RETURN(const bool is_repeat, AnswerRepeat(backend.registry, making.destination, response));
  if (is_repeat) return absl::OkStatus();

  Call call(making);
  RETURN_IF_ERROR(call.Start(*message));
  RETURN_IF_ERROR(incoming.ForEachFrom(message, [&call](const Request& each) { return call.Add(each); }));
  monitor.Start("waiting");
  return backend.trainings.InTurn(monitor, [&] { return call.Finish(response); });
}

}  // namespace scorenet
