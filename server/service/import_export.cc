#include <fstream>

#include "server/base/temp_file.h"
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
  const size_t limit = std::min(limits::kModelBytes, call.backend.budgets.process_bytes / 12);
  std::string bytes;
  while (request != nullptr) {
    if (bytes.size() + request->data().size() > limit)
      return Exhausted("this server imports files of at most {} MB", limit / limits::kMegabyte);
    bytes += request->data();
    RETURN_IF_ERROR(job.memory().Resize(5 * bytes.size(), "this import"));
    ASSIGN_OR_RETURN(request, requests.Next());
  }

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
  Reservation memory(call.backend.budgets.memory);
  // It is held as a message, as its bytes and as the file.
  RETURN_IF_ERROR(call.backend.AwaitMemory(2 * version->bytes(), memory));
  const HeapTrimmer trimmer;
  call.LogChange(fmt::format("exported {}@{}", version->info.model(), version->number()));
  const std::string archive = ToArchive(version->info, version->model);
  if (archive.size() > 4 * limits::kMegabyte) ReleaseFreeMemory();
  v1::ModelBytes piece;
  for (size_t at = 0; at < archive.size(); at += limits::kMegabyte) {
    piece.set_data(archive.substr(at, limits::kMegabyte));
    if (!write(piece)) return CallerGone();
  }
  return absl::OkStatus();
}

absl::Status Backup(Call& call, const v1::BackupRequest& /*request*/,
                    const std::function<bool(const v1::ModelBytes&)>& write) {
  TrainingQueue::Ticket ticket(call.backend.trainings);
  RETURN_IF_ERROR(ticket.Open());
  Store& store = call.backend.registry.store();
  Reservation scratch(call.backend.budgets.scratch);
  TempFile file;
  RETURN_IF_ERROR(file.Create());
  call.backend.registry.drift().Save().IgnoreError();
  // The copy asks this for each blob, which bounds the file as it grows.
  RETURN_IF_ERROR(store.BackUp(
      file.path(), [&] { return scratch.Resize(std::filesystem::file_size(file.path()), "this backup"); }));
  call.LogChange("took a backup");
  std::ifstream in(file.path(), std::ios::binary);
  v1::ModelBytes piece;
  for (size_t left = std::filesystem::file_size(file.path()); left > 0; left -= piece.data().size()) {
    piece.mutable_data()->resize(std::min(left, limits::kMegabyte));
    if (!in.read(piece.mutable_data()->data(), static_cast<std::streamsize>(piece.data().size())))
      return absl::InternalError("the backup cannot be read back");
    if (!write(piece)) return CallerGone();
  }
  return absl::OkStatus();
}

}  // namespace scorenet::service
