#pragma once

#include <google/protobuf/io/zero_copy_stream.h>

#include <functional>

#include "server/base/status.h"

namespace scorenet {

// Gives `take` the pieces of what a gzip or deflate stream holds, and stops if it fails or they come to over
// `max_bytes`.
absl::Status InflateInto(google::protobuf::io::ZeroCopyInputStream& compressed, size_t max_bytes,
                         const std::function<absl::Status(std::string_view)>& take);

}  // namespace scorenet
