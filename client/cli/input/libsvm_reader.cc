// MakeLibsvmReader of readers.h.

#include <algorithm>
#include <charconv>
#include <limits>

#include "absl/strings/str_split.h"
#include "failure.h"
#include "input/readers.h"
#include "scorenet/rows.h"
#include "wire/utf8.h"

namespace scorenet::cli {
namespace {

class LibsvmReader final : public Reader {
 public:
  LibsvmReader(InputFile& file, const FileOptions& options) : file_(file), width_(options.width) {}

  bool Next(v1::Rows& rows) override {
    for (std::optional<std::string_view> line; !rows_.HasFullMessage() && (line = file_.ReadLine());)
      AddLine(*line);
    if (rows_.size() == 0) return false;
    rows = rows_.TakeMessage();
    rows.set_width(width_);
    rows.set_numbered_from_one(true);
    SplitLabels(rows);
    return true;
  }

 private:
  static std::string_view TakeWord(std::string_view& text) {
    const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
    const char* begin = std::find_if_not(text.begin(), text.end(), is_space);
    const char* end = std::find_if(begin, text.end(), is_space);
    text = {end, text.end()};
    return {begin, end};
  }

  template <typename Number>
  static bool Parse(std::string_view text, Number& number) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
  }

  void AddLine(std::string_view line) {
    const bool is_indented = line.starts_with(' ');
    line = line.substr(0, line.find('#'));
    std::string_view word = TakeWord(line);
    if (word.empty()) return;
    const std::string_view label = !word.contains(':') ? std::exchange(word, TakeWord(line)) : "";
    if (!IsUtf8(label))
      throw Failure("line {} is not UTF-8; name the file's encoding with --encoding", file_.line());
    indices_.clear();
    values_.clear();
    for (; !word.empty(); word = TakeWord(line)) {
      if (!word.starts_with("qid:")) AddPair(word);
      TakeWholePairs(line);
    }
    if (std::ranges::all_of(values_, [](float value) { return value == 1; })) values_.clear();
    has_empty_label_set_ = has_empty_label_set_ || (label.empty() && is_indented);
    rows_.AddSparse(indices_, values_).Label(std::string(label)).Line(file_.line());
  }

  // Most pairs are a space and two short whole numbers, which one pass over their digits can read.
  void TakeWholePairs(std::string_view& text) {
    const char* const end = text.end();
    const auto read = [end](const char*& at, char before, uint32_t& number) {
      if (at == end || *at != before) return false;
      const auto [after, error] = std::from_chars(at + 1, end, number);
      at = after;
      return error == std::errc();
    };
    for (const char* at = text.begin();; text = {at, end}) {
      uint32_t index = 0;
      uint32_t value = 0;
      if (!read(at, ' ', index) || !read(at, ':', value) || index == 0 || (at != end && *at != ' ')) return;
      indices_.push_back(index - 1);
      values_.push_back(static_cast<float>(value));
    }
  }

  void AddPair(std::string_view pair) {
    const size_t colon = pair.find(':');
    uint32_t index = 0;
    double value = 0;
    if (colon == std::string_view::npos || !Parse(pair.substr(0, colon), index) ||
        !Parse(pair.substr(colon + 1), value)) {
      throw Failure("line {}: expected INDEX:VALUE, with a decimal point, got \"{}\"", file_.line(),
                    pair.substr(0, 40));
    }
    if (index == 0)
      throw Failure(
          "line {} has the index 0, but LIBSVM counts from 1; in scikit-learn, save with zero_based=False",
          file_.line());
    indices_.push_back(index - 1);
    values_.push_back(static_cast<float>(value));
  }

  // A multi-label file has commas between a row's labels, and a space before a row that has none.
  void SplitLabels(v1::Rows& rows) {
    for (const std::string& label : rows.labels())
      is_multi_label_ =
          is_multi_label_ || label.find(',') != std::string::npos || (has_empty_label_set_ && !label.empty());
    if (!is_multi_label_) return;
    for (const std::string& labels : rows.labels()) {
      v1::LabelSet& set = *rows.add_label_sets();
      for (const absl::string_view label : absl::StrSplit(labels, ',', absl::SkipEmpty()))
        set.add_labels(label.data(), label.size());
    }
    rows.clear_labels();
  }

  InputFile& file_;
  uint32_t width_;
  Rows rows_;
  bool has_empty_label_set_ = false;
  bool is_multi_label_ = false;
  std::vector<uint32_t> indices_;
  std::vector<float> values_;
};

}  // namespace

std::unique_ptr<Reader> MakeLibsvmReader(InputFile& file, const FileOptions& options) {
  return std::make_unique<LibsvmReader>(file, options);
}

}  // namespace scorenet::cli
