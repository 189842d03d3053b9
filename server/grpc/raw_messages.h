#pragma once

#include <grpcpp/impl/codegen/proto_utils.h>

#include "server/base/status.h"

namespace scorenet {

// A larger message is parsed on a pool, and not on a completion queue's thread.
constexpr size_t kSmallMessageBytes = 32'768;

inline absl::Status DoesNotParse() {
  return Invalid("a request does not parse; is every string UTF-8, and nested under 100 deep?");
}

// Adds the bytes to a message, which may hold storage from an earlier one, and frees them.
inline absl::Status ParseInto(grpc::ByteBuffer& bytes, google::protobuf::MessageLite& message) {
  bool parsed = false;
  if (grpc::ProtoBufferReader reader(&bytes); reader.status().ok())
    parsed = message.MergeFromBoundedZeroCopyStream(&reader, static_cast<int>(bytes.Length()));
  bytes.Clear();
  return parsed ? absl::OkStatus() : DoesNotParse();
}

template <typename Message>
absl::Status SerializeInto(const Message& message, grpc::ByteBuffer& bytes) {
  bool owned = false;
  bytes.Clear();
  return grpc::SerializationTraits<Message>::Serialize(message, &bytes, &owned).ok()
             ? absl::OkStatus()
             : Exhausted("the answer is too large");
}

}  // namespace scorenet
