// MakeCsvReader of readers.h.

#include <algorithm>
#include <deque>

#include "failure.h"
#include "input/csv_layout.h"
#include "input/readers.h"
#include "input/stray_rows.h"
#include "scorenet/rows.h"
#include "wire/counted.h"

namespace scorenet::cli {
namespace {

constexpr size_t kSampleBytes = 1 << 18;
constexpr size_t kFeedBytes = 1 << 16;
constexpr size_t kLongestRow = 64 << 20;
constexpr size_t kMaxTotals = 20;
constexpr size_t kMaxNotes = 20;

class CsvReader final : public Reader {
 public:
  CsvReader(InputFile& file, FileOptions options) : file_(file) {
    // Excel's own hint.
    if (const std::string_view start = file.Peek(6);
        start.starts_with("sep=") && start.size() > 5 && (start[5] == '\r' || start[5] == '\n')) {
      options.separator = options.separator.value_or(start[4]);
      file.ReadLine();
    }
    while (file.line() < options.skip && file.ReadLine()) {
    }
    std::string_view start = file.Peek(kSampleBytes);
    layout_ = FindLayout(start, start.size() < kSampleBytes, options);
    if (layout_.names.empty() && start.size() >= kSampleBytes)
      layout_ = FindLayout(start = file.Peek(kLongestRow / 8), start.size() < kLongestRow / 8, options);
    parser_.emplace(layout_.syntax, file.line() + 1);
    strays_.emplace(layout_, options.keeps_doubtful_rows);
  }

  bool Next(v1::Rows& rows) override {
    for (size_t i = 0; i < layout_.names.size(); ++i) {
      v1::Column& column = *rows.add_columns();
      column.set_name(layout_.names[i]);
      *column.mutable_format() = layout_.formats[i];
    }
    bytes_ = 0;
    while (static_cast<size_t>(rows.lines_size()) < RowStream::kMessageRows &&
           bytes_ < RowStream::kMessageBytes) {
      if (next_row_ < parser_->rows()) {
        Take(parser_->row(next_row_++), rows);
      } else if (!ParseMore()) {
        break;
      }
    }
    if (!rows.lines().empty()) return true;
    rows.Clear();
    NoteWhatWasSkipped();
    return false;
  }

 private:
  // A row that seems a total, and waits for the rows after it to show whether it is.
  struct Total {
    std::vector<std::string> cells;
    size_t line;
    bool is_complete;
  };

  bool ParseMore() {
    if (at_end_) return false;
    parser_->DropRows();
    next_row_ = 0;
    const std::string_view text = file_.Peek(1).substr(0, kFeedBytes);
    at_end_ = text.empty();
    if (!(at_end_ ? parser_->Finish() : parser_->Feed(text)) || parser_->pending_bytes() > kLongestRow) {
      throw Failure(
          "line {} has a misplaced or unclosed quote. A cell with quotes must be quoted, with each inner one "
          "doubled; if the file never quotes cells, use --no-quotes",
          parser_->line());
    }
    file_.Consume(text.size());
    return true;
  }

  void Take(const CsvRow& row, v1::Rows& rows) {
    if (++rows_seen_ == layout_.rows_before_data) return;
    if (rows_seen_ < layout_.rows_before_data) return NoteSkipped(row.line(), "above the header");
    if (RepeatsHeader(row)) return NoteSkipped(row.line(), "a repeated header");
    // With one column, "" is a row whose value is missing. A blank line is none, but might have been meant as
    // one.
    if (layout_.names.size() == 1) {
      empty_rows_ += next_line_ == 0 ? 0 : row.line() - next_line_;
      next_line_ = row.line() + 1 + std::ranges::count(row[0], '\n');
    }
    const bool follows_gap = std::exchange(after_empty_row_, false) || row.follows_blank_line();
    if (layout_.names.size() > 1 && row.IsRule()) {
      ++empty_rows_;
      after_empty_row_ = true;
      return;
    }
    const StrayRows::Kind kind = strays_->Classify(row, follows_gap);
    // A block of rows ends here, so what seemed its total is one.
    while ((follows_gap || kind == StrayRows::Kind::kRemark) && !totals_.empty() &&
           !totals_.front().is_complete)
      SkipTotal();
    if (kind == StrayRows::Kind::kRemark) return NoteSkipped(row.line(), "a heading or a remark");
    if (kind != StrayRows::Kind::kData && totals_.size() < kMaxTotals)
      return totals_.push_back({row.Copy(), row.line(), kind == StrayRows::Kind::kCompleteTotal});
    for (; !totals_.empty(); totals_.pop_front()) {
      strays_->TotalsAreData();
      Add(totals_.front().cells, totals_.front().line, rows);
    }
    Add(row, row.line(), rows);
  }

  void SkipTotal() {
    NoteSkipped(totals_.front().line, "a total");
    totals_.pop_front();
  }

  void NoteSkipped(size_t line, std::string_view what) {
    if (++skipped_rows_ <= kMaxNotes) Note(fmt::format("skipped line {}, {}", line, what));
  }

  bool RepeatsHeader(const CsvRow& row) const {
    if (row.size() != layout_.names.size() || row.size() < 2) return false;
    size_t same = 0;
    while (same < row.size() && row[same] == layout_.names[same]) ++same;
    return same == row.size();
  }

  template <typename Cells>
  void Add(const Cells& cells, size_t line, v1::Rows& rows) {
    const size_t width = layout_.names.size();
    size_t used = cells.size();
    while (used > width && cells[used - 1].empty()) --used;
    if (used != width) {
      throw Failure(
          "line {} has {}, and the header {}. Quote cells that hold the separator, and keep the "
          "separators of empty cells; or see --separator, and --skip for lines above the header",
          line, Counted(used, "cell"), width);
    }
    for (size_t i = 0; i < width; ++i) {
      v1::Column& column = *rows.mutable_columns(static_cast<int>(i));
      const std::string_view cell = cells[i];
      column.mutable_text()->append(cell);
      column.add_lengths(cell.size());
      bytes_ += cell.size() + 1;
    }
    rows.add_lines(line);
  }

  void NoteWhatWasSkipped() {
    if (empty_rows_ > 0)
      Note(fmt::format("skipped {} whose cells are all empty or dashes",
                       Counted(std::exchange(empty_rows_, 0), "row")));
    while (!totals_.empty()) SkipTotal();
    if (skipped_rows_ > kMaxNotes)
      Note(fmt::format("skipped {} such lines in all", std::exchange(skipped_rows_, 0)));
  }

  InputFile& file_;
  CsvLayout layout_;
  std::optional<CsvParser> parser_;
  size_t next_row_ = 0;
  bool at_end_ = false;
  size_t rows_seen_ = 0;
  size_t empty_rows_ = 0;
  size_t next_line_ = 0;
  size_t bytes_ = 0;
  std::optional<StrayRows> strays_;
  bool after_empty_row_ = false;
  std::deque<Total> totals_;
  size_t skipped_rows_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeCsvReader(InputFile& file, const FileOptions& options) {
  return std::make_unique<CsvReader>(file, options);
}

}  // namespace scorenet::cli
