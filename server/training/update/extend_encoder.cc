#include "server/training/update/extend_encoder.h"

#include "server/encoding/field_inputs.h"
#include "server/encoding/level_index.h"
#include "server/training/fitting/element_counts.h"
#include "server/training/fitting/fit_field.h"
#include "server/training/fitting/fit_terms.h"
#include "server/training/typing/value_sample.h"

namespace scorenet {
namespace {

// Each has a whole row of first-layer weights.
constexpr size_t kMaxNewLevels = 20'000;

constexpr size_t kMaxKnots = 1'000;
constexpr float kLinearScale = 0.25F;

void AddLevels(const FieldProfile& profile, stored::Field& field, ExtendedEncoder& extended,
               size_t& missing) {
  stored::Terms& terms = *field.mutable_terms();
  const Vocabulary positions(std::span(terms.keys().data(), terms.keys_size()));
  const LevelIndex index(field);
  const bool is_ordered = !field.groups().empty() && field.groups(0).ordered();
  size_t added = 0;
  for (const Level& level : profile.SortedLevels()) {
    const Entry* known = positions.Find(level.key);
    const Cell spelled{.text = level.name};
    if (known == nullptr && !level.name.empty() && IsMissingOrNull(spelled, field.reading())) {
      missing += level.count;
      continue;
    }
    const int position = known != nullptr ? static_cast<int>(known->index) : terms.keys_size();
    if (known != nullptr ? !(field.has_rare_input() && terms.inputs(position) == field.rare_input())
                         : index.Find(spelled).has_value())
      continue;
    if (is_ordered) {
      return extended.warnings.push_back(fmt::format(
          "field {} has a level that its declared order lacks, so it was not learned", Quoted(field.name())));
    }
    if (++added > kMaxNewLevels) return;
    const uint32_t input = NewSparseInputs(1, extended.encoder);
    if (field.has_rare_input()) extended.copied_inputs.emplace_back(input, field.rare_input());
    known != nullptr ? terms.set_inputs(position, input) : AddTerm(level.key, input, terms);
    if (position == terms.names_size() && level.MayBeNamed()) terms.add_names(level.name);
  }
}

// Adds knots for values outside the field's range. Each starts with the weights of the nearer end knot.
void ExtendKnots(const ValueSample& values, stored::Field& field, ExtendedEncoder& extended) {
  const std::vector<double> old(field.knots().begin(), field.knots().end());
  if (values.count() == 0 || old.size() > kMaxKnots) return;
  std::vector<double> knots = ChooseKnots(values);
  std::erase_if(knots, [&](double knot) { return knot >= old.front() && knot <= old.back(); });
  if (knots.empty()) return;
  const size_t below = std::ranges::lower_bound(knots, old.front()) - knots.begin();
  knots.insert(knots.begin() + static_cast<ptrdiff_t>(below), old.begin(), old.end());
  stored::Group& group = *field.mutable_groups(0);
  const uint32_t begin = NewSparseInputs(knots.size(), extended.encoder);
  for (size_t i = 0; i < knots.size(); ++i) {
    const size_t nearest = std::clamp(i, below, below + old.size() - 1);
    (nearest == i ? extended.moved : extended.copied_inputs)
        .emplace_back(begin + i, group.begin() + nearest - below);
  }
  field.mutable_knots()->Assign(knots.begin(), knots.end());
  group.set_begin(begin);
  group.set_size(knots.size());
}

FieldProfile StartProfile(const stored::Field& field) {
  FieldProfile profile{
      .name = field.name(), .declared = field.type(), .reading = field.reading(), .unit_word = field.unit()};
  for (int i = 0; i < field.terms().keys_size() && field.type() == v1::NUMBER; ++i)
    profile.specials.push_back({.key = field.terms().keys(i)});
  return profile;
}

absl::Status ExtendRecords(const Encoder& encoder, const Spool& spool, const ExtendOptions& options,
                           ThreadPool& workers, ExtendedEncoder& extended) {
  auto& fields = *extended.encoder.mutable_fields();
  std::vector<FieldProfile> profiles;
  for (const stored::Field& field : fields) profiles.push_back(StartProfile(field));
  RETURN_IF_ERROR(
      spool.ForEach(encoder.binder(), [&](const Table& table, std::span<const FieldCells> columns) {
        workers.ForEach(profiles.size(), [&](size_t i) { profiles[i].Add(table, columns[i]); });
      }));
  std::vector<std::pair<int, TermFitter>> fitters;
  for (int i = 0; i < fields.size(); ++i) {
    stored::Field& field = fields[i];
    const FieldProfile& profile = profiles[i];
    size_t missing = profile.MissingAs(field.type());
    if (field.type() == v1::CATEGORY) AddLevels(profile, field, extended, missing);
    if (missing > 0 && !field.has_missing_input())
      field.set_missing_input(NewSparseInputs(1, extended.encoder));
    if (options.extends_knots && IsPiecewiseLinear(field))
      ExtendKnots(profile.ValuesAs(field.type()), field, extended);
    if (HasTerms(field)) fitters.emplace_back(i, TermFitter(field, profile.rows, profile.bytes));
  }
  if (fitters.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(
      spool.ForEach(encoder.binder(), [&](const Table& table, std::span<const FieldCells> columns) {
        for (auto& [i, fitter] : fitters) fitter.Add(table, columns[i], workers);
      }));
  for (auto& [i, fitter] : fitters) {
    const size_t room = options.max_wide - std::min<size_t>(options.max_wide, fields[i].terms().keys_size());
    fitter.Finish(options.all_rows, room, extended.encoder);
  }
  return absl::OkStatus();
}

// Re-standardises each dense element that was constant, or whose mean has moved over 3 standard deviations.
void RescaleElements(std::span<const ElementCounts> elements, double rows, stored::Vectors& vectors) {
  for (const ElementCounts& element : elements) {
    const auto found = std::ranges::lower_bound(vectors.dense_elements(), element.index);
    if (found == vectors.dense_elements().end() || *found != element.index) continue;
    const auto i = static_cast<int>(found - vectors.dense_elements().begin());
    vectors.set_lows(i, std::min(vectors.lows(i), element.min));
    vectors.set_highs(i, std::max(vectors.highs(i), element.max));
    const double mean = element.sum / rows;
    const auto spread = static_cast<float>(std::sqrt(std::max(0.0, element.squares / rows - mean * mean)));
    const bool has_moved =
        vectors.scales(i) == 0 || std::abs(mean - vectors.shifts(i)) * vectors.scales(i) > 3;
    if (!has_moved || !std::isnormal(spread) || !std::isnormal(1 / spread)) continue;
    vectors.set_shifts(i, static_cast<float>(mean));
    vectors.set_scales(i, 1 / spread);
  }
}

absl::Status ExtendVectors(const Spool& spool, const ExtendOptions& options, stored::Encoder& encoder) {
  stored::Vectors& vectors = *encoder.mutable_vectors();
  ASSIGN_OR_RETURN(const std::vector<ElementCounts> elements, CountElements(spool));
  if (options.extends_knots) RescaleElements(elements, static_cast<double>(spool.rows()), vectors);
  const bool is_wide = !vectors.wide().keys().empty();
  stored::Terms& terms = is_wide ? *vectors.mutable_wide() : *vectors.mutable_sparse();
  const Vocabulary known(terms);
  for (const ElementCounts& element : elements) {
    if (known.Find(element.index) != nullptr ||
        std::ranges::binary_search(vectors.dense_elements(), element.index))
      continue;
    if (!is_wide) {
      AddTerm(element.index, NewSparseInputs(1, encoder), SparseScale(element), terms);
    } else if (encoder.wide() < options.max_wide) {
      // Without row normalisation, give a new element about the value that a rare one would have with it.
      const float scale = vectors.squash() ? Idf(element.count, static_cast<double>(options.all_rows))
                                           : SparseScale(element) * kLinearScale;
      AddTerm(element.index, NewWideInputs(1, encoder), scale, terms);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ExtendedEncoder> Extend(const Encoder& encoder, const Spool& spool,
                                       const ExtendOptions& options, ThreadPool& workers) {
  ExtendedEncoder extended{encoder.stored()};
  RETURN_IF_ERROR(encoder.stored().has_vectors() ? ExtendVectors(spool, options, extended.encoder)
                                                 : ExtendRecords(encoder, spool, options, workers, extended));
  return extended;
}

}  // namespace scorenet
