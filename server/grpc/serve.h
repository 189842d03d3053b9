#pragma once

#include <functional>

#include "server/grpc/idle_watchdog.h"
#include "server/grpc/raw_messages.h"
#include "server/grpc/raw_service.h"
#include "server/grpc/read_gate.h"
#include "server/service/call.h"

namespace scorenet {

// What all of the gRPC server's calls share. It must outlive them.
struct Transport {
  Backend& backend;
  IdleWatchdog watchdog;
  ReadGate gate;
  RawService service;
};

// Between a gRPC call and the service's Call.
absl::Status BeginCall(const grpc::ServerContext& context, Call& call);
grpc::Status EndCall(const Call& call, const absl::Status& outcome);

// A synchronous call that has been admitted. One thread may read while others write.
class SyncCall {
 public:
  SyncCall(Transport& transport, Method method, grpc::ServerContext& context, SyncStream& stream);

  // Null at the end of the stream.
  template <typename Message>
  absl::StatusOr<const Message*> Read(Message& message) {
    ASSIGN_OR_RETURN(const bool has_read, ReadInto(message));
    return has_read ? &message : nullptr;
  }
  // False once the caller has gone.
  bool Write(const google::protobuf::Message& message, bool is_last = false);

  // Runs long work on a background thread. Meanwhile this one cancels the call's monitor if the caller goes,
  // and calls `tick` twice a second.
  absl::Status InBackground(const std::function<absl::Status()>& work,
                            const std::function<void()>& tick = nullptr);

  absl::Status CheckConnected() const;

  Call call;

 private:
  absl::StatusOr<bool> ReadInto(google::protobuf::Message& message);

  grpc::ServerContext& context_;
  SyncStream& stream_;
  IdleWatchdog::IdleTimer reading_;
  IdleWatchdog::IdleTimer writing_;
  std::mutex write_mutex_;
  // For the last message that was read.
  Reservation memory_;
};

// Serves a method of a service, such as "scorenet.v1.Scorenet", with `handler`, whose waits end if the caller
// goes.
void AddSyncMethod(Transport& transport, std::string_view service, Method method,
                   std::function<absl::Status(SyncCall&)> handler);

}  // namespace scorenet
