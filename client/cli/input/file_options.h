#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scorenet/v1/rows.pb.h"

namespace scorenet::cli {

// What the user says of a file. Whatever is left out is worked out from its start.
struct FileOptions {
  // "csv", "jsonl" or "libsvm".
  std::string format;
  std::string encoding;
  std::optional<char> separator;
  std::optional<v1::CellFormat::Decimal> decimal;
  std::optional<v1::CellFormat::DateOrder> date_order;
  // The names of the columns of a file that has no header.
  std::vector<std::string> columns;
  // Lines above the header.
  size_t skip = 0;
  bool no_quotes = false;
  // Of LIBSVM rows.
  uint32_t width = 0;
  // Whether each row is owed an answer, so that one in doubt is kept, and not passed over as a total or a
  // heading.
  bool keeps_doubtful_rows = false;
};

}  // namespace scorenet::cli
