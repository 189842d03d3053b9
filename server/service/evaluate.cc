#include <google/protobuf/util/time_util.h>

#include <list>

#include "server/analysis/comparison.h"
#include "server/analysis/evaluator.h"
#include "server/base/machine.h"
#include "server/decisions/recorded_evaluator.h"
#include "server/messages/rows.h"
#include "server/service/decisions.h"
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
  ScoredDataset dataset;
};

// Each version may have its own label field and map.
bool AreComparable(const Candidate& one, const Candidate& other) {
  const Targets& targets = one.dataset.targets;
  return one.version->model.classes == other.version->model.classes &&
         targets.labels == other.dataset.targets.labels && targets.flags == other.dataset.targets.flags;
}

absl::Status EvaluateRecorded(Backend& backend, const v1::EvaluateRequest& request, Reservation& memory,
                              v1::EvaluateResponse& response) {
  if (CountRows(request.rows()) > 0) return Invalid("measure either rows or the recorded decisions");
  ASSIGN_OR_RETURN(DecisionFilter filter, DecisionsOf(backend.registry, request.model()));
  // Decisions outlive a version that was deleted by force. The live one then supplies the classes.
  const absl::StatusOr<VersionHandle> named = backend.registry.Resolve(request.model());
  ASSIGN_OR_RETURN(const VersionHandle version, absl::IsNotFound(named.status())
                                                    ? backend.registry.Resolve(std::string(filter.name))
                                                    : named);
  ASSIGN_OR_RETURN(const VersionHandle against,
                   request.against().empty() ? nullptr : backend.registry.Resolve(request.against()));
  if (against != nullptr && version->model.classes != against->model.classes)
    return Invalid("{} has other classes, so it cannot be compared", request.against());
  RecordedEvaluator evaluator(version->model, against != nullptr ? &against->model : nullptr,
                              request.group_by(), backend.trainers);
  filter.which = DecisionFilter::Which::kOneForEachId;
  filter.with_detail = evaluator.reads_rows();
  // A version does unfairly well on the rows that it learned from.
  if (against != nullptr)
    filter.after =
        google::protobuf::util::TimeUtil::TimestampToMicroseconds(against->info.training().recorded_until());
  RETURN_IF_ERROR(
      backend.registry.store().decisions().ForEachPage(filter, [&](std::span<const StoredDecision> page) {
        Yield();
        RETURN_IF_ERROR(evaluator.Add(page));
        return memory.Resize(evaluator.bytes(), "this evaluation");
      }));
  const absl::Status finished = evaluator.Finish(response);
  if (filter.after > 0) {
    const std::string learned = fmt::format(
        "version {} learned from the recorded decisions, so only later ones can judge it", against->number());
    if (!response.has_against())
      return Error(absl::StatusCode::kFailedPrecondition, "{}, and none of those has an outcome", learned);
    response.mutable_evaluation()->add_warnings(learned);
  }
  RETURN_IF_ERROR(finished);
  response.set_version(filter.version);
  if (response.has_against()) response.mutable_against()->set_version(against->number());
  return absl::OkStatus();
}

}  // namespace

absl::Status Evaluate(Call& call, const RequestStream<v1::EvaluateRequest>& requests,
                      v1::EvaluateResponse& response) {
  Backend& backend = call.backend;
  TrainingQueue::Ticket ticket(backend.trainings);
  RETURN_IF_ERROR(ticket.Open());
  ASSIGN_OR_RETURN(const v1::EvaluateRequest* message, requests.First());
  Reservation memory(backend.budgets.memory);
  const HeapTrimmer trimmer;
  if (message->recorded()) return EvaluateRecorded(backend, *message, memory, response);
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
    ASSIGN_OR_RETURN(candidate.dataset, candidate.evaluator.Finish());
    candidate.response.set_version(candidate.version->number());
    *candidate.response.mutable_evaluation() = candidate.dataset.Evaluate(candidate.version->model);
  }
  const Candidate& first = candidates.front();
  const Candidate& second = candidates.back();
  if (&first != &second && AreComparable(first, second))
    *response.mutable_comparison() = Compare(first.dataset.scored(), first.version->model.decision,
                                             second.dataset.scored(), second.version->model.decision);
  return absl::OkStatus();
}

}  // namespace scorenet::service
