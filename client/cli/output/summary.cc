#include "output/summary.h"

#include <fmt/ranges.h>

#include <map>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "output/measures_text.h"
#include "output/terminal.h"
#include "wire/counted.h"

namespace scorenet::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string TimeOf(const v1::VersionInfo& info) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", absl::FromUnixSeconds(info.create_time().seconds()),
                          absl::UTCTimeZone());
}

std::string OriginOf(const v1::VersionInfo& info) {
  return absl::AsciiStrToLower(v1::VersionInfo::Origin_Name(info.origin()));
}

std::string ValuesOf(const v1::FieldInfo& field) {
  if (!field.left_out().empty()) return "left out: " + field.left_out();
  if (field.type() == v1::DATE) {
    const auto day = [](double days) {
      return absl::FormatCivilTime(absl::CivilDay() + static_cast<int64_t>(days));
    };
    return day(field.min()) + " to " + day(field.max());
  }
  if (field.type() == v1::TIME) {
    const auto time = [](double hours) {
      return absl::FormatTime("%H:%M", absl::UnixEpoch() + absl::Hours(hours), absl::UTCTimeZone());
    };
    return time(field.min()) + " to " + time(field.max());
  }
  if (field.type() == v1::NUMBER) {
    return fmt::format("{:.7g} to {:.7g}{}{}", field.min(), field.max(),
                       field.unit().empty() ? "" : " " + field.unit(),
                       field.levels() > 0 ? fmt::format(", {} special", field.levels()) : "");
  }
  return fmt::format("{} {}", field.levels(),
                     field.type() == v1::TEXT  ? "n-grams"
                     : field.type() == v1::BAG ? "keys"
                                               : "levels");
}

std::string FieldsOf(const v1::VersionInfo& info, Tables tables) {
  if (info.takes_vectors() && tables == Tables::kFew) return "";
  std::vector<v1::FieldInfo> fields(info.fields().begin(), info.fields().end());
  std::ranges::stable_sort(fields, std::greater(), &v1::FieldInfo::importance);
  if (info.takes_vectors()) {
    Table table = {{"element", "importance"}};
    for (size_t i = 0; i < std::min<size_t>(fields.size(), 10); ++i)
      table.push_back({fields[i].name(), Fixed(fields[i].importance())});
    return "\n" + FormatTable(table);
  }
  Table table = {{"field", "type", "values", "missing", "importance", ""}};
  for (const v1::FieldInfo& field : fields) {
    const bool is_used = field.left_out().empty();
    table.push_back(
        {field.name(), is_used ? absl::AsciiStrToLower(v1::FieldType_Name(field.type())) : "",
         ValuesOf(field), is_used && field.missing_rate() > 0 ? Percent(field.missing_rate()) : "",
         is_used ? Fixed(field.importance()) : "", field.uninformative() ? "no gain on held-out rows" : ""});
  }
  return "\n" + FormatTable(table, 3);
}

std::string PartsOf(const v1::TrainingInfo& training) {
  if (training.parts_size() < 2) return "";
  Table table = {{"part", "weight", "held-out log loss alone"}};
  for (const v1::PartInfo& part : training.parts())
    table.push_back({part.name(), part.weight() > 0 ? Fixed(part.weight()) : "left out",
                     part.has_held_out_loss() ? Fixed(part.held_out_loss()) : ""});
  return "\n" + FormatTable(table);
}

std::string ClassThresholdsOf(const v1::VersionInfo& info) {
  const auto [low, high] = std::ranges::minmax(info.class_thresholds());
  return fmt::format("a threshold for each class, from {:.2f} to {:.2f}", low, high);
}

std::string ShapeOf(const v1::VersionInfo& info) {
  const v1::TrainingInfo& training = info.training();
  const std::string takes = !info.takes_vectors() ? "records"
                            : info.width() == 0   ? "sparse vectors"
                                                  : fmt::format("vectors of width {}", info.width());
  std::vector<std::string> parts;
  if (!training.hidden().empty())
    parts.push_back(
        fmt::format("{} x hidden layers {}", training.members(), fmt::join(training.hidden(), "-")));
  if (training.trees() > 0) parts.push_back(fmt::format("{} trees", training.trees()));
  if (!training.transformer_precision().empty()) {
    parts.push_back(fmt::format("{} {} in {}", info.settings().frozen() ? "frozen" : "fine-tuned",
                                Printable(info.settings().encoder()), training.transformer_precision()));
  }
  if (parts.empty()) parts.emplace_back("linear");
  std::string text =
      fmt::format("{} {} on {} {} in {:.2f} s: {}, {} weights\n", OriginOf(info), TimeOf(info),
                  training.rows(), takes, training.seconds(), fmt::join(parts, ", "), training.parameters());
  if (training.unlabelled_rows() > 0)
    text += fmt::format("left out {} with no label\n", Counted(training.unlabelled_rows(), "row"));
  const v1::Settings& settings = info.settings();
  if (!settings.positive().empty()) text += "positive class " + Printable(settings.positive()) + "\n";
  // An inherited constraint may name a field that has gone.
  const auto is_unused = [&info](const std::string& name) {
    const auto letters = [](std::string spelled) {
      std::erase_if(spelled, [](char c) { return absl::ascii_ispunct(c) || c == ' '; });
      return absl::AsciiStrToLower(spelled);
    };
    return std::ranges::none_of(info.fields(), [&](const v1::FieldInfo& field) {
      return field.left_out().empty() && letters(field.name()) == letters(name);
    });
  };
  for (const auto& [word, declared] :
       {std::pair{"increasing", &settings.increasing()}, {"decreasing", &settings.decreasing()}}) {
    std::vector<std::string> names(declared->begin(), declared->end());
    std::erase_if(names, is_unused);
    if (!names.empty()) text += Printable(fmt::format("{} along {}", word, fmt::join(names, ", "))) + "\n";
  }
  if (info.has_threshold()) text += fmt::format("threshold {:.6g}\n", info.threshold());
  if (!info.class_thresholds().empty()) text += ClassThresholdsOf(info) + "\n";
  for (const std::string& note : info.notes()) text += Printable(note) + "\n";
  return text;
}

std::string MeasuresOf(const v1::VersionInfo& info, Tables tables) {
  if (!info.has_evaluation())
    return "\nA correction has no metrics of its own; see --validation, or `scorenet evaluate --against`.\n";
  return fmt::format("\nOn {} {} rows:\n", info.evaluation().rows(),
                     info.validated() ? "validation" : "held-out") +
         FormatMeasures(info.evaluation(), tables);
}

std::string BodyOf(const v1::VersionInfo& info, Tables tables) {
  return ShapeOf(info) + PartsOf(info.training()) + FieldsOf(info, tables) + MeasuresOf(info, tables);
}

}  // namespace

std::string Summarize(const v1::TrainResponse& response) {
  return fmt::format("{}@{} {}\n", response.info().model(), response.version(),
                     response.live() ? "is live" : "is held back: " + Printable(response.held_back())) +
         BodyOf(response.info(), Tables::kFew);
}

std::string Summarize(const v1::VersionInfo& info) {
  std::string text =
      fmt::format("{}@{}{}\n", info.model(), info.version(),
                  info.aliases().empty() ? "" : fmt::format(" ({})", fmt::join(info.aliases(), ", ")));
  text += BodyOf(info, Tables::kAll);
  for (const std::string& warning : info.warnings()) text += "\nwarning: " + Printable(warning) + "\n";
  return text;
}

std::string SummarizeThreshold(const v1::VersionInfo& info) {
  const std::string threshold = info.has_threshold() ? fmt::format("the threshold {:.6g}", info.threshold())
                                : !info.class_thresholds().empty() ? ClassThresholdsOf(info)
                                                                   : "no threshold";
  return fmt::format("{}@{} has {}\n", info.model(), info.version(), threshold) +
         FormatCutOffs(info.evaluation());
}

std::string Summarize(const v1::EvaluateResponse& response) {
  if (response.has_recorded()) return FormatRecorded(response);
  const v1::Evaluation& evaluation = response.evaluation();
  const std::string unlabelled = evaluation.unlabelled_rows() == 0
                                     ? ""
                                     : fmt::format(" ({} more had no label)", evaluation.unlabelled_rows());
  if (response.has_against())
    return fmt::format("On {}{}:\n", Counted(evaluation.rows(), "row"), unlabelled) +
           FormatComparison(response);
  return fmt::format("Version {} on {}{}:\n", response.version(), Counted(evaluation.rows(), "row"),
                     unlabelled) +
         FormatMeasures(evaluation, Tables::kAll);
}

std::string Summarize(const v1::Drift& drift) {
  const std::string head = fmt::format("Version {} scored {} in the last {}.\n", drift.version(),
                                       Counted(drift.rows(), "row"), Counted(drift.hours(), "hour"));
  if (drift.rows() == 0) return head;
  std::vector<v1::FieldDrift> fields(drift.fields().begin(), drift.fields().end());
  std::ranges::stable_sort(fields, std::greater(), &v1::FieldDrift::psi);
  fields.insert(fields.begin(), drift.score());
  Table table = {{"field", "PSI", "rows", "missing", "in training", "unseen"}};
  for (const v1::FieldDrift& field : fields) {
    table.push_back({field.name(), Fixed(field.psi(), field.has_psi()), std::to_string(field.rows()),
                     Percent(field.missing_rate()), Percent(field.training_missing_rate()),
                     Percent(field.unseen_rate())});
  }
  return head + FormatTable(table) +
         "On a few hundred rows or more, a PSI from 0.1 is worth watching, and from 0.25 a shift.\n";
}

std::string Summarize(const std::vector<v1::ModelSummary>& models) {
  Table table = {{"model", "aliases", "versions"}};
  for (const v1::ModelSummary& model : models) {
    std::vector<std::string> aliases;
    for (const auto& [alias, version] :
         std::map<std::string, uint32_t>(model.aliases().begin(), model.aliases().end()))
      aliases.push_back(fmt::format("{}={}", alias, version));
    table.push_back(
        {model.name(), fmt::format("{}", fmt::join(aliases, " ")), std::to_string(model.versions())});
  }
  return models.empty() ? "no models\n" : FormatTable(table, 2);
}

std::string Summarize(const std::vector<v1::VersionInfo>& versions) {
  Table table = {{"version", "aliases", "made", "how", "parent", "rows", "log loss", "ROC AUC"}};
  for (const v1::VersionInfo& info : versions) {
    table.push_back({std::to_string(info.version()), fmt::format("{}", fmt::join(info.aliases(), " ")),
                     TimeOf(info), OriginOf(info), info.parent() == 0 ? "" : std::to_string(info.parent()),
                     std::to_string(info.training().rows()),
                     Fixed(info.evaluation().log_loss(), info.has_evaluation()),
                     Fixed(info.evaluation().roc_auc(), info.evaluation().has_roc_auc())});
  }
  return FormatTable(table, 4);
}

}  // namespace scorenet::cli
