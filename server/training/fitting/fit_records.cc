// Implements FitRecords of fit_encoder.h.

#include "server/encoding/keys.h"
#include "server/training/fitting/fit_encoder.h"
#include "server/training/fitting/fit_field.h"
#include "server/training/fitting/fit_terms.h"
#include "server/training/fitting/group_field.h"
#include "server/training/typing/name_hints.h"
#include "server/training/typing/reading_rules.h"

namespace scorenet {
namespace {

FieldProfile StartProfile(const std::string& name, const Declaration& declaration) {
  FieldProfile profile{.name = name,
                       .declared = declaration.type,
                       .reading = DefaultReading(),
                       .is_constrained = declaration.direction != 0};
  for (const std::string& value : declaration.special_values) {
    const Cell cell{.text = value};
    profile.specials.push_back({.key = SpecialKey(cell, ParseNumber(cell)), .name = value});
  }
  return profile;
}

// Whether the final reading rules parse some cells differently from the first pass.
bool NeedsRecount(const FieldProfile& profile, v1::FieldType type, const stored::Reading& settled) {
  if (type == v1::DATE) {
    // Dates such as 20240315 were counted as numbers.
    return profile.short_years.any() || profile.numbers.count() > 0 ||
           (profile.zoned > 0 && !settled.converts_to_utc());
  }
  const bool has_nested_levels = type == v1::CATEGORY && profile.declared == v1::INFERRED && profile.bags > 0;
  return type == v1::CATEGORY && (profile.numbers.count() > 0 || !settled.kept_marks().empty() ||
                                  has_nested_levels || settled.matching() != profile.reading.matching());
}

GroupCandidate AsGroupCandidate(const FieldProfile& profile, const TypeChoice& typing) {
  const bool is_number = typing.type == v1::NUMBER;
  const size_t values = is_number ? profile.numbers.runs().size() : profile.levels.size();
  const size_t cells = is_number ? profile.numbers.sampled() : profile.others;
  const bool is_subject = IsNamedLikeSubject(profile.name) && (!is_number || profile.numbers.all_integers());
  const bool is_identifier = is_subject || typing.left_out == "identifier";
  // A declared category is meant to be learned from, and short texts recur by chance.
  const bool has_type = is_number || (typing.type == v1::TEXT && profile.mean_words >= 6) ||
                        (typing.type == v1::CATEGORY && profile.declared == v1::INFERRED);
  return {.name = profile.name,
          .is_input = typing.left_out.empty(),
          .may_group = (is_identifier || has_type) && values >= 10 &&
                       (values < cells || cells < profile.rows - profile.missing),
          .is_identifier = is_identifier,
          .is_number = is_number,
          .is_partial = 10 * profile.missing > profile.rows};
}

v1::FieldInfo Describe(const FieldProfile& profile, const TypeChoice& typing) {
  v1::FieldInfo info;
  info.set_name(profile.name);
  info.set_type(typing.type);
  info.set_left_out(typing.left_out);
  info.set_missing_rate(static_cast<double>(profile.MissingAs(typing.type)) /
                        static_cast<double>(profile.rows));
  return info;
}

class RecordFitter {
 public:
  RecordFitter(const Spool& spool, FitOptions& options, ThreadPool& workers)
      : spool_(spool), options_(options), workers_(workers), binder_(options.fields) {}

  absl::StatusOr<FittedEncoder> Fit() {
    RETURN_IF_ERROR(ProfileFields());
    RETURN_IF_ERROR(ChooseTypes());
    if (options_.targets != nullptr && profiles_.size() + options_.ignored_ids.size() > 1)
      RETURN_IF_ERROR(FindGroup());
    for (size_t i = 0; i < profiles_.size(); ++i) RETURN_IF_ERROR(AddField(i));
    if (fitted_.encoder.fields().empty()) {
      return Invalid(
          "no field is left to learn from: each is the label, ignored, empty, constant or an identifier. "
          "Giving one a type with `settings.types` keeps it");
    }
    RETURN_IF_ERROR(FitTerms());
    AttachWordVectors();
    for (int i = 0; i < fitted_.encoder.fields_size(); ++i) {
      const stored::Field& field = fitted_.encoder.fields(i);
      v1::FieldInfo& info = fitted_.fields[column_of_field_[i]];
      info.set_unit(field.unit());
      const auto& inputs = field.terms().inputs();
      info.set_levels(inputs.size() -
                      (field.has_rare_input() ? std::ranges::count(inputs, field.rare_input()) : 0));
    }
    return std::move(fitted_);
  }

 private:
  // Fills in the profiles at these positions.
  absl::Status Count(const std::vector<size_t>& counted) {
    if (counted.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(spool_.ForEach(binder_, [&](const Table& table, std::span<const FieldCells> columns) {
      workers_.ForEach(counted.size(),
                       [&](size_t i) { profiles_[counted[i]].Add(table, columns[counted[i]]); });
    }));
    workers_.ForEach(counted.size(), [&](size_t i) { profiles_[counted[i]].numbers.runs(); });
    return absl::OkStatus();
  }

  absl::Status ProfileFields() {
    std::vector<size_t> counted;
    for (const std::string& name : options_.fields) {
      counted.push_back(profiles_.size());
      profiles_.push_back(StartProfile(name, options_.declarations.Of(name)));
    }
    RETURN_IF_ERROR(Count(std::exchange(counted, {})));
    for (size_t i = 0; i < profiles_.size(); ++i) {
      ASSIGN_OR_RETURN(std::string unit_word, FindUnitWord(profiles_[i]));
      if (unit_word.empty()) continue;
      counted.push_back(i);
      profiles_[i] = StartProfile(options_.fields[i], options_.declarations.Of(options_.fields[i]));
      profiles_[i].unit_word = std::move(unit_word);
    }
    return Count(counted);
  }

  absl::Status ChooseTypes() {
    std::vector<size_t> recounted;
    for (FieldProfile& profile : profiles_) {
      ASSIGN_OR_RETURN(const TypeChoice typing, ChooseType(profile, profiles_.size() == 1));
      candidates_.push_back(AsGroupCandidate(profile, typing));
      stored::Reading reading = ChooseReading(profile, typing.type, options_.declarations.Of(profile.name));
      if (typing.left_out.empty() && NeedsRecount(profile, typing.type, reading)) {
        recounted.push_back(typings_.size());
        profile = FieldProfile{.name = profile.name, .declared = typing.type};
      }
      profile.reading = std::move(reading);
      typings_.push_back(typing);
    }
    return Count(recounted);
  }

  absl::Status FindGroup() {
    for (const std::string& name : options_.ignored_ids)
      candidates_.push_back(
          {.name = name, .is_input = false, .may_group = true, .is_identifier = IsNamedLikeSubject(name)});
    ASSIGN_OR_RETURN(const std::optional<size_t> found,
                     FindGroupField(spool_, candidates_, *options_.targets, workers_));
    if (!found) return absl::OkStatus();
    fitted_.group = candidates_[*found].name;
    if (*found >= typings_.size()) return absl::OkStatus();
    // New rows will belong to new groups, so the field stays an input only if it is a quantity or text.
    const Declaration& declaration = options_.declarations.Of(fitted_.group);
    const bool is_id = candidates_[*found].is_identifier || typings_[*found].type == v1::CATEGORY;
    const bool has_other_inputs = std::ranges::count_if(candidates_, &GroupCandidate::is_input) > 1;
    if (is_id && has_other_inputs && declaration.name.empty()) typings_[*found].left_out = "identifier";
    return absl::OkStatus();
  }

  absl::Status AddField(size_t column) {
    const FieldProfile& profile = profiles_[column];
    const TypeChoice& typing = typings_[column];
    fitted_.fields.push_back(Describe(profile, typing));
    if (!typing.left_out.empty()) return absl::OkStatus();
    if (!typing.warning.empty()) fitted_.warnings.push_back(typing.warning);
    for (std::string& note : NotesOnReading(profile, typing.type)) fitted_.notes.push_back(std::move(note));
    for (const Level& special : profile.specials) {
      if (special.count == 0)
        fitted_.warnings.push_back(fmt::format("field {} never has the special value {}",
                                               Quoted(profile.name), Quoted(special.name)));
    }
    column_of_field_.push_back(column);
    const Declaration& declaration = options_.declarations.Of(profile.name);
    return FitField(profile, typing, declaration, declaration.direction * options_.positive_sign,
                    profile.rows < 100 || options_.has_counts ? 1 : 3, fitted_.encoder);
  }

  absl::Status FitTerms() {
    std::vector<std::pair<size_t, TermFitter>> fitters;
    for (int i = 0; i < fitted_.encoder.fields_size(); ++i) {
      stored::Field& field = *fitted_.encoder.mutable_fields(i);
      if (!HasTerms(field)) continue;
      const FieldProfile& profile = profiles_[column_of_field_[i]];
      field.set_wide(field.type() == v1::TEXT && options_.max_wide > 0);
      field.set_rich(field.wide() && TermFitter::WantsRichTerms(profile.bytes));
      fitters.emplace_back(column_of_field_[i], TermFitter(field, profile.rows, profile.bytes));
    }
    if (fitters.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(spool_.ForEach(binder_, [&](const Table& table, std::span<const FieldCells> columns) {
      for (auto& [column, fitter] : fitters) fitter.Add(table, columns[column], workers_);
    }));
    for (auto& [column, fitter] : fitters) {
      if (profiles_[column].declared == v1::INFERRED && fitter.HasFixedKeys()) {
        fitted_.warnings.push_back(
            fmt::format("field {} was taken as a bag, but has the same keys in every row; as fields of their "
                        "own they would be learned far better",
                        Quoted(profiles_[column].name)));
      }
      fitter.Finish(spool_.rows(), options_.max_wide, fitted_.encoder);
    }
    return absl::OkStatus();
  }

  void AttachWordVectors() {
    if (options_.word_vectors.keys().empty()) return;
    stored::Encoder& encoder = fitted_.encoder;
    for (stored::Field& field : *encoder.mutable_fields()) {
      if (field.type() != v1::TEXT) continue;
      field.set_first_dense(encoder.dense());
      encoder.set_dense(encoder.dense() + options_.word_vectors.length());
    }
    if (encoder.dense() == 0) {
      fitted_.warnings.emplace_back("the word vectors were not used, as no field is text");
    } else {
      *encoder.mutable_word_vectors() = std::move(options_.word_vectors);
    }
  }

  const Spool& spool_;
  FitOptions& options_;
  ThreadPool& workers_;
  FieldBinder binder_;
  std::vector<FieldProfile> profiles_;
  std::vector<TypeChoice> typings_;
  std::vector<GroupCandidate> candidates_;
  std::vector<size_t> column_of_field_;
  FittedEncoder fitted_;
};

}  // namespace

absl::StatusOr<FittedEncoder> FitRecords(const Spool& spool, FitOptions options, ThreadPool& workers) {
  return RecordFitter(spool, options, workers).Fit();
}

}  // namespace scorenet
