#pragma once

#include <google/protobuf/struct.pb.h>

#include "scorenet/v1/rows.pb.h"
#include "server/table/table.h"

// Decodes and validates a Rows message into a Table.
namespace scorenet {

// Replaces `table` with the message's rows, reusing its storage. `first_row` is the number of rows in earlier
// messages. It makes every check that does not depend on the model.
absl::Status ReadRows(const v1::Rows& rows, uint64_t first_row, Table& table);

// The same, but a matrix is not copied, so the table may be read only while the message lasts.
absl::Status BorrowRows(const v1::Rows& rows, uint64_t first_row, Table& table);

// As ReadRows, with the labels and weights.
absl::Status ReadLabelledRows(const v1::Rows& rows, uint64_t first_row, Table& table);

// The checks that ReadRows makes of a table that is already filled in.
absl::Status CheckDense(const Table& table);
absl::Status CheckColumns(const Table& table);

size_t CountRows(const v1::Rows& rows);

// Fails if so many records, which hold `cells` values in all, are too many or too unlike each other to be
// kept by column.
absl::Status CheckRecordsFit(size_t columns, size_t rows, size_t cells);

// Turns one object a row into the table's columns. The table knows its rows already.
absl::Status ReadRecords(const google::protobuf::RepeatedPtrField<google::protobuf::Struct>& records,
                         CellFormat format, Table& table);

}  // namespace scorenet
