#include "input/reasons_file.h"

#include "absl/strings/ascii.h"
#include "failure.h"
#include "input/id_tap.h"
#include "input/row_file.h"
#include "wire/utf8.h"

namespace scorenet::cli {
namespace {

// The trimmed cells of the column that has one of the names.
std::vector<std::string> CellsUnder(std::initializer_list<std::string_view> names, const v1::Rows& rows,
                                    const std::string& path) {
  for (const v1::Column& column : rows.columns()) {
    if (!std::ranges::contains(names, absl::AsciiStrToLower(absl::StripAsciiWhitespace(column.name()))))
      continue;
    std::vector<std::string> cells = OrFail(TextsOf(column));
    for (std::string& cell : cells) {
      if (!IsUtf8(cell)) throw Failure("{} is not UTF-8; name its encoding with --encoding", path);
      absl::StripAsciiWhitespace(&cell);
    }
    return cells;
  }
  throw Failure("{} has no column \"{}\"; its header must be field,code,wording", path, *names.begin());
}

}  // namespace

void ReadReasons(const std::string& path, const std::string& encoding, v1::Settings& settings) {
  FileOptions options;
  options.encoding = encoding;
  // A field may well be named "total".
  options.keeps_doubtful_rows = true;
  RowFile file(path, options);
  for (v1::Rows rows; OrFail(file.Next(rows)); rows.Clear()) {
    const std::vector<std::string> fields = CellsUnder({"field", "column"}, rows, path);
    const std::vector<std::string> codes = CellsUnder({"code"}, rows, path);
    const std::vector<std::string> wordings =
        CellsUnder({"wording", "reason", "text", "description"}, rows, path);
    for (size_t row = 0; row < fields.size(); ++row) {
      v1::ReasonCode& reason = *settings.add_reasons();
      reason.set_field(fields[row]);
      reason.set_code(codes[row]);
      reason.set_wording(wordings[row]);
    }
  }
  if (settings.reasons().empty()) throw Failure("{} has no reasons", path);
}

}  // namespace scorenet::cli
