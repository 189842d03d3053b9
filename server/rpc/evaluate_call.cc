#include "server/rpc/evaluate_call.h"

#include <list>

#include "server/analysis/evaluator.h"
#include "server/rpc/tables.h"
#include "server/training/settings.h"

namespace scorenet {
namespace {

struct Candidate {
  Candidate(VersionHandle chosen, const v1::EvaluateRequest& request, Workers& workers,
            v1::EvaluateResponse& answer)
      : version(std::move(chosen)),
        evaluator(version->model, WithLabels(version->info.settings(), request.label(), request.label_map()),
                  request.group_by(), workers),
        response(answer) {}

  VersionHandle version;
  Evaluator evaluator;
  v1::EvaluateResponse& response;
};

}  // namespace

absl::Status HandleEvaluate(Backend& backend, const Incoming<v1::EvaluateRequest>& incoming,
                            v1::EvaluateResponse& response) {
  ASSIGN_OR_RETURN(const v1::EvaluateRequest* message, incoming.First());
  std::list<Candidate> candidates;
  ASSIGN_OR_RETURN(VersionHandle version, backend.registry.Resolve(message->model()));
  candidates.emplace_back(version, *message, backend.trainers, response);
  if (!message->against().empty()) {
    ASSIGN_OR_RETURN(version, backend.registry.Resolve(message->against()));
    candidates.emplace_back(version, *message, backend.trainers, *response.mutable_against());
  }

  Table table;
  RETURN_IF_ERROR(incoming.ForEachFrom(message, [&](const v1::EvaluateRequest& each) {
    RETURN_IF_ERROR(ReadLabelledRows(each.rows(), table.first_row + table.rows, table));
    for (Candidate& candidate : candidates) RETURN_IF_ERROR(candidate.evaluator.Add(table));
    return absl::OkStatus();
  }));
  for (Candidate& candidate : candidates) {
    ASSIGN_OR_RETURN(const Assessment assessment, candidate.evaluator.Finish());
    candidate.response.set_version(candidate.version->number());
    *candidate.response.mutable_evaluation() = assessment.Evaluate(candidate.version->model);
  }
  return absl::OkStatus();
}

}  // namespace scorenet
