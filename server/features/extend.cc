#include "server/features/extend.h"

#include <optional>

#include "server/features/element_counts.h"
#include "server/features/field_fit.h"
#include "server/features/term_fit.h"

namespace scorenet {
namespace {

// Each has a whole row of first-layer weights.
constexpr size_t kMaxNewLevels = 20'000;

constexpr float kLinearScale = 0.25F;

void AddLevels(const Profile& profile, stored::Field& field, ExtendedEncoder& extended) {
  stored::Terms& terms = *field.mutable_terms();
  const Vocabulary positions(std::span(terms.keys().data(), terms.keys_size()));
  const bool is_ordered = !field.groups().empty() && field.groups(0).ordered();
  size_t added = 0;
  for (const Level& level : profile.SortedLevels()) {
    const Entry* known = positions.Find(level.key);
    const int position = known != nullptr ? static_cast<int>(known->index) : terms.keys_size();
    if (known != nullptr && !(field.has_rare_input() && terms.inputs(position) == field.rare_input()))
      continue;
    if (is_ordered) {
      return extended.warnings.push_back(
          fmt::format("field {} has the level {}, which its declared order lacks, so it was not learned",
                      Quoted(field.name()), Quoted(level.name)));
    }
    if (++added > kMaxNewLevels) return;
    const uint32_t input = NewSparseInputs(1, extended.encoder);
    if (field.has_rare_input()) extended.heirs.emplace_back(input, field.rare_input());
    known != nullptr ? terms.set_inputs(position, input) : AddTerm(level.key, input, terms);
    if (position == terms.names_size()) terms.add_names(level.name);
  }
}

absl::Status ExtendRecords(const Encoder& encoder, const Spool& spool, size_t all_rows, size_t max_wide,
                           Workers& workers, ExtendedEncoder& extended) {
  auto& fields = *extended.encoder.mutable_fields();
  std::vector<Profile> profiles;
  for (const stored::Field& field : fields)
    profiles.push_back({.name = field.name(), .declared = field.type()});
  std::vector<const Column*> columns;
  RETURN_IF_ERROR(spool.ForEach([&](const Table& table) {
    RETURN_IF_ERROR(encoder.Bind(table, columns));
    workers.ForEach(profiles.size(), [&](size_t i) { profiles[i].Add(table, *columns[i]); });
    return absl::OkStatus();
  }));
  for (int i = 0; i < fields.size(); ++i) {
    stored::Field& field = fields[i];
    const Profile& profile = profiles[i];
    if (profile.missing + profile.dashes > 0 && !field.has_missing_input())
      field.set_missing_input(NewSparseInputs(1, extended.encoder));
    if (field.type() == v1::CATEGORY) AddLevels(profile, field, extended);
    if (!HasTerms(field)) continue;
    TermFitter fitter(field, profile.rows, profile.bytes);
    RETURN_IF_ERROR(spool.ForEach([&](const Table& table) {
      RETURN_IF_ERROR(encoder.Bind(table, columns));
      fitter.Add(table, *columns[i], workers);
      return absl::OkStatus();
    }));
    fitter.Finish(all_rows, max_wide - std::min<size_t>(max_wide, field.terms().keys_size()),
                  extended.encoder);
  }
  return absl::OkStatus();
}

absl::Status ExtendVectors(const Spool& spool, size_t all_rows, size_t max_wide, stored::Encoder& encoder) {
  stored::Vectors& vectors = *encoder.mutable_vectors();
  ASSIGN_OR_RETURN(const std::vector<ElementCounts> elements, CountElements(spool));
  const bool is_wide = !vectors.wide().keys().empty();
  stored::Terms& terms = is_wide ? *vectors.mutable_wide() : *vectors.mutable_sparse();
  const Vocabulary known(terms);
  for (const ElementCounts& element : elements) {
    if (known.Find(element.index) != nullptr ||
        std::ranges::binary_search(vectors.dense_elements(), element.index))
      continue;
    if (!is_wide) {
      AddTerm(element.index, NewSparseInputs(1, encoder), SparseScale(element), terms);
    } else if (encoder.wide() < max_wide) {
      // Where rows are not scaled to unit length, a new element gets about the size that a rare one has
      // there.
      const float scale = vectors.squash() ? Rarity(element.count, static_cast<double>(all_rows))
                                           : SparseScale(element) * kLinearScale;
      AddTerm(element.index, NewWideInputs(1, encoder), scale, terms);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ExtendedEncoder> Extend(const Encoder& encoder, const Spool& spool, size_t all_rows,
                                       size_t max_wide, Workers& workers) {
  ExtendedEncoder extended{encoder.stored()};
  RETURN_IF_ERROR(encoder.stored().has_vectors()
                      ? ExtendVectors(spool, all_rows, max_wide, extended.encoder)
                      : ExtendRecords(encoder, spool, all_rows, max_wide, workers, extended));
  return extended;
}

}  // namespace scorenet
