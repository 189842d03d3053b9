#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

#include "server/base/status.h"

namespace scorenet {

// A new empty file in TMPDIR that only its owner can read. It is removed when this is destroyed.
class TempFile {
 public:
  TempFile() = default;
  ~TempFile() { unlink(path_.c_str()); }
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;

  absl::Status Create() {
    std::error_code error;
    std::string path = std::filesystem::temp_directory_path(error) / "scorenet-XXXXXX";
    const int descriptor = error ? -1 : mkstemp(path.data());
    if (descriptor < 0) return Exhausted("cannot make a temporary file; is TMPDIR writable?");
    close(descriptor);
    path_ = path;
    return absl::OkStatus();
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace scorenet
