#pragma once

#include <google/protobuf/unknown_field_set.h>

#include "server/base/status.h"
#include "server/grpc/idle_watchdog.h"
#include "server/grpc/raw_messages.h"

namespace scorenet {

// A gRPC reader, writer or both, with idle timeouts. One thread may read while another writes.
template <typename Stream>
class WatchedStream {
 public:
  WatchedStream(IdleWatchdog& watch, grpc::ServerContext& context, Stream& stream)
      : stream_(stream), reading_(watch, context), writing_(watch, context) {}

  // Null at the end.
  template <typename Message>
  absl::StatusOr<const Message*> Read(Message& message) {
    // gRPC reports an unparsable message as the end of the stream, which would silently truncate the rows.
    // Any attempt to parse clears this sentinel, which tells the two apart.
    constexpr uint64_t kMark = 0x9e3779b97f4a7c15;
    message.GetReflection()->MutableUnknownFields(&message)->AddFixed64(1, kMark);
    if (reading_.During([&] { return stream_.Read(&message); })) return &message;
    const google::protobuf::UnknownFieldSet& unknown = message.GetReflection()->GetUnknownFields(message);
    const auto* last = unknown.empty() ? nullptr : &unknown.field(unknown.field_count() - 1);
    if (last == nullptr || last->type() != google::protobuf::UnknownField::TYPE_FIXED64 ||
        last->fixed64() != kMark)
      return DoesNotParse();
    return nullptr;
  }

  template <typename Message>
  bool Write(const Message& message) {
    return writing_.During([&] { return stream_.Write(message); });
  }

 private:
  Stream& stream_;
  IdleWatchdog::IdleTimer reading_;
  IdleWatchdog::IdleTimer writing_;
};

}  // namespace scorenet
