#pragma once

#include <google/protobuf/struct.pb.h>

#include "scorenet/v1/rows.pb.h"
#include "server/base/status.h"
#include "server/table/cell.h"

namespace scorenet {

// Converts a protobuf value to a Cell, which points into the message or `storage`. An error says what is
// wrong with the value, but not where it is.
absl::StatusOr<Cell> ToCell(const v1::Cell& message, std::string& storage);
absl::StatusOr<Cell> ToCell(const google::protobuf::Value& message, std::string& storage);

// The reverse. It replaces what the message held; an absent cell becomes null.
void FromCell(const Cell& cell, v1::Cell& message);

// The error for text that is not UTF-8.
absl::Status NotUtf8();

}  // namespace scorenet
