#pragma once

#include <memory>

#include "input/file_options.h"
#include "input/input_file.h"

namespace scorenet::cli {

// Splits one kind of file into messages. The cells stay text, as only the server knows their types.
class Reader {
 public:
  virtual ~Reader() = default;

  // Fills an empty message, or returns false at the end. Throws Failure.
  virtual bool Next(v1::Rows& rows) = 0;
};

// The file must outlive the reader.
std::unique_ptr<Reader> MakeCsvReader(InputFile& file, const FileOptions& options);
std::unique_ptr<Reader> MakeJsonLinesReader(InputFile& file, const FileOptions& options);
std::unique_ptr<Reader> MakeLibsvmReader(InputFile& file, const FileOptions& options);

}  // namespace scorenet::cli
