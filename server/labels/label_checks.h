#pragma once

#include <string>
#include <vector>

#include "server/labels/label_reader.h"

// Sanity checks on the labels of a training set.
namespace scorenet {

// INVALID_ARGUMENT if all rows have the same labels, or if so many classes occur that they look like ids.
absl::Status CheckHasTwoClasses(const LabelledRows& labelled);

// Warns of classes with very few rows, which may be typos. It is an error if two classes differ only in
// punctuation, or if three or more all spell yes or no.
absl::StatusOr<std::vector<std::string>> CheckRareClasses(const LabelledRows& labelled);

}  // namespace scorenet
