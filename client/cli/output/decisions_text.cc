#include "output/decisions_text.h"

#include <fmt/ranges.h>

#include "absl/time/time.h"
#include "output/terminal.h"
#include "wire/decision_json.h"
#include "wire/prediction_json.h"

namespace scorenet::cli {
namespace {

std::string ToTheSecond(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

// Such as "version 3: bad (0.7312), 458 points".
std::string DescribeVerdict(const v1::Decision& decision, const v1::Verdict& verdict) {
  std::vector<std::string> parts;
  for (const uint32_t label : verdict.labels())
    parts.push_back(fmt::format("{} ({:.4f})", decision.classes(static_cast<int>(label)),
                                verdict.probabilities(static_cast<int>(label))));
  if (parts.empty()) parts.emplace_back("no label");
  if (verdict.has_points()) parts.push_back(fmt::format("{:.0f} points", verdict.points()));
  return fmt::format("version {}: {}", verdict.version(), fmt::join(parts, ", "));
}

}  // namespace

std::string DescribeHistory(std::span<const v1::Change> changes) {
  std::string text;
  for (const v1::Change& change : changes) {
    text +=
        Printable(fmt::format("{}  {}, by {}", ToTheSecond(change.time()), change.action(), change.who())) +
        "\n  " + Printable(change.what()) + "\n";
    if (!change.note().empty()) text += "  note: " + Printable(change.note()) + "\n";
  }
  return changes.empty() ? "no changes are on record\n" : text;
}

std::string DescribePolicy(const std::string& name, const v1::Policy& policy) {
  std::string text = name + (policy.records() ? " records its decisions by " + Printable(policy.id_field())
                                              : " does not record its decisions");
  if (!policy.id_field().empty())
    text += policy.keep_days() == 0 ? "; they are kept until they are erased"
                                    : fmt::format("; they are kept for {} days", policy.keep_days());
  if (policy.challenger() == 0) return text + "\n";
  return text + (policy.share() == 0 ? fmt::format("\nversion {} shadows the live one\n", policy.challenger())
                                     : fmt::format("\nversion {} answers {:g}% of the ids\n",
                                                   policy.challenger(), 100 * policy.share()));
}

std::string DecisionHeadline(const v1::Decision& decision) {
  const std::string outcome = decision.has_outcome()
                                  ? fmt::format("outcome {}", fmt::join(decision.outcome().labels(), "|"))
                                  : "no outcome";
  return Printable(fmt::format("{}  {}  {}; {}", decision.id(), ToTheSecond(decision.time()),
                               DescribeVerdict(decision, decision.verdict()), outcome)) +
         "\n";
}

std::string DescribeDecision(const v1::Decision& decision) {
  std::string text = DecisionHeadline(decision);
  const auto add = [&text](std::string_view title, const std::string& line) {
    text += "  " + Printable(fmt::format("{}: {}", title, line)) + "\n";
  };
  for (const v1::Reason& reason : decision.explanation().reasons())
    add("reason for " + decision.explanation().class_name(), ReasonText(reason));
  for (const std::string& warning : decision.warnings()) add("warning", warning);
  if (decision.has_shadow()) add("shadow", DescribeVerdict(decision, decision.shadow()));
  add("row", RowJson(decision.row()));
  return text;
}

}  // namespace scorenet::cli
