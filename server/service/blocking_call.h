#pragma once

#include <google/protobuf/message.h>

#include <functional>

#include "server/service/call.h"

namespace scorenet {

// A call that has a thread to itself, on any transport. One thread may read while others write.
class BlockingCall {
 public:
  BlockingCall(Backend& backend, Method method);
  virtual ~BlockingCall() = default;

  // Null at the end of the requests.
  template <typename Message>
  absl::StatusOr<const Message*> Read(Message& message) {
    ASSIGN_OR_RETURN(const bool has_read, ReadInto(message));
    return has_read ? &message : nullptr;
  }
  // False once the caller has gone.
  virtual bool Write(const google::protobuf::Message& message, bool is_last) = 0;
  virtual absl::Status CheckConnected() const = 0;

  // Runs long work on a background thread. Meanwhile this one cancels the call's monitor if the caller goes,
  // and calls `tick` twice a second.
  absl::Status InBackground(const std::function<absl::Status()>& work,
                            const std::function<void()>& tick = nullptr);

  Call call;

 protected:
  // Reserves memory for the request that is being read, in place of the one before.
  absl::Status ReserveForRequest(size_t bytes);

 private:
  virtual absl::StatusOr<bool> ReadInto(google::protobuf::Message& message) = 0;

  Reservation memory_;
};

}  // namespace scorenet
