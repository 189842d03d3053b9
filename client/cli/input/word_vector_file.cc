#include "input/word_vector_file.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "failure.h"
#include "scorenet/rows.h"
#include "wire/utf8.h"

namespace scorenet::cli {
namespace {

constexpr size_t kLongestVector = 1 << 16;
constexpr size_t kLongestWord = 1 << 12;

std::vector<absl::string_view> WordsOf(std::string_view line) {
  return absl::StrSplit(absl::string_view(line.data(), line.size()), absl::ByAnyChar(" \t\r"),
                        absl::SkipEmpty());
}

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

bool ParseFloat(absl::string_view text, float& value) {
  double wide = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), wide);
  value = static_cast<float>(wide);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

WordVectorFile::WordVectorFile(const std::string& path, size_t limit) : file_(path), limit_(limit) {
  while (file_.Peek(1).starts_with('\n') || file_.Peek(1).starts_with('\r')) file_.ReadLine();
  const std::vector<absl::string_view> header = WordsOf(FirstLine(file_.Peek(kLongestVector)));
  if (header.size() == 2 && absl::SimpleAtoi(header[0], &promised_) &&
      absl::SimpleAtoi(header[1], &length_)) {
    file_.ReadLine();
    // Floats as bytes soon hold a control character or break UTF-8, and text does neither.
    const std::string_view start = file_.Peek(1024).substr(0, 1024);
    is_binary_ =
        std::ranges::any_of(start, [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); }) ||
        !IsUtf8(start.substr(0, start.rfind(' ')));
  } else {
    promised_ = 0;
    length_ = header.empty() ? 0 : header.size() - 1;
  }
  if (length_ == 0 || length_ > kLongestVector)
    throw Failure("{} does not hold word vectors in word2vec's or GloVe's format", file_.name());
}

bool WordVectorFile::Next(v1::WordVectors& vectors) {
  for (; read_ < limit_ && vectors.values_size() * sizeof(float) < RowStream::kMessageBytes; ++read_) {
    if (is_binary_ ? ReadBinary(vectors) : ReadText(vectors)) continue;
    if (read_ < promised_) throw Failure("{} ends after {} of its {} words", file_.name(), read_, promised_);
    break;
  }
  return !vectors.words().empty();
}

bool WordVectorFile::ReadText(v1::WordVectors& vectors) {
  std::vector<absl::string_view> words;
  while (words.empty()) {
    const std::optional<std::string_view> line = file_.ReadLine();
    if (!line) return false;
    words = WordsOf(*line);
  }
  // Some of GloVe's words hold spaces, so the numbers are counted from the end.
  const size_t first = words.size() - length_;
  float extra = 0;
  bool is_valid = words.size() > length_ && (first == 1 || !ParseFloat(words[first - 1], extra));
  for (size_t i = first; is_valid && i < words.size(); ++i)
    is_valid = ParseFloat(words[i], *vectors.mutable_values()->Add());
  if (!is_valid)
    throw Failure("line {} of {} is not a word and {} numbers", file_.line(), file_.name(), length_);
  vectors.add_words(words[0].data(), words[first - 1].data() + words[first - 1].size() - words[0].data());
  return true;
}

bool WordVectorFile::ReadBinary(v1::WordVectors& vectors) {
  const size_t bytes = length_ * sizeof(float);
  if (file_.Peek(1).starts_with('\n')) file_.Consume(1);
  const std::string_view rest = file_.Peek(kLongestWord + bytes);
  const size_t space = rest.substr(0, kLongestWord).find(' ');
  if (space == std::string_view::npos || rest.size() - space <= bytes) return false;
  vectors.add_words(rest.data(), space);
  std::vector<float> values(length_);
  std::memcpy(values.data(), &rest[space + 1], bytes);
  vectors.mutable_values()->Add(values.begin(), values.end());
  file_.Consume(space + 1 + bytes);
  return true;
}

}  // namespace scorenet::cli
