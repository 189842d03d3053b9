#include "server/service/decisions.h"

#include <ranges>
#include <set>

#include "server/base/machine.h"
#include "server/decisions/codec.h"
#include "server/decisions/ids.h"
#include "server/labels/label_reader.h"
#include "server/messages/rows.h"
#include "server/training/settings.h"
#include "wire/counted.h"

namespace scorenet::service {
namespace {

using WriteDecisions = std::function<bool(const v1::Decisions&)>;

// About a megabyte goes to a message.
absl::Status SendDecisions(DecisionLog& log, const DecisionFilter& filter, const WriteDecisions& write) {
  return log.ForEachPage(filter, [&](std::span<const StoredDecision> page) {
    v1::Decisions message;
    size_t bytes = 0;
    for (const StoredDecision& stored : page) {
      RETURN_IF_ERROR(DecodeDecision(stored, *message.add_decisions()));
      if ((bytes += stored.verdict.size() + stored.detail.size()) < limits::kMegabyte &&
          &stored != &page.back())
        continue;
      if (!write(message)) return CallerGone();
      message.Clear();
      bytes = 0;
    }
    return absl::OkStatus();
  });
}

// The gap between the two highest probabilities or, if multi-label, the smallest |2p - 1|. It ignores any
// threshold.
float MarginOf(const v1::Decision& decision) {
  const auto& probabilities = decision.verdict().probabilities();
  if (decision.multi_label())
    return std::ranges::min(probabilities |
                            std::views::transform([](float p) { return std::abs(2 * p - 1); }));
  std::array<float, 2> likeliest{};
  std::ranges::partial_sort_copy(probabilities, likeliest, std::greater());
  return likeliest[0] - likeliest[1];
}

absl::Status SendUncertain(DecisionLog& log, DecisionFilter filter, size_t count,
                           const WriteDecisions& write) {
  std::set<std::pair<float, std::string>> closest;
  v1::Decision decision;
  filter.which = DecisionFilter::Which::kOneForEachId;
  filter.with_detail = false;
  RETURN_IF_ERROR(log.ForEachPage(filter, [&](std::span<const StoredDecision> page) {
    for (const StoredDecision& stored : page) {
      if (!stored.outcome.empty()) continue;
      RETURN_IF_ERROR(DecodeDecision(stored, decision));
      closest.emplace(MarginOf(decision), stored.id);
      if (closest.size() > count) closest.erase(std::prev(closest.end()));
    }
    return absl::OkStatus();
  }));
  filter.with_detail = true;
  for (const auto& [margin, id] : closest) {
    filter.id = id;
    RETURN_IF_ERROR(SendDecisions(log, filter, write));
  }
  return absl::OkStatus();
}

absl::Status CheckNoContradiction(std::span<const DecisionLog::Outcome> outcomes) {
  absl::flat_hash_map<std::string_view, const std::string*> by_id;
  for (const auto& [id, bytes] : outcomes) {
    if (*by_id.try_emplace(id, &bytes).first->second != bytes)
      return Invalid("the id {} has two different outcomes; keep the right one", Quoted(id));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DecisionFilter> DecisionsOf(Registry& registry, const std::string& reference) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(reference));
  RETURN_IF_ERROR(registry.store().Policy(ref.name).status());
  // A numbered version may have been deleted by force.
  if (ref.version != 0 || !reference.contains('@')) return DecisionFilter{ref.name, ref.version};
  ASSIGN_OR_RETURN(const StoredVersion stored, registry.store().Describe(ref));
  return DecisionFilter{ref.name, stored.version};
}

absl::Status ListDecisions(Call& call, const v1::ListDecisionsRequest& request, const WriteDecisions& write) {
  TrainingQueue::Ticket ticket(call.backend.trainings);
  RETURN_IF_ERROR(ticket.Open());
  if (request.uncertain() > limits::kUncertainDecisions)
    return Invalid("up to {} uncertain decisions can be listed", limits::kUncertainDecisions);
  ASSIGN_OR_RETURN(DecisionFilter filter, DecisionsOf(call.backend.registry, request.model()));
  const std::string id = NormalId(request.id());
  if (request.has_id()) filter.id = id;
  call.LogChange(
      fmt::format("read {} of {}", request.has_id() ? "one id's decisions" : "the decisions", filter.name));
  DecisionLog& log = call.backend.registry.store().decisions();
  return request.uncertain() > 0 ? SendUncertain(log, filter, request.uncertain(), write)
                                 : SendDecisions(log, filter, write);
}

absl::Status AddOutcomes(Call& call, const RequestStream<v1::AddOutcomesRequest>& requests,
                         v1::AddOutcomesResponse& response) {
  TrainingQueue::Ticket ticket(call.backend.trainings);
  RETURN_IF_ERROR(ticket.Open());
  ASSIGN_OR_RETURN(const v1::AddOutcomesRequest* request, requests.First());
  const std::string name = request->model();
  RETURN_IF_ERROR(CheckName(name));
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request->note()));
  Registry& registry = call.backend.registry;
  ASSIGN_OR_RETURN(const StoredPolicy policy, registry.store().Policy(name));
  if (policy.id_field.empty())
    return Error(absl::StatusCode::kFailedPrecondition, "{} has never recorded its decisions", name);
  ASSIGN_OR_RETURN(const VersionHandle live, registry.ResolveFresh({name, 0, kLiveAlias}));
  v1::Settings settings = WithLabels(live->info.settings(), request->label(), request->label_map());
  settings.clear_weight_field();
  LabelReader labels(settings, live->model.classes);
  const FieldBinder id_binder({request->id_field().empty() ? policy.id_field : request->id_field()});

  // Every row is checked before any is stored.
  Reservation memory(call.backend.budgets.memory);
  const HeapTrimmer trimmer;
  std::vector<DecisionLog::Outcome> outcomes;
  for (Table table; request != nullptr;) {
    RETURN_IF_ERROR(ReadLabelledRows(request->rows(), table.first_row + table.rows, table));
    ASSIGN_OR_RETURN(std::vector<std::string> ids, IdsOf(table, id_binder, /*is_required=*/false));
    ASSIGN_OR_RETURN(const std::vector<uint32_t> kept,
                     table.rows > 0 ? labels.Read(table) : std::vector<uint32_t>());
    size_t bytes = memory.bytes();
    for (const uint32_t row : kept) {
      if (ids[row].empty())
        return Invalid("{} has no id in the field {}; name its field with `id_field`", table.Where(row),
                       Quoted(id_binder.names()[0]));
      bytes += 4 * sizeof(DecisionLog::Outcome) + ids[row].size();
      outcomes.push_back({std::move(ids[row])});
    }
    RETURN_IF_ERROR(memory.Resize(bytes, "these outcomes"));
    ASSIGN_OR_RETURN(request, requests.Next());
  }
  ASSIGN_OR_RETURN(const LabelledRows labelled, labels.Finish());
  if (!call.is_connected()) return CallerGone();
  for (size_t row = 0; row < outcomes.size(); ++row)
    outcomes[row].bytes = EncodeOutcome(labelled.classes, labelled.targets, row);
  RETURN_IF_ERROR(CheckNoContradiction(outcomes));

  ASSIGN_OR_RETURN(const std::vector<size_t> unknown,
                   registry.store().decisions().SetOutcomes(name, outcomes, author));
  response.set_joined(outcomes.size() - unknown.size());
  response.set_unknown(unknown.size());
  for (const size_t position : unknown | std::views::take(100))
    response.add_unknown_ids(outcomes[position].id);
  response.set_unlabelled(labelled.unlabelled_rows);
  call.LogChange(
      fmt::format("joined {} to the decisions of {}", Counted(response.joined(), "outcome"), name));
  return absl::OkStatus();
}

absl::Status Forget(Call& call, const v1::ForgetRequest& request, v1::ForgetResponse& response) {
  RETURN_IF_ERROR(CheckName(request.model()));
  const std::string id = NormalId(request.id());
  if (id.empty()) return Invalid("give the id to erase");
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  ASSIGN_OR_RETURN(const size_t erased,
                   call.backend.registry.store().decisions().Forget(request.model(), id, author));
  response.set_decisions(erased);
  call.LogChange(fmt::format("erased {} of {}", Counted(erased, "decision"), request.model()));
  return absl::OkStatus();
}

}  // namespace scorenet::service
