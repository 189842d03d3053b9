// MakeVersion of making_calls.h, for ImportModel.

#include "server/base/limits.h"
#include "server/registry/archive.h"
#include "server/rpc/making.h"
#include "server/training/assess.h"
#include "server/training/settings.h"

namespace scorenet {
namespace {

class ImportCall {
 public:
  static constexpr bool kTakesReference = false;

  explicit ImportCall(Making& making) : making_(making) {}

  static absl::Status Start(const v1::ImportModelRequest& first) {
    return first.promotion() != v1::IF_BETTER
               ? absl::OkStatus()
               : Invalid("an import has no validation rows to be better on; hold it back and evaluate it");
  }

  absl::Status Add(const v1::ImportModelRequest& message) {
    // It is held as a file, as a message, as weights and as stored bytes.
    const size_t limit = std::min(limits::kModelBytes, making_.backend.memory_for_a_training / 4);
    if (bytes_.size() + message.data().size() > limit)
      return Exhausted("this server imports files of at most {} MB", limit / limits::kMegabyte);
    bytes_ += message.data();
    return absl::OkStatus();
  }

  absl::Status Finish(v1::TrainResponse& response) {
    ASSIGN_OR_RETURN(Archived archived, FromArchive(std::exchange(bytes_, {})));
    Trained trained{std::move(archived.model), std::move(archived.info)};
    v1::VersionInfo& info = trained.info;
    RETURN_IF_ERROR(CheckSettings(info.settings()));
    info.set_source(fmt::format("{}@{}", info.model(), info.version()));
    info.set_origin(v1::VersionInfo::IMPORTED);
    info.clear_parent();
    Describe(trained.model, info);
    RETURN_IF_ERROR(making_.StartStoring());
    return PublishAsNew(making_.backend.registry, making_.destination, trained, response);
  }

 private:
  Making& making_;
  std::string bytes_;
};

}  // namespace

absl::Status MakeVersion(Backend& backend, const Incoming<v1::ImportModelRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response) {
  return RunMaking<ImportCall>(backend, incoming, monitor, response);
}

}  // namespace scorenet
