#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace scorenet::cli {

struct CsvSyntax {
  char separator = ',';
  bool has_quotes = true;
  // Whether a run of separators is one, as where spaces align the columns.
  bool joins_separators = false;
};

// The cells of one row, and the line that it starts on. A view into a parser.
class CsvRow {
 public:
  CsvRow(const char* text, const uint32_t* starts, size_t cells, size_t line, bool follows_blank_line)
      : text_(text), starts_(starts), cells_(cells), line_(line), follows_blank_line_(follows_blank_line) {}

  size_t size() const { return cells_; }
  std::string_view operator[](size_t cell) const {
    return {text_ + starts_[cell], text_ + starts_[cell + 1]};
  }
  size_t line() const { return line_; }
  bool follows_blank_line() const { return follows_blank_line_; }

  bool IsEmpty() const { return starts_[0] == starts_[cells_]; }
  // Nothing but blanks and dashes, as in a line that is ruled under the header.
  bool IsRule() const {
    return std::string_view(text_ + starts_[0], text_ + starts_[cells_]).find_first_not_of("-= ") ==
           std::string_view::npos;
  }
  size_t CountFilled() const;
  // Without the empty cells at the end.
  size_t UsedWidth() const;
  std::vector<std::string> Copy() const;

 private:
  const char* text_;
  const uint32_t* starts_;
  size_t cells_;
  size_t line_;
  bool follows_blank_line_;
};

// Splits text into rows, strictly: a stray quote could otherwise merge rows unnoticed. Blank lines give no
// row.
class CsvParser {
 public:
  explicit CsvParser(CsvSyntax syntax, size_t first_line = 1);
  ~CsvParser();

  // Both return false at a misplaced quote, which is in the row that starts at line().
  bool Feed(std::string_view text);
  bool Finish();

  size_t line() const { return row_line_; }
  // The bytes of the row that is not complete yet.
  size_t pending_bytes() const;

  // The complete rows since the last DropRows, valid until the next call of another method.
  size_t rows() const { return rows_.size(); }
  CsvRow row(size_t index) const;
  void DropRows();

 private:
  struct RowEnd {
    size_t cells;
    size_t line;
    bool follows_blank_line;
  };
  static void OnCell(void* text, size_t size, void* self);
  static void OnLineEnd(int terminator, void* self);

  std::unique_ptr<csv_parser> parser_;
  std::string text_;
  std::vector<uint32_t> starts_ = {0};
  std::vector<RowEnd> rows_;
  size_t row_line_;
  bool after_carriage_return_ = false;
  bool after_blank_line_ = false;
};

}  // namespace scorenet::cli
