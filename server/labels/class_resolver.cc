#include "server/labels/class_resolver.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "server/base/limits.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

constexpr size_t kMaxSpellings = 10 * limits::kClasses;
constexpr size_t kMaxNotes = 20;

// The sort key of a class: numbers by value, then words, so that class order does not depend on row order.
auto RankOf(const std::string& name) {
  const Parsed number = ParseNumber({.text = name});
  return std::tuple(number.kind != Parsed::Kind::kValue, number.value, LevelKey(name));
}

}  // namespace

ClassResolver::ClassResolver(const v1::Settings& settings, const std::vector<std::string>& classes)
    : is_closed_(!classes.empty()) {
  for (const std::string& name : classes) {
    if (index_.Add(name)) classes_.names.push_back(name);
  }
  for (const auto& [from, to] :
       std::map<std::string, std::string>(settings.label_map().begin(), settings.label_map().end())) {
    if (rename_index_.Add(from)) renames_.emplace_back(from, to);
  }
  is_rename_used_.resize(renames_.size());
}

absl::StatusOr<uint32_t> ClassResolver::Resolve(const Cell& label, bool is_only_label) {
  std::string storage;
  spelling_ = Spelling(label, storage);
  auto found = by_spelling_.find(spelling_);
  if (found == by_spelling_.end()) {
    if (spelling_.size() > limits::kLabelBytes) {
      return Invalid("the label {} is longer than {} bytes; is `settings.label` the right field?",
                     Quoted(label), limits::kLabelBytes);
    }
    ASSIGN_OR_RETURN(const LabelSpelling spelled, ResolveNew(label, is_only_label));
    if (by_spelling_.size() == kMaxSpellings) return spelled.klass;
    found = by_spelling_.emplace(spelling_, spelled).first;
  }
  ++found->second.rows;
  return found->second.klass;
}

absl::StatusOr<ClassResolver::LabelSpelling> ClassResolver::ResolveNew(const Cell& label,
                                                                       bool is_only_label) {
  // A declared class is renamed only by its exact name.
  const std::optional<uint32_t> rename =
      is_closed_ && index_.FindExact(label) ? rename_index_.FindExact(label) : rename_index_.Find(label);
  if (rename) is_rename_used_[*rename] = true;
  const Cell name = rename ? Cell{.text = renames_[*rename].second} : label;
  LabelSpelling spelled{.is_renamed = rename.has_value()};
  if (IsBlank(name)) return spelled;
  if (const std::optional<uint32_t> known = index_.Find(name))
    return LabelSpelling{*known, 0, spelled.is_renamed};
  const bool may_be_class = !is_closed_ && is_only_label && EqualsInAnyCase(Trim(name.text), "na");
  if (IsMissing(name) && (is_closed_ || !rename) && !may_be_class) return spelled;
  if (is_closed_) {
    return Invalid(
        "the label {} is not one of the classes: {}. Rename it or leave it out with `label_map`; only Train "
        "can add a class, see `settings.classes`",
        Quoted(name), classes_.List());
  }
  if (classes_.names.size() == limits::kClasses)
    return Invalid("there are more than {} classes; is the label a number or an identifier?",
                   limits::kClasses);
  std::string storage;
  spelled.klass = classes_.names.size();
  index_.Add(classes_.names.emplace_back(Spelling(name, storage)));
  return spelled;
}

std::vector<bool> ClassResolver::FindMissingClasses(const std::vector<std::string>& names) const {
  std::vector<bool> is_missing(names.size());
  std::vector<std::string> others;
  for (size_t k = 0; k < names.size() && !is_closed_; ++k) {
    is_missing[k] = IsMissing({.text = names[k]});
    if (!is_missing[k]) others.push_back(names[k]);
  }
  for (const auto& [spelling, spelled] : by_spelling_) {
    if (spelled.klass != kNoClass && spelled.is_renamed) is_missing[spelled.klass] = false;
  }
  for (size_t k = 0; k < names.size(); ++k)
    is_missing[k] = is_missing[k] && !IsMissingMarkerALevel(names[k], others, by_spelling_.contains(""));
  return is_missing;
}

ClassResolver::FinalClasses ClassResolver::Finish() const {
  // A learned class goes by its commonest spelling.
  const std::map<std::string, LabelSpelling> spellings(by_spelling_.begin(), by_spelling_.end());
  std::vector<std::string> names = classes_.names;
  std::vector<size_t> most_rows(names.size());
  for (const auto& [spelling, spelled] : spellings) {
    if (is_closed_ || spelled.klass == kNoClass || spelled.is_renamed ||
        spelled.rows <= most_rows[spelled.klass])
      continue;
    most_rows[spelled.klass] = spelled.rows;
    names[spelled.klass] = spelling;
  }
  const std::vector<bool> is_missing = FindMissingClasses(names);
  std::vector<std::pair<decltype(RankOf("")), uint32_t>> order;
  for (uint32_t k = 0; k < names.size(); ++k) {
    if (!is_missing[k]) order.emplace_back(RankOf(names[k]), k);
  }
  if (!is_closed_) std::ranges::sort(order);
  FinalClasses settled{.positions = std::vector(names.size(), kNoClass)};
  for (const auto& [rank, k] : order) {
    settled.positions[k] = settled.names.size();
    settled.names.push_back(names[k]);
  }

  for (const auto& [spelling, spelled] : spellings) {
    if (spelled.is_renamed || spelling.empty() || settled.notes.size() == kMaxNotes) continue;
    if (spelled.klass == kNoClass || is_missing[spelled.klass]) {
      settled.notes.push_back(
          fmt::format("the label {} in {} was read as missing; if it is a class, list the classes with "
                      "`settings.classes`",
                      Quoted(spelling), Counted(spelled.rows, "row")));
    } else if (spelling != Trim(names[spelled.klass])) {
      settled.notes.push_back(
          fmt::format("the label {} in {} was joined with {}; to keep them apart, train with both in "
                      "`settings.classes`",
                      Quoted(spelling), Counted(spelled.rows, "row"), Quoted(names[spelled.klass])));
    } else if (!is_closed_ && IsMissing({.text = spelling})) {
      settled.notes.push_back(fmt::format(
          "the label {} was taken as a class; if it means unknown, leave it out with `settings.label_map`",
          Quoted(spelling)));
    }
  }
  for (size_t i = 0; i < renames_.size(); ++i) {
    if (!is_rename_used_[i])
      settled.warnings.push_back(
          fmt::format("the label map names {}, which no row has", Quoted(renames_[i].first)));
  }
  return settled;
}

}  // namespace scorenet
