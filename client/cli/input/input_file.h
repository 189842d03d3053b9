#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "input/decompressor.h"

namespace scorenet::cli {

// The text of a file, or of standard input for "-", decompressed if need be.
class InputFile {
 public:
  // With an encoding, the text is converted from it to UTF-8. A byte-order mark is dropped.
  explicit InputFile(const std::string& path, const std::string& encoding = "");
  ~InputFile();

  const std::string& name() const { return bytes_.name(); }

  // At least `bytes` of what has not been consumed, or all of it. Valid until the next Peek or ReadLine.
  std::string_view Peek(size_t bytes);
  void Consume(size_t bytes) { consumed_ += bytes; }

  // Without its LF, CRLF or CR. Valid as long as Peek's result.
  std::optional<std::string_view> ReadLine();
  // The number of the line that ReadLine last gave.
  size_t line() const { return line_; }

 private:
  class Converter;

  Decompressor bytes_;
  std::unique_ptr<Converter> converter_;
  std::string buffer_;
  size_t consumed_ = 0;
  bool at_end_ = false;
  size_t line_ = 0;
};

}  // namespace scorenet::cli
