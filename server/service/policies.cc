#include "server/service/policies.h"

#include "server/registry/compatibility.h"

namespace scorenet::service {
namespace {

absl::Status DescribePolicy(const Call& call, std::string_view name, v1::Policy& response) {
  RETURN_IF_ERROR(CheckName(name));
  ASSIGN_OR_RETURN(const StoredPolicy policy, call.backend.registry.store().Policy(name));
  response.set_records(policy.records);
  response.set_id_field(policy.id_field);
  response.set_keep_days(policy.keep_days);
  response.set_challenger(policy.challenger);
  response.set_share(static_cast<double>(policy.share) / StoredPolicy::kWholeShare);
  return absl::OkStatus();
}

absl::Status CheckChallenger(Registry& registry, const Version& live, const Version& challenger) {
  if (challenger.number() == live.number())
    return Invalid("version {} is live; name another to try beside it", live.number());
  std::string change = Incompatibility(live.model, challenger.model);
  if (change.empty() && challenger.model.decision.has_scorecard() && !live.model.decision.has_scorecard())
    change = "only its rows would have points";
  if (change.empty()) return registry.CheckRoom(live.info.model(), kChallengerAlias, challenger.bytes());
  return Error(absl::StatusCode::kFailedPrecondition,
               "version {} cannot answer the callers of version {}: {}", challenger.number(), live.number(),
               change);
}

}  // namespace

absl::Status GetPolicy(Call& call, const v1::GetPolicyRequest& request, v1::Policy& response) {
  return DescribePolicy(call, request.model(), response);
}

absl::Status SetRecording(Call& call, const v1::SetRecordingRequest& request, v1::Policy& response) {
  RETURN_IF_ERROR(CheckName(request.model()));
  if (request.id_field().size() > limits::kFieldNameBytes)
    return Invalid("the id's field has too long a name");
  if (request.keep_days() > limits::kKeepDays)
    return Invalid("decisions can be kept for up to {} days, or with 0 until they are erased",
                   limits::kKeepDays);
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  const std::optional keep_days = request.has_keep_days() ? std::optional(request.keep_days()) : std::nullopt;
  const bool only_limits = keep_days && request.id_field().empty() && !request.off();
  const std::optional records = only_limits ? std::nullopt : std::optional(!request.off());
  RETURN_IF_ERROR(call.backend.registry.Change([&](Store& store) {
    return store.SetRecording(request.model(), records, request.id_field(), keep_days, author);
  }));
  call.LogChange("set the recording of " + request.model());
  return DescribePolicy(call, request.model(), response);
}

absl::Status SetSplit(Call& call, const v1::SetSplitRequest& request, v1::Policy& response) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(request.model()));
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  if (!request.off() && !request.shadow() && !(request.share() >= 1e-6 && request.share() <= 1))
    return Invalid("give the challenger a share from 0.000001 to 1, make it a shadow, or turn the split off");
  Registry& registry = call.backend.registry;
  uint32_t live_number = 0;
  uint32_t challenger_number = 0;
  if (!request.off()) {
    ASSIGN_OR_RETURN(const VersionHandle live, registry.ResolveFresh({ref.name, 0, kLiveAlias}));
    ASSIGN_OR_RETURN(const VersionHandle challenger, registry.ResolveFresh(ref));
    RETURN_IF_ERROR(CheckChallenger(registry, *live, *challenger));
    live_number = live->number();
    challenger_number = challenger->number();
  }
  const auto share = static_cast<uint32_t>(std::lround(request.share() * StoredPolicy::kWholeShare));
  RETURN_IF_ERROR(registry.Change(
      [&](Store& store) { return store.SetSplit(ref.name, live_number, challenger_number, share, author); }));
  call.LogChange(fmt::format("{} the split of {}", request.off() ? "ended" : "set", ref.name));
  return DescribePolicy(call, ref.name, response);
}

}  // namespace scorenet::service
