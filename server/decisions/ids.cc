#include "server/decisions/ids.h"

#include "server/base/limits.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

absl::StatusOr<std::string> IdIn(const Cell& cell, double exact_below) {
  if (IsMissing(cell) || IsPythonNull(cell)) return "";
  if (cell.kind == Cell::Kind::kList || cell.kind == Cell::Kind::kObject)
    return Invalid("an id cannot be a list or an object");
  if (cell.kind == Cell::Kind::kNumber && std::abs(cell.number) >= exact_below)
    return Invalid(
        "an id this long loses digits as a floating-point number; send it as text or as an integer");
  if (cell.text.size() > limits::kIdBytes) return Invalid("an id may have {} bytes", limits::kIdBytes);
  std::string storage;
  return NormalId(Spelling(cell, storage));
}

}  // namespace

std::string NormalId(std::string_view id) {
  id = Trim(id);
  // As pandas writes a column of whole numbers that has a gap.
  const bool is_float = id.size() > 2 && id.ends_with(".0") &&
                        id.find_first_not_of("0123456789", id[0] == '-' ? 1 : 0) == id.size() - 2;
  return std::string(id.substr(0, id.size() - (is_float ? 2 : 0)));
}

absl::StatusOr<std::vector<std::string>> IdsOf(const Table& table, const FieldBinder& binder,
                                               bool is_required) {
  const std::string& field = binder.names()[0];
  std::vector<FieldCells> columns(1);
  if (!field.empty()) RETURN_IF_ERROR(binder.Bind(table, columns));
  std::vector<std::string> ids(table.rows);
  for (size_t row = 0; row < table.rows; ++row) {
    const Cell cell = table.ids.empty() ? columns[0][row] : Cell{.text = table.ids[row]};
    absl::StatusOr<std::string> id =
        IdIn(cell, columns[0].column != nullptr ? columns[0].column->exact_below : 0x1p53);
    if (!id.ok()) return table.CellError(row, field, id.status());
    ids[row] = *std::move(id);
    if (!is_required || !ids[row].empty()) continue;
    return Invalid(
        "{} has no id in {}, and the model records its decisions. To try rows out, use `back_test`",
        table.Where(row), table.has_vectors() ? "rows.ids" : "the field " + Quoted(field));
  }
  return ids;
}

}  // namespace scorenet
