#pragma once

#include <google/protobuf/message.h>

#include "scorenet/v1/scorenet.pb.h"
#include "server/base/status.h"

namespace scorenet {

// About the most memory that a body takes while it is parsed.
size_t ParsedJsonBytes(std::string_view body);

// Adds a body in the message's JSON form to the request. "records" and "dense" may stand in place of "rows".
absl::Status ReadJsonRequest(const std::string& body, google::protobuf::Message& request);

// Adds the fields that a query such as "hours=48" gives.
absl::Status ReadQuery(std::string_view query, google::protobuf::Message& request);

// With %40 as @, and so on.
std::string PercentDecoded(std::string_view text);

// {"version": 3, "predictions": [...]}
absl::StatusOr<std::string> PredictionsJson(const v1::PredictResponse& response);

}  // namespace scorenet
