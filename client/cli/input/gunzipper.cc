#include "input/gunzipper.h"

#include <cerrno>
#include <system_error>
#include <utility>

namespace scorenet::cli {
namespace {

constexpr size_t kBlockBytes = 1 << 18;
constexpr int kGzipWindowBits = MAX_WBITS + 16;

std::string_view TextOf(const Bytef* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

Gunzipper::Gunzipper(std::FILE* file) : file_(file, std::fclose), input_(kBlockBytes), output_(kBlockBytes) {
  if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  is_gzip_ = Refill() && TextOf(input_.data(), stream_.avail_in).starts_with("\x1f\x8b");
}

bool Gunzipper::Refill() {
  if (stream_.avail_in > 0) return true;
  stream_.next_in = input_.data();
  stream_.avail_in = std::fread(input_.data(), 1, input_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) problem_ = std::generic_category().message(errno);
  return stream_.avail_in > 0;
}

std::string_view Gunzipper::Next() {
  while (problem_.empty() && (Refill() || is_inside_member_)) {
    if (!is_gzip_) return TextOf(input_.data(), std::exchange(stream_.avail_in, 0));
    if (!is_inside_member_) inflateReset(&stream_);
    stream_.next_out = output_.data();
    stream_.avail_out = output_.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    is_inside_member_ = result != Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END) {
      problem_ =
          stream_.msg != nullptr ? std::string("it is damaged: ") + stream_.msg : "unexpected end of file";
    } else if (stream_.avail_out < output_.size()) {
      return TextOf(output_.data(), output_.size() - stream_.avail_out);
    }
  }
  return {};
}

}  // namespace scorenet::cli
