#pragma once

#include <string>
#include <vector>

#include "server/labels/label_reader.h"

namespace scorenet {

// INVALID_ARGUMENT unless the labels differ enough to learn from them alone.
absl::Status CheckHasTwoClasses(const LabelledRows& labelled);

// Warnings about classes of a few rows, which may be slips of the keyboard. One that is another class but for
// its punctuation, or its way of saying yes, is an error.
absl::StatusOr<std::vector<std::string>> CheckRareClasses(const LabelledRows& labelled);

}  // namespace scorenet
