// FitRecords of fit.h.

#include "server/features/field_fit.h"
#include "server/features/fit.h"
#include "server/features/keys.h"
#include "server/features/term_fit.h"

namespace scorenet {
namespace {

Profile StartProfile(const std::string& name, const Declaration& declaration) {
  Profile profile{.name = name, .declared = declaration.type, .is_constrained = declaration.direction != 0};
  for (const std::string& value : declaration.special_values) {
    const Cell cell{.text = value};
    profile.specials.push_back({.key = SpecialKey(cell, ParseNumber(cell, {})), .name = value});
  }
  return profile;
}

// With few values, such as "36 months" and "60 months", a category serves as well.
bool HasUnitWord(const Profile& profile) {
  return 2 * profile.quantities > profile.others + profile.numbers.count() &&
         (profile.declared == v1::NUMBER || profile.is_constrained || profile.levels.size() > 32);
}

// Numbers are not counted as levels until the field turns out to be a category.
bool NeedsRecount(const Profile& profile, const Typing& typing) {
  return typing.type == v1::CATEGORY && typing.left_out.empty() && profile.numbers.count() > 0;
}

v1::FieldInfo Describe(const Profile& profile, const Typing& typing) {
  v1::FieldInfo info;
  info.set_name(profile.name);
  info.set_type(typing.type);
  info.set_left_out(typing.left_out);
  const size_t missing = profile.missing + (typing.type == v1::NUMBER ? profile.dashes : 0);
  info.set_missing_rate(static_cast<double>(missing) / static_cast<double>(profile.rows));
  const ValueSample& values = typing.type == v1::DATE ? profile.days : profile.numbers;
  if (typing.left_out.empty() && values.count() > 0 &&
      (typing.type == v1::DATE || typing.type == v1::NUMBER)) {
    info.set_min(values.min());
    info.set_max(values.max());
  }
  return info;
}

class RecordFitter {
 public:
  RecordFitter(const Spool& spool, FitOptions& options, Workers& workers)
      : spool_(spool), options_(options), workers_(workers) {}

  absl::StatusOr<FittedEncoder> Fit() {
    RETURN_IF_ERROR(ChooseTypes());
    for (size_t i = 0; i < profiles_.size(); ++i) RETURN_IF_ERROR(AddField(i));
    if (fitted_.encoder.fields().empty()) {
      return Invalid(
          "no field is left to learn from: each is the label, ignored, empty, constant or an identifier. "
          "Giving one a type with --type (settings.types) keeps it");
    }
    RETURN_IF_ERROR(FitTerms());
    AttachWordVectors();
    for (int i = 0; i < fitted_.encoder.fields_size(); ++i) {
      const stored::Field& field = fitted_.encoder.fields(i);
      v1::FieldInfo& info = fitted_.fields[column_of_field_[i]];
      info.set_unit(field.unit());
      info.set_levels(field.terms().values().empty() ? field.terms().names_size()
                                                     : field.terms().keys_size());
    }
    return std::move(fitted_);
  }

 private:
  absl::Status ChooseTypes() {
    RETURN_IF_ERROR(spool_.ForEach([&](const Table& table) {
      for (size_t i = profiles_.size(); i < table.columns.size(); ++i) {
        profiles_.push_back(
            StartProfile(table.columns[i].name, options_.declarations.Of(table.columns[i].name)));
      }
      workers_.ForEach(profiles_.size(), [&](size_t i) { profiles_[i].Add(table, table.columns[i]); });
      return absl::OkStatus();
    }));
    std::vector<size_t> recounted;
    for (size_t i = 0; i < profiles_.size(); ++i) {
      if (!HasUnitWord(profiles_[i])) continue;
      recounted.push_back(i);
      const Profile first = std::exchange(
          profiles_[i], StartProfile(profiles_[i].name, options_.declarations.Of(profiles_[i].name)));
      profiles_[i].unit_word = first.quantity_unit;
    }
    RETURN_IF_ERROR(Recount(std::exchange(recounted, {})));
    workers_.ForEach(profiles_.size(), [&](size_t i) { profiles_[i].numbers.runs(); });
    for (Profile& profile : profiles_) {
      ASSIGN_OR_RETURN(typings_.emplace_back(), ChooseType(profile, profiles_.size() == 1));
      if (!NeedsRecount(profile, typings_.back())) continue;
      recounted.push_back(typings_.size() - 1);
      profile = Profile{.name = profile.name, .declared = v1::CATEGORY};
    }
    return Recount(recounted);
  }

  absl::Status Recount(const std::vector<size_t>& recounted) {
    if (recounted.empty()) return absl::OkStatus();
    return spool_.ForEach([&](const Table& table) {
      for (const size_t i : recounted) profiles_[i].Add(table, table.columns[i]);
      return absl::OkStatus();
    });
  }

  absl::Status AddField(size_t column) {
    const Profile& profile = profiles_[column];
    const Typing& typing = typings_[column];
    fitted_.fields.push_back(Describe(profile, typing));
    if (!typing.left_out.empty()) return absl::OkStatus();
    if (!typing.warning.empty()) fitted_.warnings.push_back(typing.warning);
    for (const Level& special : profile.specials) {
      if (special.count == 0)
        fitted_.warnings.push_back(fmt::format("field {} never has the special value {}",
                                               Quoted(profile.name), Quoted(special.name)));
    }
    column_of_field_.push_back(column);
    const Declaration& declaration = options_.declarations.Of(profile.name);
    return FitField(profile, typing, declaration, declaration.direction * options_.positive_sign,
                    fitted_.encoder);
  }

  absl::Status FitTerms() {
    std::vector<std::pair<size_t, TermFitter>> fitters;
    for (int i = 0; i < fitted_.encoder.fields_size(); ++i) {
      stored::Field& field = *fitted_.encoder.mutable_fields(i);
      if (!HasTerms(field)) continue;
      const Profile& profile = profiles_[column_of_field_[i]];
      field.set_wide(field.type() == v1::TEXT && options_.max_wide > 0);
      field.set_rich(field.wide() && TermFitter::WantsRichTerms(profile.bytes));
      fitters.emplace_back(column_of_field_[i], TermFitter(field, profile.rows, profile.bytes));
    }
    if (fitters.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(spool_.ForEach([&](const Table& table) {
      for (auto& [column, fitter] : fitters) fitter.Add(table, table.columns[column], workers_);
      return absl::OkStatus();
    }));
    for (auto& [column, fitter] : fitters) {
      if (fitter.HasFixedKeys()) {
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
  Workers& workers_;
  std::vector<Profile> profiles_;
  std::vector<Typing> typings_;
  std::vector<size_t> column_of_field_;
  FittedEncoder fitted_;
};

}  // namespace

absl::StatusOr<FittedEncoder> FitRecords(const Spool& spool, FitOptions options, Workers& workers) {
  return RecordFitter(spool, options, workers).Fit();
}

}  // namespace scorenet
