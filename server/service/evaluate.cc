#include <list>

#include "server/analysis/evaluator.h"
#include "server/base/machine.h"
#include "server/messages/rows.h"
#include "server/service/jobs.h"
#include "server/training/settings.h"

namespace scorenet::service {
namespace {

struct Candidate {
  Candidate(VersionHandle chosen, const v1::EvaluateRequest& request, ThreadPool& workers,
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

absl::Status Evaluate(Call& call, const RequestStream<v1::EvaluateRequest>& requests,
                      v1::EvaluateResponse& response) {
  Backend& backend = call.backend;
  TrainingQueue::Ticket ticket(backend.trainings);
  RETURN_IF_ERROR(ticket.Open());
  ASSIGN_OR_RETURN(const v1::EvaluateRequest* message, requests.First());
  Reservation memory(backend.budgets.memory);
  const HeapTrimmer trimmer;
  std::list<Candidate> candidates;
  ASSIGN_OR_RETURN(VersionHandle version, backend.registry.Resolve(message->model()));
  candidates.emplace_back(version, *message, backend.trainers, response);
  if (!message->against().empty()) {
    ASSIGN_OR_RETURN(version, backend.registry.Resolve(message->against()));
    candidates.emplace_back(version, *message, backend.trainers, *response.mutable_against());
  }

  Table table;
  while (message != nullptr) {
    RETURN_IF_ERROR(ReadLabelledRows(message->rows(), table.first_row + table.rows, table));
    size_t bytes = 0;
    for (const Candidate& candidate : candidates)
      bytes += Evaluator::BytesFor(candidate.version->model, table.first_row + table.rows);
    RETURN_IF_ERROR(memory.Resize(bytes, "this evaluation"));
    for (Candidate& candidate : candidates) RETURN_IF_ERROR(candidate.evaluator.Add(table));
    ASSIGN_OR_RETURN(message, requests.Next());
  }
  for (Candidate& candidate : candidates) {
    ASSIGN_OR_RETURN(const ScoredDataset dataset, candidate.evaluator.Finish());
    candidate.response.set_version(candidate.version->number());
    *candidate.response.mutable_evaluation() = dataset.Evaluate(candidate.version->model);
  }
  return absl::OkStatus();
}

}  // namespace scorenet::service
