#pragma once

#include <google/protobuf/struct.pb.h>

#include "server/table/table.h"

namespace scorenet {

// Turns one object a row into the table's columns. The table knows its rows already.
absl::Status ReadRecords(const google::protobuf::RepeatedPtrField<google::protobuf::Struct>& records,
                         CellFormat format, Table& table);

}  // namespace scorenet
