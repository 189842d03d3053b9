#include "input/input_file.h"

#include <unicode/ucnv.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <array>
#include <utility>

#include "failure.h"

namespace scorenet::cli {
namespace {

constexpr size_t kReadBytes = 1 << 18;
constexpr size_t kLongestLine = 64 << 20;

// The position of the first CR or LF, or else the size.
size_t EndOfLine(std::string_view text) {
  // Searching for one character is many times faster. Pieces keep a file without LF from taking quadratic
  // time.
  constexpr size_t kPiece = 1024;
  for (size_t at = 0; at < text.size(); at += kPiece) {
    const std::string_view piece = text.substr(at, kPiece);
    const size_t feed = piece.find('\n');
    const size_t end = std::min(feed, piece.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return at + end;
  }
  return text.size();
}

}  // namespace

class InputFile::Converter {
 public:
  explicit Converter(const std::string& encoding) : encoding_(encoding) {
    UErrorCode error = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(encoding.c_str(), &error));
    to_.adoptInstead(ucnv_open("UTF-8", &error));
    ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &error);
    if (error > U_ZERO_ERROR)
      throw Failure("{} is not an encoding; try utf-8, utf-16, windows-1252 or gbk", encoding);
  }

  std::string ToUtf8(std::string_view bytes, bool is_last) {
    std::string text(4 * bytes.size() + 16, '\0');
    const char* source = bytes.data();
    char* target = text.data();
    UErrorCode error = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, text.data() + text.size(), &source,
                   source + bytes.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(is_last), &error);
    text.resize(target - text.data());
    lines_ += std::ranges::count(text, '\n');
    if (error > U_ZERO_ERROR)
      throw Failure("line {} is not in {}; name the file's encoding with --encoding", lines_ + 1, encoding_);
    return text;
  }

 private:
  std::string encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 4096> pivot_{};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
  size_t lines_ = 0;
};

InputFile::InputFile(const std::string& path, const std::string& encoding) : bytes_(path) {
  if (!encoding.empty()) converter_ = std::make_unique<Converter>(encoding);
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (Peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) Consume(kByteOrderMark.size());
}

InputFile::~InputFile() = default;

std::string_view InputFile::Peek(size_t bytes) {
  while (buffer_.size() - consumed_ < bytes && !at_end_) {
    buffer_.erase(0, std::exchange(consumed_, 0));
    const size_t kept = buffer_.size();
    buffer_.resize(kept + kReadBytes);
    const size_t count = bytes_.Read(&buffer_[kept], kReadBytes);
    at_end_ = count < kReadBytes;
    buffer_.resize(kept + count);
    if (converter_ != nullptr)
      buffer_.replace(kept, count, converter_->ToUtf8(std::string_view(buffer_).substr(kept), at_end_));
  }
  return std::string_view(buffer_).substr(consumed_);
}

std::optional<std::string_view> InputFile::ReadLine() {
  for (size_t wanted = 1;;) {
    const std::string_view text = Peek(wanted);
    if (text.empty()) return std::nullopt;
    const size_t end = EndOfLine(text);
    // A CR at the very end may be half of a CRLF.
    if (end + 1 < text.size() || at_end_) {
      Consume(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
      ++line_;
      return text.substr(0, end);
    }
    if (text.size() > kLongestLine)
      throw Failure("line {} of {} is longer than {} MB", line_ + 1, name(), kLongestLine >> 20);
    wanted = 2 * text.size();
  }
}

}  // namespace scorenet::cli
