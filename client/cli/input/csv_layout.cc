#include "input/csv_layout.h"

#include <algorithm>
#include <map>

#include "failure.h"
#include "input/format_clues.h"
#include "input/input_file.h"
#include "wire/utf8.h"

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

  // Any text has spaces, so they separate columns only if the first line and nearly all others have as many.
  // R's quoted header lacks one.
  bool IsEven(const FileOptions& options, bool starts_with_quote) const {
    if (!is_valid || parser.rows() == 0 || 10 * rows_of_width < 9 * (parser.rows() - 1)) return false;
    if (!options.columns.empty()) return options.columns.size() == width;
    const size_t first = parser.row(0).size();
    return parser.rows() > 1 && rows_of_width > 1 &&
           (first == width || (first + 1 == width && starts_with_quote));
  }

  CsvSyntax syntax;
  CsvParser parser;
  bool is_valid = false;
  // The commonest.
  size_t width = 0;
  size_t rows_of_width = 0;
};

CsvSyntax FindSyntax(std::string_view start, bool is_whole, const FileOptions& options) {
  constexpr size_t kEnough = 1 << 16;
  const auto sample = [&](CsvSyntax syntax) {
    return Sample(syntax, start.substr(0, kEnough), is_whole && start.size() <= kEnough);
  };
  const auto try_out = [&](CsvSyntax syntax) { return sample(syntax).Merit(); };
  CsvSyntax best{options.separator.value_or(','), !options.no_quotes};
  auto best_merit = try_out(best);
  for (const CsvSyntax other : {CsvSyntax{';'}, {'\t'}, {'|'}, {'\t', false}}) {
    const CsvSyntax syntax{other.separator, other.has_quotes && !options.no_quotes};
    if (options.separator.value_or(syntax.separator) != syntax.separator) continue;
    if (const auto merit = try_out(syntax); std::get<0>(merit) > 0 && merit > best_merit)
      std::tie(best, best_merit) = std::pair(syntax, merit);
  }
  if (options.separator.value_or(' ') != ' ') return best;
  for (const bool joins_separators : {false, true}) {
    const Sample spaced = sample({' ', !options.no_quotes, joins_separators});
    if ((options.separator || spaced.IsEven(options, start.starts_with('"'))) && spaced.width > 1 &&
        spaced.rows_of_width > std::get<0>(best_merit))
      std::tie(best, best_merit) = std::pair(spaced.syntax, spaced.Merit());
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

// Fills in what the rows under the header show.
void StudyRows(const Sample& sample, const FileOptions& options, CsvLayout& layout) {
  std::vector<FormatClues> clues(layout.names.size());
  bool has_rows = false;
  for (size_t i = layout.rows_before_data; i < sample.parser.rows(); ++i) {
    const CsvRow row = sample.parser.row(i);
    if (row.size() < clues.size()) continue;
    for (size_t cell = 0; cell < clues.size(); ++cell) clues[cell].Add(row[cell]);
    if (row.UsedWidth() < 2) continue;
    has_rows = true;
    layout.starts_with_phrases = layout.starts_with_phrases || row[0].find(' ') != std::string_view::npos;
  }
  layout.starts_with_phrases = layout.starts_with_phrases || !has_rows;
  layout.formats = SettleFormats(clues, sample.syntax.separator, options);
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
  StudyRows(sample, options, layout);
  return layout;
}

}  // namespace scorenet::cli
