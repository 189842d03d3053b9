#include "input/row_file.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "failure.h"

namespace scorenet::cli {
namespace {

// Whether the line is an optional label and then nothing but INDEX:VALUE, of which it has at least one.
bool IsLibsvmRow(absl::string_view line) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t"), absl::SkipEmpty());
  const auto is_pair = [](absl::string_view word) {
    const size_t colon = word.find(':');
    return colon != absl::string_view::npos &&
           (word.substr(0, colon) == "qid" || (colon > 0 && word.find_first_not_of("0123456789") == colon));
  };
  return !words.empty() && is_pair(words.back()) && std::all_of(words.begin() + 1, words.end(), is_pair);
}

// A name for a format that is not read, or "".
std::string ForeignFormat(std::string_view start) {
  if (start.starts_with("PAR1\x15")) return "a Parquet file";
  if (start.starts_with("ARROW1")) return "an Arrow file";
  if (start.starts_with("\xd0\xcf\x11\xe0")) return "an Excel workbook";
  if (start.starts_with("__label__")) return "in fastText's format";
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(start.data(), start.size()), '\n', absl::SkipWhitespace())) {
    if (line[0] != '%') return absl::StartsWithIgnoreCase(line, "@relation") ? "in Weka's ARFF format" : "";
  }
  return "";
}

// Its zero bytes are not those of UTF-16 or UTF-32, which have one beside nearly every Latin letter.
bool IsBinary(std::string_view start) {
  const bool has_mark = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
  return !has_mark && start.substr(0, 2).find('\0') == std::string_view::npos;
}

std::string FindFormat(std::string_view start) {
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(start.data(), start.size()), absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(line);
    // A LIBSVM row of zeros is just its label.
    if (line.find_first_not_of("+-.0123456789") == absl::string_view::npos || line[0] == '#') continue;
    // What follows a comment or a Markdown fence is judged, so that its reader names the stray line.
    if (absl::StartsWith(line, "//") || absl::StartsWith(line, "```")) continue;
    if (line[0] == '{' || line == "[" || line.substr(0, 2) == "[{" || line.substr(0, 3) == "[ {")
      return "jsonl";
    return IsLibsvmRow(line) ? "libsvm" : "csv";
  }
  return "csv";
}

}  // namespace

RowFile::RowFile(std::string path, FileOptions options)
    : path_(std::move(path)), options_(std::move(options)) {
  Open();
}

void RowFile::Open() {
  file_ = std::make_unique<InputFile>(path_, options_.encoding);
  const std::string_view start = file_->Peek(1);
  if (start.empty()) throw Failure("{} is empty", file_->name());
  if (const std::string foreign = ForeignFormat(start); !foreign.empty() && options_.format.empty())
    throw Failure("{}", UnreadFormat(file_->name(), foreign));
  if (start.substr(0, 1024).find('\0') != std::string_view::npos) {
    if (IsBinary(start)) throw Failure("{}", UnreadFormat(file_->name(), "a binary file"));
    throw Failure("{} is not UTF-8 text; name its encoding, as in --encoding utf-16", file_->name());
  }
  const std::string format = !options_.format.empty() ? options_.format : FindFormat(start);
  reader_ = (format == "csv"     ? MakeCsvReader
             : format == "jsonl" ? MakeJsonReader
                                 : MakeLibsvmReader)(*file_, options_);
}

absl::StatusOr<bool> RowFile::Next(v1::Rows& rows) {
  try {
    return reader_->Next(rows);
  } catch (const Failure& failure) {
    return absl::InvalidArgumentError(file_->name() + ": " + failure.what());
  }
}

bool RowFile::Rewind() {
  if (!std::filesystem::is_regular_file(path_) || path_ == "-") return false;
  Open();
  return true;
}

}  // namespace scorenet::cli
