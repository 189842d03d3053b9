#pragma once

#include <memory>

#include "input/file_options.h"
#include "input/input_file.h"

namespace scorenet::cli {

// Splits one kind of file into messages. Cells keep the type that the file gives them, which in CSV is text:
// only the server knows the fields.
class Reader {
 public:
  virtual ~Reader() = default;

  // Fills an empty message, or returns false at the end. Throws Failure.
  virtual bool Next(v1::Rows& rows) = 0;
};

// The file must outlive the reader.
std::unique_ptr<Reader> MakeCsvReader(InputFile& file, const FileOptions& options);
std::unique_ptr<Reader> MakeJsonReader(InputFile& file, const FileOptions& options);
std::unique_ptr<Reader> MakeLibsvmReader(InputFile& file, const FileOptions& options);

}  // namespace scorenet::cli
