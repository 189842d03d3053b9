#pragma once

#include "server/training/typing/declarations.h"
#include "server/training/typing/field_profile.h"

// Chooses, at training time, the rules for parsing a field's cells. The model stores them.
namespace scorenet {

// For the first pass over a field, of which nothing is known yet.
stored::Reading DefaultReading();

// The final rules, from that pass's profile and the chosen type.
stored::Reading ChooseReading(const FieldProfile& profile, v1::FieldType type,
                              const Declaration& declaration);

// Notes on what the rules merged, took as missing or assumed. They quote no cell that only one row has.
std::vector<std::string> NotesOnReading(const FieldProfile& profile, v1::FieldType type);

}  // namespace scorenet
