#include "input/csv_layout.h"

#include <algorithm>
#include <map>

#include "failure.h"
#include "input/format_clues.h"
#include "input/input_file.h"

namespace scorenet::cli {
namespace {

// The start of a file, split one way.
class Sample {
 public:
  Sample(CsvSyntax way, std::string_view start, bool is_whole) : syntax(way), parser(way) {
    is_valid = parser.Feed(start) && (!is_whole || parser.Finish());
    std::map<size_t, size_t> rows_by_width;
    for (size_t i = 0; i < parser.rows(); ++i)
      rows_by_width[parser.row(i).size()] += parser.row(i).IsEmpty() ? 0 : 1;
    for (const auto& [cells, rows] : rows_by_width) {
      if (rows >= rows_of_width) std::tie(width, rows_of_width) = std::pair(cells, rows);
    }
  }

  // The right way gives most rows one width above 1.
  auto Merit() const { return std::tuple(width > 1 ? rows_of_width : 0, is_valid, width); }

  CsvSyntax syntax;
  CsvParser parser;
  bool is_valid = false;
  // The commonest.
  size_t width = 0;
  size_t rows_of_width = 0;
};

CsvSyntax FindSyntax(std::string_view start, bool is_whole, const FileOptions& options) {
  constexpr size_t kEnough = 1 << 16;
  const auto try_out = [&](CsvSyntax syntax) {
    return Sample(syntax, start.substr(0, kEnough), is_whole && start.size() <= kEnough).Merit();
  };
  CsvSyntax best{options.separator.value_or(','), !options.no_quotes};
  auto best_merit = try_out(best);
  for (const CsvSyntax other : {CsvSyntax{';'}, {'\t'}, {'|'}, {'\t', false}}) {
    const CsvSyntax syntax{other.separator, other.has_quotes && !options.no_quotes};
    if (options.separator.value_or(syntax.separator) != syntax.separator) continue;
    if (const auto merit = try_out(syntax); std::get<0>(merit) > 0 && merit > best_merit)
      std::tie(best, best_merit) = std::pair(syntax, merit);
  }
  return best;
}

// R leaves the name of its first column, the row names, out of the header.
bool LacksFirstName(const Sample& sample, std::string_view start) {
  if (!start.starts_with('"') || sample.parser.rows() < 2 ||
      sample.parser.row(0).size() + 1 != sample.width || sample.width < 3)
    return false;
  return sample.parser.row(1).UsedWidth() == sample.width;
}

// A title has few cells, or few that are filled. Rows may have a separator more at their end than the header.
size_t FindHeader(const Sample& sample) {
  size_t used_width = 0;
  for (size_t i = 0; i < sample.parser.rows(); ++i) {
    if (sample.parser.row(i).size() == sample.width)
      used_width = std::max(used_width, sample.parser.row(i).UsedWidth());
  }
  for (size_t i = 0; i < std::min<size_t>(sample.parser.rows(), 50); ++i) {
    const CsvRow row = sample.parser.row(i);
    const bool is_filled =
        2 * row.CountFilled() > used_width || (row.CountFilled() > 0 && row.UsedWidth() >= used_width);
    // A row that is just one cell short is no title: it is the header of rows that have a cell too many.
    const bool is_wide = row.size() >= used_width || (row.size() + 1 == used_width && row.size() > 4);
    if (is_filled && is_wide && !(row[0].starts_with('#') && row.size() != sample.width)) return i;
  }
  return 0;
}

v1::CellFormat FindFormat(const Sample& sample, size_t first_row, const FileOptions& options) {
  FormatClues clues;
  for (size_t i = first_row; i < sample.parser.rows(); ++i) {
    const CsvRow row = sample.parser.row(i);
    for (size_t cell = 0; cell < row.size(); ++cell) clues.Add(row[cell]);
  }
  v1::CellFormat format;
  format.set_decimal(options.decimal ? *options.decimal : clues.Decimal(sample.syntax.separator));
  format.set_date_order(options.date_order ? *options.date_order : clues.DateOrder());
  return format;
}

}  // namespace

CsvLayout FindLayout(std::string_view start, bool is_whole, const FileOptions& options) {
  const Sample sample(FindSyntax(start, is_whole, options), start, is_whole);
  CsvLayout layout{.syntax = sample.syntax, .names = options.columns};
  if (options.columns.empty() && sample.parser.rows() > 0) {
    const bool lacks_first_name = LacksFirstName(sample, start);
    const size_t header = lacks_first_name || options.skip > 0 ? 0 : FindHeader(sample);
    layout.names = sample.parser.row(header).Copy();
    layout.names.resize(
        std::max(sample.parser.row(header).UsedWidth(), std::min(layout.names.size(), sample.width)));
    if (lacks_first_name) layout.names.insert(layout.names.begin(), "");
    layout.rows_before_data = header + 1;
  }
  if (!std::ranges::all_of(layout.names, IsUtf8))
    throw Failure("the header is not UTF-8; name the file's encoding with --encoding");
  layout.format = FindFormat(sample, layout.rows_before_data, options);
  return layout;
}

}  // namespace scorenet::cli
