// MakeJsonLinesReader and MakeLibsvmReader of readers.h.

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "failure.h"
#include "input/readers.h"
#include "scorenet/rows.h"

namespace scorenet::cli {
namespace {

constexpr std::string_view kSpaces = " \t";

// Reads a file that has a row on each line that is not blank.
class LineReader : public Reader {
 public:
  explicit LineReader(InputFile& file) : file_(file) {}

  bool Next(v1::Rows& rows) override {
    for (std::optional<std::string_view> line; !rows_.HasFullMessage() && (line = file_.ReadLine());) {
      const size_t before = rows_.size();
      if (line->find_first_not_of(kSpaces) != std::string_view::npos) AddLine(*line, rows_);
      if (rows_.size() > before) rows_.Line(file_.line());
    }
    if (rows_.size() == 0) return false;
    rows = rows_.TakeMessage();
    Complete(rows);
    return true;
  }

 protected:
  virtual void AddLine(std::string_view line, Rows& rows) = 0;
  virtual void Complete(v1::Rows& message) const = 0;
  size_t line_number() const { return file_.line(); }

 private:
  InputFile& file_;
  Rows rows_;
};

class JsonLinesReader final : public LineReader {
 public:
  JsonLinesReader(InputFile& file, const FileOptions& options) : LineReader(file) {
    if (options.decimal == v1::CellFormat::COMMA)
      throw Failure("JSON has decimal points, so --decimal comma does not apply");
    format_.set_date_order(options.date_order.value_or(v1::CellFormat::UNSTATED));
  }

 private:
  using Json = nlohmann::json;

  void AddLine(std::string_view line, Rows& rows) override {
    size_t keys = 0;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& /*parsed*/) {
      constexpr int kDeepest = 32;
      if (depth > kDeepest) throw Failure("line {} is nested more than {} deep", line_number(), kDeepest);
      keys += depth == 1 && event == Json::parse_event_t::key ? 1 : 0;
      return true;
    };
    const Json object = Json::parse(line, watch, /*allow_exceptions=*/false);
    if (!object.is_object()) {
      throw Failure("line {} is not {}", line_number(),
                    IsUtf8(line)
                        ? "a JSON object; JSON Lines has one whole object on each line, and null for NaN"
                        : "UTF-8; name the file's encoding with --encoding");
    }
    if (keys != object.size()) throw Failure("line {} has a field twice", line_number());
    record_.clear();
    for (const auto& [name, value] : object.items()) record_.emplace_back(name, ValueOf(value));
    rows.AddRecord(record_);
  }

  static Value ValueOf(const Json& json) {
    if (json.is_null()) return {};
    if (json.is_string()) return json.get<std::string>();
    if (json.is_number_float()) return json.get<double>();
    if (json.is_number_unsigned()) return json.get<uint64_t>();
    if (json.is_number_integer()) return json.get<int64_t>();
    return json.dump();
  }

  void Complete(v1::Rows& message) const override { *message.mutable_format() = format_; }

  v1::CellFormat format_;
  Record record_;
};

class LibsvmReader final : public LineReader {
 public:
  LibsvmReader(InputFile& file, const FileOptions& options) : LineReader(file), width_(options.width) {}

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

  void AddLine(std::string_view line, Rows& rows) override {
    line = line.substr(0, line.find('#'));
    std::string_view word = TakeWord(line);
    if (word.empty()) return;
    const std::string_view label =
        word.find(':') == std::string_view::npos ? std::exchange(word, TakeWord(line)) : "";
    if (!IsUtf8(label))
      throw Failure("line {} is not UTF-8; name the file's encoding with --encoding", line_number());
    indices_.clear();
    values_.clear();
    for (; !word.empty(); word = TakeWord(line)) {
      if (!word.starts_with("qid:")) AddPair(word);
      TakeWholePairs(line);
    }
    if (std::ranges::all_of(values_, [](float value) { return value == 1; })) values_.clear();
    rows.AddSparse(indices_, values_).Label(std::string(label));
  }

  // Most pairs are a space and two short whole numbers, which one pass over their digits can read.
  void TakeWholePairs(std::string_view& text) {
    const char* const end = text.end();
    const auto read = [end](const char*& at, char before, uint32_t& number) {
      if (at == end || *at != before) return false;
      const char* const first = ++at;
      for (; at != end && *at >= '0' && *at <= '9'; ++at) number = 10 * number + (*at - '0');
      return at > first && at - first <= std::numeric_limits<uint32_t>::digits10;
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
      throw Failure("line {}: expected INDEX:VALUE, with a decimal point, got \"{}\"", line_number(),
                    pair.substr(0, 40));
    }
    if (index == 0)
      throw Failure(
          "line {} has the index 0, but LIBSVM counts from 1; in scikit-learn, save with zero_based=False",
          line_number());
    indices_.push_back(index - 1);
    values_.push_back(static_cast<float>(value));
  }

  void Complete(v1::Rows& message) const override {
    message.set_width(width_);
    message.set_numbered_from_one(true);
  }

  uint32_t width_;
  std::vector<uint32_t> indices_;
  std::vector<float> values_;
};

}  // namespace

std::unique_ptr<Reader> MakeJsonLinesReader(InputFile& file, const FileOptions& options) {
  return std::make_unique<JsonLinesReader>(file, options);
}

std::unique_ptr<Reader> MakeLibsvmReader(InputFile& file, const FileOptions& options) {
  return std::make_unique<LibsvmReader>(file, options);
}

}  // namespace scorenet::cli
