#include "server/service/inflate.h"

#include <google/protobuf/io/gzip_stream.h>
#include <zlib.h>

namespace scorenet {

absl::Status InflateInto(google::protobuf::io::ZeroCopyInputStream& compressed, size_t max_bytes,
                         const std::function<absl::Status(std::string_view)>& take) {
  google::protobuf::io::GzipInputStream inflater(&compressed);
  const void* data = nullptr;
  size_t total = 0;
  for (int size = 0; inflater.Next(&data, &size);) {
    if ((total += size) > max_bytes)
      return Exhausted("a message may have {} bytes once it is inflated", max_bytes);
    if (size > 0) RETURN_IF_ERROR(take({static_cast<const char*>(data), static_cast<size_t>(size)}));
  }
  return inflater.ZlibErrorCode() == Z_STREAM_END ? absl::OkStatus()
                                                  : Invalid("a compressed message is damaged");
}

}  // namespace scorenet
