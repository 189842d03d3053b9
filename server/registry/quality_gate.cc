#include "server/registry/quality_gate.h"

#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/table/field_names.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// Limits relative to the live version's rows, skill and log loss.
constexpr double kMinRowShare = 0.2;
constexpr double kMinSkillShare = 0.7;
constexpr double kMaxLossRatio = 1.05;
// A difference must exceed this many standard errors. Skill needs more: its error omits the variance between
// training runs, and selection has favoured a lucky live version.
constexpr double kMinLossZScore = 2;
constexpr double kMinSkillZScore = 3;
// Reached when about a tenth of all rows have flipped labels, which costs up to a point of accuracy.
constexpr double kMaxContradicted = 0.15;

// The first field that gives the label away in `info`, and not in `other`; else null.
const v1::FieldInfo* LeakOnlyIn(const v1::VersionInfo& info, const v1::VersionInfo& other) {
  absl::flat_hash_set<std::string> known;
  for (const v1::FieldInfo& field : other.fields()) {
    if (field.leaks_label()) known.insert(LooseKey(Fold(field.name())));
  }
  for (const v1::FieldInfo& field : info.fields()) {
    if (field.leaks_label() && !known.contains(LooseKey(Fold(field.name())))) return &field;
  }
  return nullptr;
}

// Whether the live version owes its figures to a leak that the new one no longer uses.
bool DropsLeak(const v1::VersionInfo& live, const v1::VersionInfo& next) {
  const v1::FieldInfo* leak = LeakOnlyIn(live, next);
  return leak != nullptr && std::ranges::none_of(next.fields(), [leak](const v1::FieldInfo& field) {
           return field.left_out().empty() && Fold(field.name()) == Fold(leak->name());
         });
}

std::string ProblemWithRows(const Version& live, const stored::Statistics& own) {
  const uint64_t live_rows = live.model.statistics.rows();
  if (static_cast<double>(own.rows()) >= kMinRowShare * static_cast<double>(live_rows) &&
      (own.rows() >= kFewRows || live_rows < kFewRows))
    return "";
  return fmt::format("it learned from far fewer rows than version {}: {} against {}", live.number(),
                     own.rows(), live_rows);
}

std::string ProblemWithSkill(const Version& live, const stored::Statistics& own) {
  const stored::Statistics& theirs = live.model.statistics;
  const double noise = kMinSkillZScore * std::hypot(own.skill_error(), theirs.skill_error());
  const bool is_much_less =
      own.skill() < kMinSkillShare * theirs.skill() && own.skill() + noise < theirs.skill();
  const bool is_all_lost =
      own.skill() < theirs.skill() / 10 && theirs.skill() > kMinLossZScore * theirs.skill_error();
  if (theirs.rows() < kFewRows || theirs.skill() <= 0 || !(is_much_less || is_all_lost)) return "";
  return fmt::format(
      "it has much less skill than version {}: on held-out rows it has {:.0f}% less log loss than a constant "
      "guess, against {:.0f}%",
      live.number(), 100 * std::max(0.0F, own.skill()), 100 * theirs.skill());
}

// No single bin of a text can show a leak. But without far more rows, only a phrase that states the outcome
// takes a model from fair to perfect.
bool HasTextLeak(const stored::Statistics& live, const Model& model) {
  const stored::Statistics& own = model.statistics;
  return model.encoder->layout().wide > 0 && own.skill() > 0.97 && live.skill() > 0.1 && live.skill() < 0.7 &&
         live.rows() >= 5 * kFewRows && own.rows() < 3 * live.rows();
}

}  // namespace

std::string DescribeLosses(const LossComparison& losses, uint32_t live_version) {
  return fmt::format("its log loss on the validation rows is {:.5f}, and that of version {} is {:.5f}",
                     losses.loss, live_version, losses.rival_loss);
}

std::string QualityProblem(const Version& live, const Model& model, const v1::VersionInfo& info,
                           const std::optional<ValidationResult>& validation) {
  const stored::Statistics& own = model.statistics;
  // Leaks cannot be detected in few rows, so a live version trained on few is no baseline.
  if (const v1::FieldInfo* leak = LeakOnlyIn(info, live.info);
      leak != nullptr && live.model.statistics.rows() >= kFewRows) {
    return fmt::format("field {} now gives the label away, which it did not in version {}",
                       Quoted(leak->name()), live.number());
  }
  if (HasTextLeak(live.model.statistics, model))
    return fmt::format("it is near perfect where version {} was not, so a text may now give the label away",
                       live.number());
  const bool drops_leak = DropsLeak(live.info, info);
  // The live version has an unfair lead on rows that it trained on.
  const bool is_unfair = validation && SeemsMemorised(validation->rival_skill, live.model.statistics) &&
                         validation->skill.value >= kMinSkillShare * live.model.statistics.skill();
  if (validation && !drops_leak && !is_unfair) {
    const LossComparison& losses = validation->losses;
    if (losses.loss > kMaxLossRatio * losses.rival_loss &&
        losses.excess.value > kMinLossZScore * losses.excess.error)
      return DescribeLosses(losses, live.number());
    if (validation->rows >= kFewRows && losses.excess.value <= 0) return "";
  }
  if (std::string doubt = ProblemWithRows(live, own); !doubt.empty()) return doubt;
  if (own.contradicted() > std::max<double>(kMaxContradicted, live.model.statistics.contradicted()) &&
      live.model.statistics.rows() >= kFewRows) {
    return fmt::format(
        "its rows contradict what version {} learned, so it may be worse on the old ones. Check their "
        "labels; if the world has changed, update with `mode` follow, or give `validation` rows",
        live.number());
  }
  if (!drops_leak) return ProblemWithSkill(live, own);
  return own.skill() > kMinLossZScore * own.skill_error() ? "" : "it is no better than chance";
}

}  // namespace scorenet
