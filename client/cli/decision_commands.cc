// The commands of commands.h that are about history, policies and recorded decisions.

#include <fmt/ranges.h>

#include "commands.h"
#include "failure.h"
#include "input/row_file.h"
#include "output/decisions_text.h"
#include "output/terminal.h"
#include "wire/counted.h"
#include "wire/decision_json.h"
#include "wire/json.h"

namespace scorenet::cli {
namespace {

void ShowPolicy(const Arguments& arguments, const v1::Policy& policy) {
  Print(arguments.json ? ToJson(policy) + "\n"
                       : DescribePolicy(arguments.model.substr(0, arguments.model.find('@')), policy));
}

}  // namespace

void RunHistory(const Client& client, const Arguments& arguments) {
  const std::vector<v1::Change> changes = OrFail(client.ListHistory(arguments.model));
  v1::ListHistoryResponse all;
  all.mutable_changes()->Add(changes.begin(), changes.end());
  Print(arguments.json ? ToJson(all) + "\n" : DescribeHistory(changes));
}

void RunRecord(const Client& client, const Arguments& arguments) {
  v1::SetRecordingRequest request = arguments.recording;
  if (request.ByteSizeLong() == 0) return ShowPolicy(arguments, OrFail(client.GetPolicy(arguments.model)));
  request.set_model(arguments.model);
  ShowPolicy(arguments, OrFail(client.SetRecording(request)));
}

void RunSplit(const Client& client, const Arguments& arguments) {
  v1::SetSplitRequest request = arguments.split;
  const bool only_shows = request.ByteSizeLong() == 0 && !arguments.model.contains('@');
  request.set_model(arguments.model);
  ShowPolicy(arguments, OrFail(only_shows ? client.GetPolicy(arguments.model) : client.SetSplit(request)));
}

void RunDecisions(const Client& client, const Arguments& arguments) {
  const bool is_whole = arguments.query.id || arguments.query.uncertain > 0;
  size_t count = 0;
  std::string text;
  OrFail(client.ListDecisions(arguments.model, arguments.query, [&](const v1::Decision& decision) {
    if (arguments.json) {
      AppendDecisionLine(decision, text);
    } else {
      text += is_whole ? (count > 0 ? "\n" : "") + DescribeDecision(decision) : DecisionHeadline(decision);
    }
    if (++count % 256 == 0) Print(std::exchange(text, {}));
    return absl::OkStatus();
  }));
  Print(text);
  if (count == 0)
    Note(arguments.query.id ? "that id has no recorded decision" : "there are no such decisions");
}

void RunOutcomes(const Client& client, const Arguments& arguments) {
  RowFile rows(arguments.file, arguments.file_options);
  const v1::AddOutcomesResponse added = OrFail(client.AddOutcomes(
      arguments.model, rows, {arguments.id_field, arguments.train.settings.label(), arguments.label_map()}));
  Print(arguments.json
            ? ToJson(added) + "\n"
            : fmt::format("joined {}; {} had an unknown id, and {} no label\n",
                          Counted(added.joined(), "outcome"), added.unknown(), added.unlabelled()));
  if (added.unknown() == 0) return;
  Note(fmt::format("warning: no outcome was stored for {} with no recorded decision, such as {}",
                   Counted(added.unknown(), "id"),
                   fmt::join(added.unknown_ids().begin(),
                             added.unknown_ids().begin() + std::min(5, added.unknown_ids_size()), ", ")));
}

void RunForget(const Client& client, const Arguments& arguments) {
  const v1::ForgetResponse erased = OrFail(client.Forget(arguments.model, *arguments.query.id));
  Print(arguments.json ? ToJson(erased) + "\n"
                       : fmt::format("erased {}\n", Counted(erased.decisions(), "decision")));
}

}  // namespace scorenet::cli
