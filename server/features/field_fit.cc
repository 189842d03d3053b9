#include "server/features/field_fit.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/features/keys.h"
#include "server/features/knots.h"
#include "server/features/vocabulary.h"

namespace scorenet {
namespace {

// Every input of a group is stepped in every batch, so a category with more levels goes without one.
constexpr size_t kMaxGroupedLevels = 64;
constexpr size_t kMaxOwnLevels = 20'000;

class FieldFitter {
 public:
  FieldFitter(const Profile& profile, int direction, stored::Encoder& encoder)
      : profile_(profile), direction_(direction), encoder_(encoder), field_(*encoder.add_fields()) {}

  stored::Field& field() { return field_; }

  void FitNumber(bool words_are_special) {
    AddScale(profile_.numbers);
    for (const Level& special : words_are_special ? profile_.SortedLevels() : profile_.specials) {
      AddLevel(special, NewSparseInputs(1, encoder_));
    }
    const auto commonest =
        std::ranges::max_element(profile_.units, {}, [](const auto& unit) { return unit.second; });
    field_.set_unit(commonest != profile_.units.end() && profile_.unit_word.empty()
                        ? std::string(commonest->first)
                        : profile_.unit_word);
  }

  void FitDate() {
    AddScale(profile_.days);
    // The months and weekdays would break a constraint, and over a few days only repeat the scale.
    if (direction_ != 0 || profile_.days.max() - profile_.days.min() < 14) return;
    AddGroup(12, false);
    AddGroup(7, false);
  }

  void FitBoolean() {
    const uint32_t first = AddGroup(2, true);
    AddLevel({.key = 0, .name = "false"}, first);
    AddLevel({.key = 1, .name = "true"}, first + 1);
  }

  absl::Status FitOrdered(const std::vector<std::string>& order) {
    absl::flat_hash_set<uint64_t> keys;
    uint32_t input = AddGroup(order.size(), true);
    for (const std::string& name : order) {
      const uint64_t key = CategoryKey({.text = name}, {});
      if (!keys.insert(key).second)
        return Invalid("the order of field {} has {} twice", Quoted(profile_.name), Quoted(name));
      AddLevel({.key = key, .name = name}, input++);
    }
    for (const Level& level : profile_.SortedLevels()) {
      if (keys.contains(level.key)) continue;
      return Invalid("field {} has the level {}, which its declared order lacks", Quoted(profile_.name),
                     Quoted(level.name));
    }
    return absl::OkStatus();
  }

  void FitCategory() {
    const std::vector<Level> levels = profile_.SortedLevels();
    const size_t least = profile_.rows < 100 ? 1 : 3;
    const size_t own = std::min<size_t>(
        std::ranges::count_if(levels, [least](const Level& l) { return l.count >= least; }), kMaxOwnLevels);
    const size_t inputs = own + (own < levels.size() ? 1 : 0);
    const uint32_t first =
        inputs <= kMaxGroupedLevels ? AddGroup(inputs, false) : NewSparseInputs(inputs, encoder_);
    if (own < levels.size()) field_.set_rare_input(first + own);
    for (size_t i = 0; i < levels.size(); ++i) {
      i < own ? AddLevel(levels[i], first + i)
              : AddTerm(levels[i].key, field_.rare_input(), *field_.mutable_terms());
    }
  }

 private:
  uint32_t AddGroup(size_t size, bool ordered) {
    stored::Group& group = *field_.add_groups();
    group.set_begin(NewSparseInputs(size, encoder_));
    group.set_size(size);
    group.set_ordered(ordered);
    group.set_direction(direction_);
    return group.begin();
  }

  void AddScale(const ValueSample& sample) {
    const std::vector<double> knots = ChooseKnots(sample);
    field_.mutable_knots()->Add(knots.begin(), knots.end());
    AddGroup(knots.size(), true);
  }

  void AddLevel(const Level& level, uint32_t input) {
    AddTerm(level.key, input, *field_.mutable_terms());
    field_.mutable_terms()->add_names(level.name);
  }

  const Profile& profile_;
  int direction_;
  stored::Encoder& encoder_;
  stored::Field& field_;
};

}  // namespace

uint32_t NewSparseInputs(size_t count, stored::Encoder& encoder) {
  encoder.set_sparse(encoder.sparse() + count);
  return encoder.sparse() - count;
}

uint32_t NewWideInputs(size_t count, stored::Encoder& encoder) {
  encoder.set_wide(encoder.wide() + count);
  return encoder.wide() - count;
}

absl::Status FitField(const Profile& profile, const Typing& typing, const Declaration& declaration,
                      int direction, stored::Encoder& encoder) {
  const v1::FieldType type = typing.type;
  if (direction != 0 && type != v1::NUMBER && type != v1::DATE && type != v1::BOOLEAN &&
      declaration.order.empty()) {
    return Invalid(
        "field {} is a {} with no order, so it cannot be increasing or decreasing; give its levels with "
        "--order (settings.orders)",
        Quoted(profile.name), v1::FieldType_Name(type));
  }
  FieldFitter fitter(profile, direction, encoder);
  fitter.field().set_name(profile.name);
  fitter.field().set_type(type);
  if (type == v1::NUMBER) fitter.FitNumber(typing.words_are_special);
  if (type == v1::DATE) fitter.FitDate();
  if (type == v1::BOOLEAN) fitter.FitBoolean();
  if (type == v1::CATEGORY && declaration.order.empty()) fitter.FitCategory();
  if (!declaration.order.empty()) RETURN_IF_ERROR(fitter.FitOrdered(declaration.order));
  if (profile.missing + (type == v1::NUMBER ? profile.dashes : 0) > 0)
    fitter.field().set_missing_input(NewSparseInputs(1, encoder));
  return absl::OkStatus();
}

}  // namespace scorenet
