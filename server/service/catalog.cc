#include "server/service/catalog.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <ranges>

#include "absl/strings/numbers.h"
#include "server/base/limits.h"
#include "server/registry/publish.h"
#include "server/service/version_job.h"
#include "server/training/threshold.h"
#include "wire/counted.h"

namespace scorenet::service {
namespace {

uint32_t PageSize(uint32_t wanted) { return wanted == 0 ? 100 : std::min(wanted, 1000U); }

absl::Status BadToken() { return Invalid("the page token is not from an earlier page"); }

v1::VersionInfo Summary(const std::string& name, const StoredVersion& stored) {
  absl::StatusOr<v1::VersionInfo> parsed = ParseInfo(name, stored);
  v1::VersionInfo info = parsed.value_or(v1::VersionInfo());
  if (!parsed.ok()) {
    info.set_model(name);
    info.set_version(stored.version);
    info.add_warnings(MessageOf(parsed.status()));
  }
  info.clear_fields();
  info.mutable_training()->clear_learning_curve();
  if (!info.has_evaluation()) return info;
  info.mutable_evaluation()->clear_classes();
  info.mutable_evaluation()->clear_confusion();
  return info;
}

// The alias moves only from the version that the target was checked against.
absl::StatusOr<Store::Move> PromoteIfCompatible(Registry& registry, const ModelRef& ref,
                                                std::optional<uint32_t> expected, const Author& author) {
  ASSIGN_OR_RETURN(const StoredVersion stored, registry.store().Describe(ref));
  const ModelRef target{ref.name, stored.version};
  absl::StatusOr<Store::Move> move;
  do {
    ASSIGN_OR_RETURN(const uint32_t live, CheckPromotion(registry, target));
    move = registry.SetAlias(target, kLiveAlias, expected.value_or(live), author);
  } while (absl::IsAborted(move.status()) && !expected);
  return move;
}

absl::Status Delete(const Call& call, const auto& request,
                    const std::function<absl::Status(Store&, const Author&)>& change) {
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  RETURN_IF_ERROR(call.backend.registry.Change([&](Store& store) { return change(store, author); }));
  call.LogChange("deleted " + request.model());
  return absl::OkStatus();
}

}  // namespace

absl::Status ListModels(Call& call, const v1::ListModelsRequest& request, v1::ListModelsResponse& response) {
  if (!request.page_token().empty() && !CheckName(request.page_token()).ok()) return BadToken();
  const uint32_t size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(const std::vector<StoredModel> models,
                   call.backend.registry.store().ListModels(request.page_token(), size + 1));
  for (const StoredModel& model : std::span(models).first(std::min<size_t>(size, models.size()))) {
    v1::ModelSummary& summary = *response.add_models();
    summary.set_name(model.name);
    summary.set_versions(model.versions);
    summary.mutable_aliases()->insert(model.aliases.begin(), model.aliases.end());
  }
  if (models.size() > size) response.set_next_page_token(models[size - 1].name);
  return absl::OkStatus();
}

absl::Status GetModel(Call& call, const v1::GetModelRequest& request, v1::VersionInfo& response) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(request.model()));
  ASSIGN_OR_RETURN(const StoredVersion stored, call.backend.registry.store().Describe(ref));
  ASSIGN_OR_RETURN(response, ParseInfo(ref.name, stored));
  return absl::OkStatus();
}

absl::Status ListVersions(Call& call, const v1::ListVersionsRequest& request,
                          v1::ListVersionsResponse& response) {
  RETURN_IF_ERROR(CheckName(request.model()));
  uint32_t below = UINT32_MAX;
  if (!request.page_token().empty() && (!absl::SimpleAtoi(request.page_token(), &below) || below == 0))
    return BadToken();
  const uint32_t size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(const std::vector<StoredVersion> versions,
                   call.backend.registry.store().ListVersions(request.model(), below, size + 1));
  for (size_t i = 0; i < std::min<size_t>(size, versions.size()); ++i)
    *response.add_versions() = Summary(request.model(), versions[i]);
  if (versions.size() > size) response.set_next_page_token(std::to_string(versions[size - 1].version));
  return absl::OkStatus();
}

absl::Status ListHistory(Call& call, const v1::ListHistoryRequest& request,
                         v1::ListHistoryResponse& response) {
  RETURN_IF_ERROR(CheckName(request.model()));
  int64_t below = INT64_MAX;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &below)) return BadToken();
  const uint32_t size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(const std::vector<HistoryEntry> entries,
                   call.backend.registry.store().History(request.model(), below, size + 1));
  for (const HistoryEntry& entry : entries | std::views::take(size)) {
    v1::Change& change = *response.add_changes();
    *change.mutable_time() = google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(entry.time);
    change.set_who(entry.author.who);
    change.set_action(entry.action);
    change.set_version(entry.version);
    change.set_what(entry.what);
    change.set_note(entry.author.note);
  }
  if (entries.size() > size) response.set_next_page_token(std::to_string(entries[size - 1].number));
  return absl::OkStatus();
}

absl::Status SetAlias(Call& call, const v1::SetAliasRequest& request, v1::SetAliasResponse& response) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(request.model()));
  const std::string_view alias = request.alias().empty() ? kLiveAlias : std::string_view(request.alias());
  RETURN_IF_ERROR(CheckAlias(alias));
  if (ref.alias == alias) return Invalid("say which version is to be {}, as in {}@3", alias, ref.name);
  const std::optional<uint32_t> expected =
      request.has_expected_version() ? std::optional(request.expected_version()) : std::nullopt;
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  const bool is_checked = alias == kLiveAlias && !request.force();
  ASSIGN_OR_RETURN(const Store::Move move,
                   is_checked ? PromoteIfCompatible(call.backend.registry, ref, expected, author)
                              : call.backend.registry.SetAlias(ref, alias, expected, author));
  call.LogChange(fmt::format("moved {}@{} from version {} to {}", ref.name, alias, move.from, move.to));
  response.set_version(move.to);
  response.set_previous_version(move.from);
  return absl::OkStatus();
}

absl::Status DeleteAlias(Call& call, const v1::DeleteAliasRequest& request,
                         v1::DeleteResponse& /*response*/) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(request.model()));
  if (ref.version != 0 || ref.alias == kLiveAlias)
    return Invalid("name an alias other than live, as in {}@staging", ref.name);
  return Delete(call, request, [&](Store& store, const Author& author) {
    return store.DeleteAlias(ref.name, ref.alias, author);
  });
}

absl::Status SetThreshold(Call& call, const v1::SetThresholdRequest& request, v1::TrainResponse& response) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(request.model()));
  v1::Settings change;
  if (request.has_threshold()) change.set_threshold(request.threshold());
  if (request.has_target_recall()) change.set_target_recall(request.target_recall());
  if (!request.positive().empty()) change.set_positive(request.positive());
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  const PublishOptions options{std::string(ref.name), request.request_id(), request.promotion(), author};
  if (request.promotion() == v1::IF_BETTER)
    return Invalid("promotion if better compares log loss, which a threshold does not change");
  RETURN_IF_ERROR(options.Check());
  ASSIGN_OR_RETURN(const bool is_repeat, AnswerRepeatedRequest(call.backend.registry, options, response));
  if (is_repeat) return absl::OkStatus();
  RETURN_IF_ERROR(PublishAsSuccessor(
      call.backend.registry, options, ref, response,
      [&](const Version& parent) { return Rethreshold({parent.model, parent.info}, change); }));
  LogStored(call, response);
  return absl::OkStatus();
}

absl::Status GetDrift(Call& call, const v1::GetDriftRequest& request, v1::Drift& response) {
  if (request.hours() > limits::kDriftHours)
    return Invalid("traffic is kept for {} hours, not {}", limits::kDriftHours, request.hours());
  ASSIGN_OR_RETURN(const VersionHandle version, call.backend.registry.Resolve(request.model()));
  ASSIGN_OR_RETURN(
      response, call.backend.registry.drift().Drift(*version, request.hours() == 0 ? 24 : request.hours()));
  return absl::OkStatus();
}

absl::Status DeleteModel(Call& call, const v1::DeleteModelRequest& request,
                         v1::DeleteResponse& /*response*/) {
  RETURN_IF_ERROR(CheckName(request.model()));
  return Delete(call, request, [&](Store& store, const Author& author) {
    return store.DeleteModel(request.model(), request.force(), author);
  });
}

absl::Status DeleteVersion(Call& call, const v1::DeleteVersionRequest& request,
                           v1::DeleteResponse& /*response*/) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(request.model()));
  if (ref.version == 0)
    return Invalid(
        "a version that an alias points to cannot be deleted; name another by its number, as in {}@3",
        ref.name);
  return Delete(call, request, [&](Store& store, const Author& author) {
    return store.DeleteVersion(ref.name, ref.version, request.force(), author);
  });
}

absl::Status PruneVersions(Call& call, const v1::PruneVersionsRequest& request,
                           v1::PruneVersionsResponse& response) {
  RETURN_IF_ERROR(CheckName(request.model()));
  const uint32_t keep = request.has_keep() ? request.keep() : 10;
  if (keep == 0) return Invalid("pruning keeps at least 1 version; to keep none, delete the model");
  ASSIGN_OR_RETURN(const Author author, call.AuthorWith(request.note()));
  ASSIGN_OR_RETURN(const std::vector<uint32_t> deleted, call.backend.registry.Change([&](Store& store) {
    return store.Prune(request.model(), keep, author);
  }));
  response.mutable_deleted()->Assign(deleted.begin(), deleted.end());
  call.LogChange(fmt::format("pruned {} of {}", Counted(deleted.size(), "version"), request.model()));
  return absl::OkStatus();
}

}  // namespace scorenet::service
