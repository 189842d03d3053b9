#include "server/registry/compatibility.h"

#include <algorithm>

#include "server/table/field_names.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

std::string VectorChange(const stored::Vectors& live, const stored::Vectors& next) {
  if (live.width() != next.width())
    return fmt::format("it takes vectors of width {}, and not {} (0 is any)", next.width(), live.width());
  const auto same = [](const std::string& a, const std::string& b) { return Fold(a) == Fold(b); };
  const bool both_named = !live.names().empty() && !next.names().empty();
  return both_named && !std::ranges::equal(live.names(), next.names(), same) ? "its elements have other names"
                                                                             : "";
}

// Whether two number fields hardly overlap and lie 20 times apart, as amounts in euros and in cents do.
bool DifferInScale(const stored::Field& a, const stored::Field& b) {
  if (a.type() != v1::NUMBER || std::min(a.knots_size(), b.knots_size()) < 10) return false;
  const auto quantile = [](const stored::Field& field, int percent) {
    return field.knots(field.knots_size() * percent / 100);
  };
  const auto is_below = [&](const stored::Field& low, const stored::Field& high) {
    return quantile(low, 25) > 0 && 20 * quantile(low, 50) < quantile(high, 50) &&
           quantile(low, 90) < quantile(high, 25);
  };
  return is_below(a, b) || is_below(b, a);
}

std::string FieldChange(const stored::Encoder& live, const stored::Encoder& next) {
  absl::flat_hash_map<std::string, const stored::Field*> before;
  for (const stored::Field& field : live.fields()) before[LooseKey(Fold(field.name()))] = &field;
  for (const stored::Field& field : live.fields()) before[Fold(field.name())] = &field;
  for (const stored::Field& field : next.fields()) {
    auto found = before.find(Fold(field.name()));
    if (found == before.end()) found = before.find(LooseKey(Fold(field.name())));
    if (found == before.end() && field.reading().optional()) continue;
    if (found == before.end()) return fmt::format("it needs the new field {}", Quoted(field.name()));
    const stored::Field& old = *found->second;
    if (old.reading().optional() && !field.reading().optional())
      return fmt::format("it needs the field {}, which callers may leave out today", Quoted(field.name()));
    // Words are still read as they were sent, whether as a category or as text.
    const auto is_words = [](const stored::Field& f) {
      return f.type() == v1::CATEGORY || f.type() == v1::TEXT;
    };
    if (field.type() != old.type() && !(is_words(field) && is_words(old))) {
      return fmt::format("field {} is now a {}, and was a {}", Quoted(field.name()),
                         v1::FieldType_Name(field.type()), v1::FieldType_Name(old.type()));
    }
    if (DifferInScale(field, old))
      return fmt::format("the values of field {} are on another scale, as if in another unit",
                         Quoted(field.name()));
    if (field.unit() != old.unit() &&
        (field.unit() == "%" || old.unit() == "%" || (!field.unit().empty() && !old.unit().empty()))) {
      return fmt::format("the unit of field {} is now {}, and was {}", Quoted(field.name()),
                         Quoted(field.unit()), Quoted(old.unit()));
    }
  }
  return "";
}

std::string ScaleOf(const v1::Scorecard& card) {
  return fmt::format("{},{},{}", card.base_score(), card.base_odds(), card.points_to_double());
}

}  // namespace

std::string Incompatibility(const Model& live, const Model& next) {
  if (live.classes.multi_label != next.classes.multi_label)
    return next.classes.multi_label ? "it is multi-label" : "it is not multi-label";
  if (live.classes.names != next.classes.names)
    return fmt::format("its classes are {}, and not {}", next.classes.List(), live.classes.List());
  if (live.decision.has_positive() && next.decision.has_positive() &&
      live.decision.positive() != next.decision.positive()) {
    return "it has another positive class, which reverses its points and reasons";
  }
  if (live.decision.has_scorecard() && !next.decision.has_scorecard()) return "it gives no points";
  if (live.decision.has_scorecard() &&
      ScaleOf(live.decision.scorecard()) != ScaleOf(next.decision.scorecard())) {
    return fmt::format("its scorecard is {}, and not {}", ScaleOf(next.decision.scorecard()),
                       ScaleOf(live.decision.scorecard()));
  }
  const stored::Encoder& before = live.encoder->stored();
  const stored::Encoder& after = next.encoder->stored();
  if (before.has_vectors() != after.has_vectors())
    return after.has_vectors() ? "it takes vectors, and not records" : "it takes records, and not vectors";
  return after.has_vectors() ? VectorChange(before.vectors(), after.vectors()) : FieldChange(before, after);
}

}  // namespace scorenet
