#pragma once

#include "scorenet/v1/rows.pb.h"
#include "server/http/bodies/json_object.h"

namespace scorenet {

// Packs a list of objects into `rows.columns`. Unlike the JSON form of `rows.records`, this keeps large
// integers exact.
absl::Status ReadJsonRecords(JsonElement records, v1::Rows& rows);

// Adds a list of lists of numbers to `rows.dense`.
absl::Status ReadJsonVectors(JsonElement vectors, v1::Rows& rows);

}  // namespace scorenet
