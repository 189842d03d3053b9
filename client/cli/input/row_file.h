#pragma once

#include "input/readers.h"
#include "scorenet/rows.h"

namespace scorenet::cli {

// The rows of a CSV, TSV, JSON Lines or LIBSVM file, as a stream.
class RowFile : public RowStream {
 public:
  // Throws Failure if the file cannot be opened.
  RowFile(std::string path, FileOptions options);

  absl::StatusOr<bool> Next(v1::Rows& rows) override;
  bool Rewind() override;

 private:
  void Open();

  std::string path_;
  FileOptions options_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace scorenet::cli
