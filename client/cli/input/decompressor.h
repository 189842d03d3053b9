#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct archive;

namespace scorenet::cli {

class Gunzipper;

// The bytes of a file, or of standard input for "-": as they are, or out of gzip, bzip2, xz or zstd, or of
// the one file in a zip or tar archive. Throws Failure.
class Decompressor {
 public:
  explicit Decompressor(const std::string& path);
  ~Decompressor();

  const std::string& name() const { return name_; }

  // Fewer than `size` bytes only at the end.
  size_t Read(char* bytes, size_t size);

 private:
  // Moves to the next file in the archive and returns its name, or "" at the end.
  std::string NextFile();
  void CheckNothingFollows();
  [[noreturn]] void Fail() const;

  std::string name_;
  std::unique_ptr<Gunzipper> source_;
  int64_t bytes_given_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool at_end_ = false;
};

// The message for a file of another format, such as "a Parquet file".
std::string UnreadFormat(const std::string& name, const std::string& format);

}  // namespace scorenet::cli
