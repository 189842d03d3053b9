#pragma once

#include <string>

#include "scorenet/v1/decisions.pb.h"

namespace scorenet {

// One line, with a prediction's members, and the decision's id, time, row, shadow and outcome.
void AppendDecisionLine(const v1::Decision& decision, std::string& out);

// The only row of the message: an object of a record's fields, a list of a dense vector's elements, or a
// SparseRow.
std::string RowJson(const v1::Rows& row);

// In RFC 3339, such as 2025-03-01T09:30:00.25Z.
std::string TimeText(const google::protobuf::Timestamp& time);

}  // namespace scorenet
