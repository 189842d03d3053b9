#include "server/rpc/publish.h"

#include "server/base/limits.h"

namespace scorenet {
namespace {

absl::Status Answer(Registry& registry, const std::string& name, uint32_t version,
                    v1::TrainResponse& response) {
  ASSIGN_OR_RETURN(const StoredVersion stored, registry.store().Describe({name, version}));
  ASSIGN_OR_RETURN(*response.mutable_info(), ParseInfo(name, stored));
  response.set_version(version);
  response.set_live(stored.held_back.empty());
  response.set_held_back(stored.held_back);
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> LiveNumber(Registry& registry, std::string_view name) {
  const absl::StatusOr<StoredVersion> live = registry.store().Describe({name, 0, kLiveAlias});
  if (absl::IsNotFound(live.status())) return 0;
  RETURN_IF_ERROR(live.status());
  return live->version;
}

absl::StatusOr<std::string> ReasonToHoldBack(const VersionHandle& live, const Trained& next,
                                             const Destination& destination) {
  if (destination.promotion == v1::NEVER) return "the request held it back";
  if (destination.promotion == v1::ALWAYS || live == nullptr) return "";
  if (const std::string change = Incompatibility(live->model, next.model); !change.empty()) {
    return fmt::format("it would break callers of version {}: {}", live->number(), change);
  }
  if (destination.promotion != v1::IF_BETTER) return "";
  const absl::StatusOr<double> rival = destination.log_loss_of(live->model);
  // This reason is stored, so it must not quote a cell.
  if (absl::IsInvalidArgument(rival.status())) {
    return fmt::format("version {} cannot score the validation rows; evaluate it on them to see why",
                       live->number());
  }
  RETURN_IF_ERROR(rival.status());
  const double own = next.info.evaluation().log_loss();
  return own < *rival
             ? ""
             : fmt::format("its log loss on the validation rows is {:.5f}, and that of version {} is {:.5f}",
                           own, live->number(), *rival);
}

// ABORTED if `expected_live` is no longer the live version.
absl::Status Publish(Registry& registry, const Destination& destination, const Trained& trained,
                     std::string_view held_back, uint32_t expected_live, v1::TrainResponse& response) {
  const NewVersion placement{.name = destination.name,
                             .request_id = destination.request_id,
                             .held_back = held_back,
                             .expected_live = expected_live};
  ASSIGN_OR_RETURN(const uint32_t version, registry.Add(placement, trained.info, trained.model));
  return Answer(registry, destination.name, version, response);
}

}  // namespace

absl::Status Destination::Check() const {
  if (request_id.size() > limits::kRequestIdBytes)
    return Invalid("a request id has at most {} bytes", limits::kRequestIdBytes);
  if (!v1::Promotion_IsValid(promotion)) return Invalid("the promotion is not one that this server knows");
  return CheckName(name);
}

absl::StatusOr<bool> AnswerRepeat(Registry& registry, const Destination& destination,
                                  v1::TrainResponse& response) {
  ASSIGN_OR_RETURN(const uint32_t version,
                   registry.store().FindRequest(destination.name, destination.request_id));
  if (version != 0) RETURN_IF_ERROR(Answer(registry, destination.name, version, response));
  return version != 0;
}

absl::StatusOr<VersionHandle> UsableLive(Registry& registry, std::string_view name) {
  absl::StatusOr<VersionHandle> live = registry.FreshLive(name);
  return absl::IsDataLoss(live.status()) ? nullptr : live;
}

absl::Status PublishAsNew(Registry& registry, const Destination& destination, const Trained& trained,
                          v1::TrainResponse& response) {
  absl::Status status;
  do {
    ASSIGN_OR_RETURN(const uint32_t live_number, LiveNumber(registry, destination.name));
    ASSIGN_OR_RETURN(const VersionHandle live, UsableLive(registry, destination.name));
    ASSIGN_OR_RETURN(const std::string held_back, ReasonToHoldBack(live, trained, destination));
    status = Publish(registry, destination, trained, held_back,
                     live != nullptr ? live->number() : live_number, response);
  } while (absl::IsAborted(status));
  return status;
}

absl::Status PublishAsSuccessor(Registry& registry, const Destination& destination, const ModelRef& parent,
                                v1::TrainResponse& response,
                                const std::function<absl::StatusOr<Trained>(const Version&)>& derive) {
  absl::Status status;
  do {
    ASSIGN_OR_RETURN(const uint32_t live, LiveNumber(registry, destination.name));
    ASSIGN_OR_RETURN(const StoredVersion stored,
                     registry.store().Describe(
                         parent.alias == kLiveAlias && live != 0 ? ModelRef{parent.name, live} : parent));
    ASSIGN_OR_RETURN(const VersionHandle version, registry.Resolve(ModelRef{parent.name, stored.version}));
    ASSIGN_OR_RETURN(Trained trained, derive(*version));
    trained.info.set_parent(version->number());
    const bool is_aside = version->number() != live && destination.promotion != v1::ALWAYS;
    ASSIGN_OR_RETURN(const std::string held_back,
                     is_aside ? fmt::format("version {}, which it continues, is not live", version->number())
                              : ReasonToHoldBack(version, trained, destination));
    status = Publish(registry, destination, trained, held_back, live, response);
  } while (absl::IsAborted(status));
  return status;
}

}  // namespace scorenet
