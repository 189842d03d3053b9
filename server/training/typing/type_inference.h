#pragma once

#include <string>

#include "server/base/status.h"
#include "server/training/typing/field_profile.h"

// Infers a field's type from its profile.
namespace scorenet {

struct TypeChoice {
  v1::FieldType type = v1::INFERRED;
  // Why the field is of no use, if so.
  std::string left_out;
  // A choice that the caller should check. It quotes no cell.
  std::string warning;
  // Of a number field: its few recurring words are special values.
  bool words_are_special = false;
};

// The word that most of the field's numbers are written with, as in "850 sqft", or "". Numbers in several
// such units are an error.
absl::StatusOr<std::string> FindUnitWord(const FieldProfile& profile);

// Chooses a field's type, or fails, citing the cells that do not fit. A model's only field is never left out
// as an identifier, and is more readily taken as text.
absl::StatusOr<TypeChoice> ChooseType(const FieldProfile& profile, bool is_only_field);

}  // namespace scorenet
