#include "input/csv_parser.h"

#include <csv.h>

#include <algorithm>
#include <utility>

namespace scorenet::cli {

size_t CsvRow::CountFilled() const {
  size_t filled = 0;
  for (size_t i = 0; i < cells_; ++i) filled += (*this)[i].empty() ? 0 : 1;
  return filled;
}

size_t CsvRow::UsedWidth() const {
  size_t width = cells_;
  while (width > 0 && (*this)[width - 1].empty()) --width;
  return width;
}

std::vector<std::string> CsvRow::Copy() const {
  std::vector<std::string> cells;
  cells.reserve(cells_);
  for (size_t i = 0; i < cells_; ++i) cells.emplace_back((*this)[i]);
  return cells;
}

CsvParser::CsvParser(CsvSyntax syntax, size_t first_line)
    : parser_(std::make_unique<csv_parser>()), row_line_(first_line) {
  csv_init(parser_.get(),
           CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | (syntax.joins_separators ? CSV_EMPTY_IS_NULL : 0));
  csv_set_delim(parser_.get(), syntax.separator);
  // No UTF-8 text has this byte.
  if (!syntax.has_quotes) csv_set_quote(parser_.get(), 0xff);
  // Its buffer grows by this much at a time.
  csv_set_blk_size(parser_.get(), 1 << 18);
}

CsvParser::~CsvParser() { csv_free(parser_.get()); }

bool CsvParser::Feed(std::string_view text) {
  return csv_parse(parser_.get(), text.data(), text.size(), OnCell, OnLineEnd, this) == text.size();
}

bool CsvParser::Finish() { return csv_fini(parser_.get(), OnCell, OnLineEnd, this) == 0; }

size_t CsvParser::pending_bytes() const {
  const size_t complete = rows_.empty() ? 0 : rows_.back().cells;
  return parser_->entry_pos + text_.size() - starts_[complete] + starts_.size() - complete;
}

CsvRow CsvParser::row(size_t index) const {
  const size_t first = index == 0 ? 0 : rows_[index - 1].cells;
  return {text_.data(), &starts_[first], rows_[index].cells - first, rows_[index].line,
          rows_[index].follows_blank_line};
}

void CsvParser::DropRows() {
  if (rows_.empty()) return;
  starts_.erase(starts_.begin(), starts_.begin() + static_cast<ptrdiff_t>(rows_.back().cells));
  const uint32_t dropped = starts_.front();
  for (uint32_t& start : starts_) start -= dropped;
  text_.erase(0, dropped);
  rows_.clear();
}

void CsvParser::OnCell(void* text, size_t size, void* self) {
  auto& parser = *static_cast<CsvParser*>(self);
  if (text == nullptr) return;
  parser.text_.append(static_cast<const char*>(text), size);
  parser.starts_.push_back(parser.text_.size());
}

void CsvParser::OnLineEnd(int terminator, void* self) {
  auto& parser = *static_cast<CsvParser*>(self);
  const size_t first = parser.rows_.empty() ? 0 : parser.rows_.back().cells;
  const bool has_cells = parser.starts_.size() - 1 > first;
  const bool ends_crlf =
      std::exchange(parser.after_carriage_return_, terminator == '\r') && terminator == '\n' && !has_cells;
  if (has_cells) {
    parser.rows_.push_back({parser.starts_.size() - 1, parser.row_line_, parser.after_blank_line_});
    for (size_t at = parser.starts_[first]; (at = parser.text_.find('\n', at)) != std::string::npos; ++at)
      ++parser.row_line_;
  }
  if (ends_crlf) return;
  ++parser.row_line_;
  parser.after_blank_line_ = !has_cells;
}

}  // namespace scorenet::cli
