#include "server/registry/publish.h"

#include "server/base/limits.h"
#include "server/registry/compatibility.h"
#include "server/registry/quality_gate.h"

namespace scorenet {
namespace {

absl::Status Answer(Registry& registry, const std::string& name, uint32_t version,
                    v1::TrainResponse& response) {
  ASSIGN_OR_RETURN(const StoredVersion stored, registry.store().Describe({name, version}));
  ASSIGN_OR_RETURN(*response.mutable_info(), ParseInfo(name, stored));
  response.set_version(version);
  response.set_live(stored.held_back.empty());
  response.set_held_back(stored.held_back);
  // The version is already stored, so a failure of this check must not fail the call.
  if (!response.live())
    response.set_needs_force(absl::IsFailedPrecondition(CheckPromotion(registry, {name, version}).status()));
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> LiveNumber(Registry& registry, std::string_view name) {
  const absl::StatusOr<StoredVersion> live = registry.store().Describe({name, 0, kLiveAlias});
  if (absl::IsNotFound(live.status())) return 0;
  RETURN_IF_ERROR(live.status());
  return live->version;
}

absl::StatusOr<std::string> ReasonToHoldBack(const VersionHandle& live, const TrainedModel& next,
                                             const PublishOptions& options) {
  if (options.promotion == v1::NEVER) return "the request asked not to promote it";
  if (options.promotion == v1::ALWAYS || live == nullptr) return "";
  if (const std::string change = Incompatibility(live->model, next.model); !change.empty()) {
    return fmt::format("it would break callers of version {}: {}", live->number(), change);
  }
  std::optional<ValidationResult> validation;
  if (next.validation) {
    const absl::StatusOr<ScoredDataset> rival = options.score_validation(live->model);
    if (!absl::IsInvalidArgument(rival.status())) RETURN_IF_ERROR(rival.status());
    if (rival.ok())
      validation = {rival->rows.size(), CompareLosses(next.validation->scored(), rival->scored()),
                    MeasureSkill(next.validation->scored()), MeasureSkill(rival->scored())};
  }
  if (options.promotion == v1::IF_BETTER) {
    // This reason is stored, so it must not quote a cell.
    if (!validation)
      return fmt::format("version {} cannot score the validation rows; evaluate it on them to see why",
                         live->number());
    const Estimate& excess = validation->losses.excess;
    if (excess.value >= 0) return DescribeLosses(validation->losses, live->number());
    if (validation->rows < kFewRows || excess.high() >= 0) {
      return fmt::format("{}, a gain that is within the noise of {} rows",
                         DescribeLosses(validation->losses, live->number()), validation->rows);
    }
  }
  return QualityProblem(*live, next.model, next.info, validation);
}

// ABORTED if `expected_live` is no longer the live version.
absl::Status Publish(Registry& registry, const PublishOptions& options, const TrainedModel& trained,
                     std::string_view held_back, uint32_t expected_live, v1::TrainResponse& response) {
  const std::string no_room =
      held_back.empty() ? MessageOf(registry.CheckRoom(options.name, kLiveAlias, BytesOf(trained.model)))
                        : "";
  const NewVersion placement{.name = options.name,
                             .request_id = options.request_id,
                             .held_back = held_back.empty() ? no_room : held_back,
                             .expected_live = expected_live,
                             .author = options.author};
  ASSIGN_OR_RETURN(const uint32_t version, registry.Add(placement, trained.info, trained.model));
  return Answer(registry, options.name, version, response);
}

}  // namespace

absl::Status PublishOptions::Check() const {
  if (request_id.size() > limits::kRequestIdBytes)
    return Invalid("a request id has at most {} bytes", limits::kRequestIdBytes);
  if (!v1::Promotion_IsValid(promotion)) return Invalid("the promotion is not one that this server knows");
  return CheckName(name);
}

absl::StatusOr<bool> AnswerRepeatedRequest(Registry& registry, const PublishOptions& options,
                                           v1::TrainResponse& response) {
  ASSIGN_OR_RETURN(const uint32_t version, registry.store().FindRequest(options.name, options.request_id));
  if (version != 0) RETURN_IF_ERROR(Answer(registry, options.name, version, response));
  return version != 0;
}

absl::StatusOr<VersionHandle> LiveVersionOrNull(Registry& registry, std::string_view name) {
  absl::StatusOr<VersionHandle> live = registry.ResolveFresh({name, 0, kLiveAlias});
  return absl::IsDataLoss(live.status()) || absl::IsNotFound(live.status()) ? nullptr : live;
}

absl::StatusOr<uint32_t> CheckPromotion(Registry& registry, const ModelRef& target) {
  ASSIGN_OR_RETURN(const VersionHandle next, registry.ResolveFresh(target));
  ASSIGN_OR_RETURN(const uint32_t live_number, LiveNumber(registry, target.name));
  ASSIGN_OR_RETURN(const VersionHandle live, LiveVersionOrNull(registry, target.name));
  if (live == nullptr) return live_number;
  const std::string change = Incompatibility(live->model, next->model);
  if (change.empty()) return live->number();
  return Error(absl::StatusCode::kFailedPrecondition,
               "version {} would break callers of version {}: {}. To promote it anyway, use `force`",
               next->number(), live->number(), change);
}

absl::Status PublishAsNew(Registry& registry, const PublishOptions& options, const TrainedModel& trained,
                          v1::TrainResponse& response) {
  absl::Status status;
  do {
    ASSIGN_OR_RETURN(const uint32_t live_number, LiveNumber(registry, options.name));
    ASSIGN_OR_RETURN(const VersionHandle live, LiveVersionOrNull(registry, options.name));
    ASSIGN_OR_RETURN(const std::string held_back, ReasonToHoldBack(live, trained, options));
    status = Publish(registry, options, trained, held_back, live != nullptr ? live->number() : live_number,
                     response);
  } while (absl::IsAborted(status));
  return status;
}

absl::Status PublishAsSuccessor(Registry& registry, const PublishOptions& options, const ModelRef& parent,
                                v1::TrainResponse& response,
                                const std::function<absl::StatusOr<TrainedModel>(const Version&)>& derive) {
  absl::Status status;
  do {
    ASSIGN_OR_RETURN(const uint32_t live, LiveNumber(registry, options.name));
    ASSIGN_OR_RETURN(const VersionHandle version,
                     registry.ResolveFresh(
                         parent.alias == kLiveAlias && live != 0 ? ModelRef{parent.name, live} : parent));
    ASSIGN_OR_RETURN(TrainedModel trained, derive(*version));
    trained.info.set_parent(version->number());
    const bool is_aside = version->number() != live && options.promotion != v1::ALWAYS;
    ASSIGN_OR_RETURN(const std::string held_back,
                     is_aside ? fmt::format("version {}, which it continues, is not live", version->number())
                              : ReasonToHoldBack(version, trained, options));
    status = Publish(registry, options, trained, held_back, live, response);
  } while (absl::IsAborted(status));
  return status;
}

}  // namespace scorenet
