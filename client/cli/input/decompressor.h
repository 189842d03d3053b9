#pragma once

#include <memory>
#include <string>
#include <vector>

struct archive;
struct gzFile_s;

namespace scorenet::cli {

// The bytes of a file, or of standard input for "-": as they are, or out of gzip, bzip2, xz or zstd, or of
// the one file in a zip or tar archive. Throws Failure.
class Decompressor {
 public:
  explicit Decompressor(const std::string& path);

  const std::string& name() const { return name_; }

  // Fewer than `size` bytes only at the end.
  size_t Read(char* bytes, size_t size);

 private:
  // Moves to the next file in the archive and returns its name, or "" at the end.
  std::string NextFile();
  [[noreturn]] void Fail() const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> block_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool at_end_ = false;
};

// The message for a file of another format, such as "a Parquet file".
std::string UnreadFormat(const std::string& name, const std::string& format);

}  // namespace scorenet::cli
