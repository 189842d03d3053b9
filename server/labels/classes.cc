#include "server/labels/classes.h"

#include "server/parsing/level.h"
#include "server/parsing/parse.h"

namespace scorenet {

absl::StatusOr<uint32_t> Classes::Find(std::string_view name, std::string_view role) const {
  LabelIndex index;
  for (const std::string& each : names) index.Add(each);
  std::optional<uint32_t> found = index.Find({.text = name});
  const Parsed number = ParseNumber({.text = name});
  if (!found && number.kind == Parsed::Kind::kValue) found = index.Find(Cell::Number(number.value));
  if (found) return *found;
  return Invalid("{} {} is not one of the classes: {}. If the live version set it, drop it with `reset`",
                 role, Quoted(name), List());
}

std::string Classes::List() const {
  constexpr size_t kShown = 10;
  std::string list;
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i) list += (i > 0 ? ", " : "") + Quoted(names[i]);
  return names.size() > kShown ? fmt::format("{} and {} more", list, names.size() - kShown) : list;
}

bool LabelIndex::Add(std::string_view name) {
  const auto position = static_cast<uint32_t>(exact_.size());
  if (!exact_.try_emplace(LevelKey(name, Matching::kExact), position).second) return false;
  for (const auto& [positions, matching] :
       {std::pair{&any_case_, Matching::kAnyCase}, {&by_value_, Matching::kByValue}}) {
    const auto [entry, is_new] = positions->try_emplace(LevelKey(name, matching), position);
    if (!is_new) entry->second = kAmbiguous;
  }
  return true;
}

std::optional<uint32_t> LabelIndex::FindExact(const Cell& label) const {
  std::string storage;
  const auto found = exact_.find(std::string(Spelling(label, storage)));
  return found != exact_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<uint32_t> LabelIndex::Find(const Cell& label) const {
  const auto find = [&label](const Positions& positions, Matching matching) {
    std::string storage;
    const auto found = positions.find(std::string(LevelKey(label, matching, storage)));
    return found != positions.end() && found->second != kAmbiguous ? std::optional(found->second)
                                                                   : std::nullopt;
  };
  std::optional<uint32_t> position = FindExact(label);
  if (!position) position = find(any_case_, Matching::kAnyCase);
  return position || !label.is_number() ? position : find(by_value_, Matching::kByValue);
}

}  // namespace scorenet
