#include "server/training/typing/field_catalog.h"

#include <algorithm>
#include <cmath>

#include "server/base/limits.h"
#include "server/parsing/bag.h"
#include "server/table/members.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// A bag's keys are open-ended, so only this many are listed: of one object, and of all.
constexpr size_t kMaxMembers = 1'000;
constexpr size_t kMaxAllMembers = 10 * limits::kFields;

absl::Status TooManyFields() { return Exhausted("rows may have {} fields", limits::kFields); }

}  // namespace

absl::Status FieldCatalog::Add(const Column& column) {
  const auto [entry, is_new] = root_.members.try_emplace(column.key);
  Node& node = entry->second;
  if (is_new) node.name = column.name;
  const bool has_objects = column.Has(Cell::Kind::kObject);
  for (size_t row = 0; row < column.size() && (has_objects || !node.has_other_values); ++row)
    AddCell(column[row], node);
  return root_.members.size() <= limits::kFields ? absl::OkStatus() : TooManyFields();
}

void FieldCatalog::AddCell(const Cell& cell, Node& node) {
  ++node.present;
  if (cell.kind != Cell::Kind::kObject) {
    node.has_other_values = node.has_other_values || !IsMissing(cell);
    return;
  }
  ++node.objects;
  const Members members(cell);
  for (size_t i = 0; i < members.size(); ++i) {
    const Members::Member member = members[i];
    const double amount = node.has_only_amounts ? ParseAmount(member.cell).value_or(HUGE_VAL) : HUGE_VAL;
    node.has_only_amounts = amount != HUGE_VAL;
    auto child = node.members.find(member.key);
    if (child == node.members.end()) {
      if (node.members.size() == kMaxMembers || members_ == kMaxAllMembers ||
          node.name.size() + member.name.size() >= limits::kFieldNameBytes) {
        node.overflows = true;
        continue;
      }
      ++members_;
      child =
          node.members.emplace(member.key, Node{.name = fmt::format("{}.{}", node.name, member.name)}).first;
    }
    if (std::isfinite(amount)) child->second.magnitudes += std::log1p(std::abs(amount));
    AddCell(member.cell, child->second);
  }
}

bool FieldCatalog::IsRecord(const Node& node, const IsNamed& is_named) {
  if (node.members.empty() || node.has_other_values || is_named(node.name)) return false;
  size_t regular = 0;
  size_t common = 0;
  double smallest = HUGE_VAL;
  double largest = 0;
  for (const auto& [key, member] : node.members) {
    if (is_named(member.name)) return true;
    regular += 10 * member.present >= 9 * node.objects ? 1 : 0;
    if (2 * member.present < node.objects) continue;
    ++common;
    smallest = std::min(smallest, member.magnitudes / static_cast<double>(member.present));
    largest = std::max(largest, member.magnitudes / static_cast<double>(member.present));
  }
  // A record whose nulls are omitted still has members of unlike sizes, whereas a bag's amounts share a unit.
  if (largest - smallest > std::log(20)) regular = common;
  return !node.has_only_amounts || (!node.overflows && 4 * regular >= 3 * node.members.size());
}

absl::Status FieldCatalog::ListFields(const Node& node, const IsNamed& is_named,
                                      std::map<std::string, std::string>& fields) {
  for (const auto& [key, member] : node.members) {
    if (!IsRecord(member, is_named)) {
      fields.try_emplace(Fold(member.name), member.name);
    } else if (member.overflows) {
      return Invalid(
          "field {} holds objects with over {} different members, or very long names; leave it out with "
          "`settings.ignore`",
          Quoted(member.name), kMaxMembers);
    } else {
      RETURN_IF_ERROR(ListFields(member, is_named, fields));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> FieldCatalog::Fields(const IsNamed& is_named) const {
  std::map<std::string, std::string> by_key;
  RETURN_IF_ERROR(ListFields(root_, is_named, by_key));
  if (by_key.size() > limits::kFields) return TooManyFields();
  std::vector<std::string> names;
  names.reserve(by_key.size());
  for (auto& [key, name] : by_key) names.push_back(std::move(name));
  return names;
}

std::vector<std::string> FieldCatalog::AllNames() const {
  std::vector<std::string> names;
  for (std::vector<const Node*> waiting = {&root_}; !waiting.empty();) {
    const Node* node = waiting.back();
    waiting.pop_back();
    for (const auto& [key, member] : node->members) {
      names.push_back(member.name);
      waiting.push_back(&member);
    }
  }
  return names;
}

}  // namespace scorenet
