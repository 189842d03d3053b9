#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "server/base/limits.h"
#include "server/base/status.h"

namespace scorenet {

// Messages travel as bytes, so that the server decides when and on which thread each is inflated and parsed.

// A message usually takes under this many times its size once it is parsed.
constexpr size_t kParsedSizeFactor = 5;

// gRPC is told to leave gzip and deflate alone, as it would inflate a message a thousandfold before checking
// its size.
bool IsCompressed(grpc::ByteBuffer& bytes);
// Does nothing to a message that is not compressed.
absl::Status Inflate(grpc::ByteBuffer& bytes, size_t max_bytes);

// Adds the bytes to a message, which may hold storage from an earlier one, and frees them.
absl::Status ParseInto(grpc::ByteBuffer& bytes, google::protobuf::MessageLite& message);
absl::Status SerializeInto(const google::protobuf::Message& message, grpc::ByteBuffer& bytes);

}  // namespace scorenet
