#include "server/training/fitting/fit_field.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/encoding/keys.h"
#include "server/encoding/level_index.h"
#include "server/encoding/reading.h"
#include "server/text/vocabulary.h"
#include "server/training/typing/value_sample.h"

namespace scorenet {
namespace {

// The optimizer updates all inputs of an InputGroup in every batch, so larger categories are not grouped.
constexpr size_t kMaxGroupedLevels = 64;
constexpr size_t kMaxOwnLevels = 20'000;

class FieldFitter {
 public:
  FieldFitter(const FieldProfile& profile, int direction, stored::Encoder& encoder)
      : profile_(profile), direction_(direction), encoder_(encoder), field_(*encoder.add_fields()) {}

  stored::Field& field() { return field_; }

  void FitNumber(bool words_are_special) {
    AddScale(profile_.numbers);
    for (const Level& special : words_are_special ? profile_.SortedLevels() : profile_.specials) {
      AddLevel(special, NewSparseInputs(1, encoder_), !words_are_special || special.MayBeNamed());
    }
    const auto commonest =
        std::ranges::max_element(profile_.units, {}, [](const auto& unit) { return unit.second; });
    field_.set_unit(commonest != profile_.units.end() && profile_.unit_word.empty()
                        ? std::string(commonest->first)
                        : profile_.unit_word);
  }

  void FitDate() {
    AddScale(profile_.days);
    if (direction_ == 0 && profile_.hours.runs().size() > 1) {
      const std::vector<double> knots = ChooseKnots(profile_.hours);
      field_.mutable_time_knots()->Add(knots.begin(), knots.end());
      AllocateGroup(knots.size(), true, *field_.mutable_time_group());
    }
    // Month and weekday inputs would break a monotonic constraint, and add nothing over a span of a few days.
    if (direction_ != 0 || profile_.days.max() - profile_.days.min() < 14) return;
    AddGroup(12, false);
    AddGroup(7, false);
  }

  void FitTime() { AddScale(profile_.times); }

  void FitBoolean() {
    const uint32_t first = AddGroup(2, true);
    AddLevel({.key = 0, .name = "false"}, first);
    AddLevel({.key = 1, .name = "true"}, first + 1);
  }

  absl::Status FitOrdered(const std::vector<std::string>& order) {
    absl::flat_hash_set<uint64_t> keys;
    uint32_t input = AddGroup(order.size(), true);
    for (const std::string& name : order) {
      const uint64_t key = CategoryKey({.text = name}, MatchingOf(profile_.reading));
      if (!keys.insert(key).second)
        return Invalid("the order of field {} has {} twice", Quoted(profile_.name), Quoted(name));
      AddLevel({.key = key, .name = name}, input++);
    }
    const LevelIndex index(field_);
    for (const Level& level : profile_.SortedLevels()) {
      if (index.Find({.text = level.name}) || keys.contains(level.key)) continue;
      if (IsPythonNull({.text = level.name})) {
        has_nulls_ = true;
        continue;
      }
      return Invalid("field {} has the level {}, which its declared order lacks", Quoted(profile_.name),
                     Quoted(level.name));
    }
    return absl::OkStatus();
  }

  void FitCategory(size_t least) {
    const std::vector<Level> levels = profile_.SortedLevels();
    const size_t own = std::min<size_t>(
        std::ranges::count_if(levels, [least](const Level& l) { return l.count >= least; }), kMaxOwnLevels);
    const size_t inputs = own + (own < levels.size() ? 1 : 0);
    const uint32_t first =
        inputs <= kMaxGroupedLevels ? AddGroup(inputs, false) : NewSparseInputs(inputs, encoder_);
    if (own < levels.size()) field_.set_rare_input(first + own);
    for (size_t i = 0; i < levels.size(); ++i)
      AddLevel(levels[i], i < own ? first + i : field_.rare_input(), i < own && levels[i].MayBeNamed());
  }

  void FitMissing() {
    if (has_nulls_ || profile_.MissingAs(field_.type()) > 0)
      field_.set_missing_input(NewSparseInputs(1, encoder_));
  }

 private:
  uint32_t AddGroup(size_t size, bool ordered) { return AllocateGroup(size, ordered, *field_.add_groups()); }

  uint32_t AllocateGroup(size_t size, bool ordered, stored::Group& group) {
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

  // The named levels must come first.
  void AddLevel(const Level& level, uint32_t input, bool is_named = true) {
    AddTerm(level.key, input, *field_.mutable_terms());
    if (is_named) field_.mutable_terms()->add_names(level.name);
  }

  const FieldProfile& profile_;
  int direction_;
  stored::Encoder& encoder_;
  stored::Field& field_;
  bool has_nulls_ = false;
};

}  // namespace

void DescribeRange(const stored::Field& field, v1::FieldInfo& info) {
  if (field.knots().empty()) return;
  info.set_min(field.knots(0));
  info.set_max(*field.knots().rbegin());
}

uint32_t NewSparseInputs(size_t count, stored::Encoder& encoder) {
  encoder.set_sparse(encoder.sparse() + count);
  return encoder.sparse() - count;
}

uint32_t NewWideInputs(size_t count, stored::Encoder& encoder) {
  encoder.set_wide(encoder.wide() + count);
  return encoder.wide() - count;
}

absl::Status FitField(const FieldProfile& profile, const TypeChoice& typing, const Declaration& declaration,
                      int direction, size_t min_level_rows, stored::Encoder& encoder) {
  const v1::FieldType type = typing.type;
  if (direction != 0 && type != v1::NUMBER && type != v1::DATE && type != v1::TIME && type != v1::BOOLEAN &&
      declaration.order.empty()) {
    return Invalid(
        "field {} is a {} with no order, so it cannot be increasing or decreasing; give its levels with "
        "`settings.orders`",
        Quoted(profile.name), v1::FieldType_Name(type));
  }
  FieldFitter fitter(profile, direction, encoder);
  fitter.field().set_name(profile.name);
  fitter.field().set_type(type);
  *fitter.field().mutable_reading() = profile.reading;
  if (type == v1::NUMBER) fitter.FitNumber(typing.words_are_special);
  if (type == v1::DATE) fitter.FitDate();
  if (type == v1::TIME) fitter.FitTime();
  if (type == v1::BOOLEAN) fitter.FitBoolean();
  if (type == v1::CATEGORY && declaration.order.empty()) fitter.FitCategory(min_level_rows);
  if (!declaration.order.empty()) RETURN_IF_ERROR(fitter.FitOrdered(declaration.order));
  fitter.FitMissing();
  return absl::OkStatus();
}

}  // namespace scorenet
