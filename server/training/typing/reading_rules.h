#pragma once

#include "server/training/typing/declarations.h"
#include "server/training/typing/field_profile.h"

// Settles, once, how a field's cells are read. The model stores the result.
namespace scorenet {

// For the first pass over a field, of which nothing is known yet.
stored::Reading FirstReading();

// From that pass, and the type chosen.
stored::Reading SettleReading(const FieldProfile& profile, v1::FieldType type,
                              const Declaration& declaration);

// What the settled reading has joined, taken as missing or assumed. It quotes no cell that only one row has.
std::vector<std::string> NotesOnReading(const FieldProfile& profile, v1::FieldType type);

}  // namespace scorenet
