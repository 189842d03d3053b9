#include "server/grpc/raw_messages.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "server/service/inflate.h"

namespace scorenet {

bool IsCompressed(grpc::ByteBuffer& bytes) {
  grpc::ProtoBufferReader reader(&bytes);
  const void* data = nullptr;
  int size = 0;
  while (size == 0 && reader.status().ok() && reader.Next(&data, &size)) {
  }
  // No request starts with the first byte of either format: one is no valid tag, and the other is that of
  // field 15.
  return size > 0 && (*static_cast<const char*>(data) == 0x1f || *static_cast<const char*>(data) == 0x78);
}

absl::Status Inflate(grpc::ByteBuffer& bytes, size_t max_bytes) {
  if (!IsCompressed(bytes)) return absl::OkStatus();
  std::vector<grpc::Slice> slices;
  {
    grpc::ProtoBufferReader reader(&bytes);
    RETURN_IF_ERROR(InflateInto(reader, max_bytes, [&](std::string_view piece) {
      slices.emplace_back(piece.data(), piece.size());
      return absl::OkStatus();
    }));
  }
  grpc::ByteBuffer inflated(slices.data(), slices.size());
  bytes.Swap(&inflated);
  return absl::OkStatus();
}

absl::Status ParseInto(grpc::ByteBuffer& bytes, google::protobuf::MessageLite& message) {
  bool parsed = false;
  if (grpc::ProtoBufferReader reader(&bytes); reader.status().ok())
    parsed = message.MergeFromBoundedZeroCopyStream(&reader, static_cast<int>(bytes.Length()));
  bytes.Clear();
  return parsed ? absl::OkStatus()
                : Invalid("a request does not parse; is every string UTF-8, and nested under 100 deep?");
}

absl::Status SerializeInto(const google::protobuf::Message& message, grpc::ByteBuffer& bytes) {
  bool owned = false;
  bytes.Clear();
  return grpc::SerializationTraits<google::protobuf::Message>::Serialize(message, &bytes, &owned).ok()
             ? absl::OkStatus()
             : Exhausted("the answer is too large");
}

}  // namespace scorenet
