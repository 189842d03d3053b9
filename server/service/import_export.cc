#include "server/registry/archive.h"
#include "server/service/version_job.h"
#include "server/training/settings.h"
#include "server/training/version_record.h"

namespace scorenet::service {

absl::Status ImportModel(Call& call, const RequestStream<v1::ImportModelRequest>& requests,
                         v1::TrainResponse& response) {
  VersionJob job(call, response);
  ASSIGN_OR_RETURN(const v1::ImportModelRequest* request, job.Open(requests));
  if (request == nullptr) return absl::OkStatus();
  if (request->promotion() == v1::IF_BETTER)
    return Invalid(
        "promotion if better needs validation rows, which an import lacks; hold it back and evaluate it");

  // An import holds four copies at once: the file, the message, the weights and the bytes to store.
  const size_t limit = std::min(limits::kModelBytes, call.backend.memory_for_a_training / 4);
  std::string bytes;
  while (request != nullptr) {
    if (bytes.size() + request->data().size() > limit)
      return Exhausted("this server imports files of at most {} MB", limit / limits::kMegabyte);
    bytes += request->data();
    ASSIGN_OR_RETURN(request, requests.Next());
  }
  RETURN_IF_ERROR(job.AwaitTurn({}));

  ASSIGN_OR_RETURN(Archived archived, FromArchive(std::exchange(bytes, {})));
  TrainedModel trained{std::move(archived.model), std::move(archived.info)};
  v1::VersionInfo& info = trained.info;
  RETURN_IF_ERROR(CheckSettings(info.settings()));
  info.set_source(fmt::format("{}@{}", info.model(), info.version()));
  info.set_origin(v1::VersionInfo::IMPORTED);
  info.clear_parent();
  Describe(trained.model, info);
  RETURN_IF_ERROR(job.StartStoring());
  RETURN_IF_ERROR(PublishAsNew(call.backend.registry, job.options, trained, response));
  return job.Finish();
}

absl::Status ExportModel(Call& call, const v1::ExportModelRequest& request,
                         const std::function<bool(const v1::ModelBytes&)>& write) {
  TrainingQueue::Ticket ticket(call.backend.trainings);
  RETURN_IF_ERROR(ticket.Open());
  ASSIGN_OR_RETURN(const VersionHandle version, call.backend.registry.Resolve(request.model()));
  call.LogChange(fmt::format("exported {}@{}", version->info.model(), version->number()));
  const std::string archive = ToArchive(version->info, version->model);
  v1::ModelBytes piece;
  for (size_t at = 0; at < archive.size(); at += limits::kMegabyte) {
    piece.set_data(archive.substr(at, limits::kMegabyte));
    if (!write(piece)) return absl::CancelledError("the caller has gone");
  }
  return absl::OkStatus();
}

}  // namespace scorenet::service
