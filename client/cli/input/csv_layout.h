#pragma once

#include "input/csv_parser.h"
#include "input/file_options.h"

namespace scorenet::cli {

// How a CSV file is laid out.
struct CsvLayout {
  CsvSyntax syntax;
  std::vector<std::string> names;
  // The rows up to and including the header.
  size_t rows_before_data = 0;
  // Of each column.
  std::vector<v1::CellFormat> formats;
  // Whether the rows' first cells have several words, as a heading among them would.
  bool starts_with_phrases = false;
};

// Works the layout out from the start of a file, or all of it. A wrong guess at the header or the separator
// cannot give a wrong score, as the fields that a model needs would then be absent.
CsvLayout FindLayout(std::string_view start, bool is_whole, const FileOptions& options);

}  // namespace scorenet::cli
