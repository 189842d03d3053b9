#include "server/labels/label_checks.h"

#include "server/parsing/level.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// With more classes than this, rare ones are to be expected.
constexpr size_t kFewClasses = 50;

std::string WithoutPunctuation(const std::string& name) {
  std::string key = Fold(name);
  constexpr const char* kMarks = " .,;:!?'\"";
  key.erase(key.find_last_not_of(kMarks) + 1);
  return key.erase(0, key.find_first_not_of(" '\""));
}

}  // namespace

absl::Status CheckHasTwoClasses(const LabelledRows& labelled) {
  const Targets& targets = labelled.targets;
  if (labelled.classes.multi_label) {
    for (size_t i = targets.classes; i < targets.flags.size(); ++i) {
      if (targets.flags[i] != targets.flags[i - targets.classes]) return absl::OkStatus();
    }
    return Invalid(
        "every row has the same classes; training needs rows that differ. A row with an empty label cell is "
        "left out");
  }
  if (std::ranges::min(targets.labels) == std::ranges::max(targets.labels)) {
    return Invalid("every row has the one class {}; training needs at least two",
                   Quoted(labelled.classes.names[targets.labels[0]]));
  }
  if (targets.classes > kFewClasses && 2 * targets.classes > targets.rows()) {
    return Invalid("{} rows have {} classes; is the label a number or an identifier?", targets.rows(),
                   targets.classes);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> CheckRareClasses(const LabelledRows& labelled) {
  const std::vector<std::string>& names = labelled.classes.names;
  std::vector<std::string> warnings;
  if (names.size() > kFewClasses || labelled.classes.multi_label) return warnings;
  if (names.size() > 2 && AreBooleanSpellings(names)) {
    return Invalid(
        "the labels {} all spell yes or no; join them with `settings.label_map`, or list them with "
        "`settings.classes`",
        labelled.classes.List());
  }
  std::vector<size_t> counts(names.size());
  for (const uint32_t label : labelled.targets.labels) ++counts[label];
  for (size_t k = 0; k < names.size(); ++k) {
    for (size_t other = 0; other < names.size(); ++other) {
      if (counts[k] >= counts[other] || WithoutPunctuation(names[k]) != WithoutPunctuation(names[other]))
        continue;
      return Invalid(
          "the labels {} and {} differ only in punctuation; correct them, join them with "
          "`settings.label_map`, or list both with `settings.classes`",
          Quoted(names[k]), Quoted(names[other]));
    }
    if (counts[k] < 5 && 10 * counts[k] < std::ranges::max(counts)) {
      warnings.push_back(fmt::format(
          "class {} has only {} of the rows, too few to learn; if it is a typo, see `settings.label_map`",
          Quoted(names[k]), counts[k]));
    }
  }
  return warnings;
}

}  // namespace scorenet
