#pragma once

#include <zlib.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace scorenet::cli {

// A file's bytes, inflated if they are gzip. libarchive does not check gzip's checksum, and zlib's gzread
// stops in silence at bytes that start no member, so both could lose rows.
class Gunzipper {
 public:
  // Takes the file over.
  explicit Gunzipper(std::FILE* file);
  ~Gunzipper() { inflateEnd(&stream_); }
  Gunzipper(const Gunzipper&) = delete;
  Gunzipper& operator=(const Gunzipper&) = delete;

  // The next piece, which lasts until the next call. It is empty at the end, and after a problem.
  std::string_view Next();
  const std::string& problem() const { return problem_; }

 private:
  // False at the end of the file.
  bool Refill();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<Bytef> input_;
  std::vector<Bytef> output_;
  z_stream stream_{};
  bool is_gzip_ = false;
  bool is_inside_member_ = false;
  std::string problem_;
};

}  // namespace scorenet::cli
