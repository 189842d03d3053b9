#include "output/measures_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "output/terminal.h"

namespace scorenet::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

constexpr int kClassesShown = 30;
constexpr int kConfusionShown = 10;

std::string Weight(double weight) { return fmt::format("{:.10g}", std::round(weight * 10) / 10); }

Table Overall(const v1::Evaluation& e) {
  return {{"accuracy", "log loss", "Brier", "calibration error", "ROC AUC", "micro F1", "macro F1"},
          {Fixed(e.accuracy(), e.has_accuracy()), Fixed(e.log_loss()), Fixed(e.brier_score()),
           Fixed(e.calibration_error()), Fixed(e.roc_auc(), e.has_roc_auc()),
           Fixed(e.micro_f1(), e.has_micro_f1()), Fixed(e.macro_f1(), e.has_macro_f1())}};
}

std::string ByClass(const v1::Evaluation& evaluation) {
  Table table = {{"class", "rows", "precision", "recall", "F1", "Gini", "KS", "PR AUC"}};
  for (int k = 0; k < std::min(kClassesShown, evaluation.classes_size()); ++k) {
    const v1::ClassMeasures& c = evaluation.classes(k);
    table.push_back({c.name(), Weight(c.support()), Fixed(c.precision(), c.has_precision()),
                     Fixed(c.recall(), c.has_recall()), Fixed(c.f1(), c.has_f1()),
                     Fixed(c.gini(), c.has_gini()), Fixed(c.ks(), c.has_ks()),
                     Fixed(c.pr_auc(), c.has_pr_auc())});
  }
  if (evaluation.classes_size() > kClassesShown) table.push_back({"(--json has the rest)"});
  return "\n" + FormatTable(table);
}

std::string Confusion(const v1::Evaluation& evaluation) {
  if (evaluation.confusion().empty() || evaluation.confusion_size() > kConfusionShown) return "";
  Table table = {{"actual \\ given"}};
  for (int k = 0; k < evaluation.confusion_size(); ++k) {
    table.front().push_back(evaluation.classes(k).name());
    table.push_back({evaluation.classes(k).name()});
    for (const double weight : evaluation.confusion(k).predicted()) table.back().push_back(Weight(weight));
  }
  return "\n" + FormatTable(table);
}

// The positive class if there is one; else, of two, the rarer, whose tables say all that the other's do.
const v1::ClassMeasures* ClassOfInterest(const v1::Evaluation& evaluation) {
  std::vector<const v1::ClassMeasures*> tabled;
  for (const v1::ClassMeasures& measures : evaluation.classes()) {
    if (!measures.cut_offs().empty()) tabled.push_back(&measures);
  }
  return tabled.empty() || tabled.size() > 2
             ? nullptr
             : *std::ranges::min_element(tabled, {}, &v1::ClassMeasures::support);
}

std::string CutOffs(const v1::ClassMeasures& measures) {
  Table table = {
      {fmt::format("p({}) from", measures.name()), "flagged", "precision", "recall", "false alarms"}};
  for (const v1::CutOff& cut : measures.cut_offs()) {
    if (cut.selection_rate() == 0 || cut.selection_rate() == 1) continue;
    table.push_back({fmt::format("{:.2f}", cut.threshold()), Percent(cut.selection_rate()),
                     Percent(cut.precision()), Percent(cut.recall()), Percent(cut.false_positive_rate())});
  }
  return table.size() == 1 ? "" : "\n" + FormatTable(table, 0);
}

std::string Deciles(const v1::ClassMeasures& measures) {
  Table table = {
      {fmt::format("decile of p({})", measures.name()), "rows", "predicted", "actual", "captured"}};
  for (const v1::ScoreBand& band : measures.deciles()) {
    table.push_back({Fixed(band.low()) + " to " + Fixed(band.high()), Weight(band.rows()),
                     Percent(band.predicted_rate()), Percent(band.actual_rate()), Percent(band.captured())});
  }
  return "\n" + FormatTable(table, 0);
}

// Recorded groups have rows without an outcome, which count only in the shares that were given each class.
std::string Groups(const char* title, const google::protobuf::RepeatedPtrField<v1::GroupEvaluation>& groups,
                   bool is_recorded) {
  if (groups.empty()) return "";
  const auto& classes = groups[0].evaluation().classes();
  const int shown = std::min(kConfusionShown, classes.size());
  Table table = {{title, "rows", "no outcome", "accuracy", "log loss", "ROC AUC"}};
  for (int k = 0; k < shown; ++k) table.front().push_back("given " + classes[k].name());
  for (const v1::GroupEvaluation& group : groups) {
    const v1::Evaluation& e = group.evaluation();
    const uint32_t all = e.rows() + e.unlabelled_rows();
    table.push_back({group.value().empty() ? "(missing)" : group.value(), std::to_string(all),
                     Percent(static_cast<double>(e.unlabelled_rows()) / all),
                     Fixed(e.accuracy(), e.rows() > 0), Fixed(e.log_loss(), e.rows() > 0),
                     Fixed(e.roc_auc(), e.has_roc_auc())});
    for (int k = 0; k < shown; ++k) table.back().push_back(Percent(e.classes(k).selection_rate()));
  }
  for (size_t row = 0; row < table.size() && !is_recorded; ++row) table[row].erase(table[row].begin() + 2);
  return "\n" + FormatTable(table);
}

std::string Differences(const v1::Comparison& comparison) {
  Table table = {{"difference in", "", "", "95% interval"}};
  const auto add = [&table](const char* name, const v1::Difference& difference, int better_sign) {
    const int sign = difference.low() > 0 ? 1 : difference.high() < 0 ? -1 : 0;
    table.push_back({name,
                     sign == 0             ? "within noise"
                     : sign == better_sign ? "better"
                                           : "worse",
                     fmt::format("{:+.4f}", difference.value()),
                     fmt::format("{:+.4f} to {:+.4f}", difference.low(), difference.high())});
  };
  add("log loss", comparison.log_loss(), -1);
  add("accuracy", comparison.accuracy(), 1);
  if (comparison.has_roc_auc()) add("ROC AUC", comparison.roc_auc(), 1);
  return FormatTable(table, 2);
}

}  // namespace

std::string Fixed(double value, bool exists) { return exists ? fmt::format("{:.4f}", value) : "-"; }

std::string Percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string FormatComparison(const v1::EvaluateResponse& response) {
  Table table = Overall(response.evaluation());
  table.push_back(Overall(response.against().evaluation()).back());
  table[0].insert(table[0].begin(), "version");
  table[1].insert(table[1].begin(),
                  response.has_recorded() ? "as given" : std::to_string(response.version()));
  table[2].insert(table[2].begin(), fmt::format("{} (against)", response.against().version()));
  return FormatTable(table) + (response.has_comparison() ? "\n" + Differences(response.comparison()) : "") +
         (response.has_recorded() ? "" : Groups("group", response.evaluation().groups(), false));
}

std::string FormatRecorded(const v1::EvaluateResponse& response) {
  const v1::Evaluation& evaluation = response.evaluation();
  const v1::RecordedEvaluation& recorded = response.recorded();
  std::string text = fmt::format(
      "{} decisions have an outcome. {} more ({}) have none, so the metrics do not speak for them.\n",
      evaluation.rows(), evaluation.unlabelled_rows(), Percent(recorded.share_without_outcome()));
  if (evaluation.rows() > 0)
    text += "\n" + (response.has_against() ? FormatComparison(response)
                                           : FormatTable(Overall(evaluation), 0) + ByClass(evaluation));
  text += Groups("group", evaluation.groups(), true) + Groups("version", recorded.by_version(), true) +
          Groups("month", recorded.by_month(), true);
  for (const v1::ShadowEvaluation& shadow : recorded.shadows()) {
    text += fmt::format("\nThe shadow, version {}, against the scores given, on {} decisions:\n",
                        shadow.version(), shadow.evaluation().rows()) +
            Differences(shadow.comparison());
  }
  return text;
}

std::string FormatCutOffs(const v1::Evaluation& evaluation) {
  const v1::ClassMeasures* of_interest = ClassOfInterest(evaluation);
  return of_interest != nullptr ? CutOffs(*of_interest) : "";
}

std::string FormatMeasures(const v1::Evaluation& evaluation, Tables tables) {
  std::string text = FormatTable(Overall(evaluation), 0) + ByClass(evaluation) + FormatCutOffs(evaluation);
  if (tables == Tables::kFew) return text;
  const v1::ClassMeasures* of_interest = ClassOfInterest(evaluation);
  return text + (of_interest != nullptr ? Deciles(*of_interest) : "") + Confusion(evaluation) +
         Groups("group", evaluation.groups(), false);
}

}  // namespace scorenet::cli
