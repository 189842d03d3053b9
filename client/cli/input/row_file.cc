#include "input/row_file.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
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

std::string FindFormat(std::string_view start) {
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(start.data(), start.size()), absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(line);
    // A LIBSVM row of zeros is just its label.
    if (line.find_first_not_of("+-.0123456789") == absl::string_view::npos || line[0] == '#') continue;
    if (line[0] == '{' || line == "[" || line.substr(0, 2) == "[{") return "jsonl";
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
  if (start.substr(0, 1024).find('\0') != std::string_view::npos) {
    throw Failure(
        "{} is not UTF-8 text. If it is text, name its encoding, as in --encoding utf-16; save a spreadsheet "
        "as CSV",
        file_->name());
  }
  const std::string format = !options_.format.empty() ? options_.format : FindFormat(start);
  reader_ = (format == "csv"     ? MakeCsvReader
             : format == "jsonl" ? MakeJsonLinesReader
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
