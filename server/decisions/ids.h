#pragma once

#include "server/table/binding.h"

namespace scorenet {

// Each row's id: that of Rows.ids, or else the cell of the binder's only field, as text. If `is_required`, a
// row that has none is an error; otherwise its id is "".
absl::StatusOr<std::vector<std::string>> IdsOf(const Table& table, const FieldBinder& binder,
                                               bool is_required);

// The form in which an id is stored and looked up: trimmed, and a whole number without ".0". Letter case
// counts.
std::string NormalId(std::string_view id);

}  // namespace scorenet
