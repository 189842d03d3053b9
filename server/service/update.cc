#include "server/training/update/update.h"

#include "server/service/version_job.h"
#include "server/training/settings.h"

namespace scorenet::service {

absl::Status Update(Call& call, const RequestStream<v1::UpdateRequest>& requests,
                    v1::TrainResponse& response) {
  VersionJob job(call, response);
  ASSIGN_OR_RETURN(const v1::UpdateRequest* request, job.Open(requests));
  if (request == nullptr) return absl::OkStatus();

  const bool adds_recorded = request->recorded();
  const v1::UpdateMode mode = request->mode();
  if (!v1::UpdateMode_IsValid(mode)) return Invalid("the mode is not one that this server knows");
  const auto settings_for = [label = request->label(),
                             label_map = request->label_map()](const Version& parent) {
    return WithLabels(parent.info.settings(), label, label_map);
  };
  const std::string reference = request->model();
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(reference));
  // The store, and not the last poll, says which version it is: another replica may have just made it.
  Registry& registry = call.backend.registry;
  ASSIGN_OR_RETURN(const VersionHandle first_parent, registry.ResolveFresh(ref));
  const v1::Settings settings = settings_for(*first_parent);
  ASSIGN_OR_RETURN(Declarations declarations, Declarations::From(settings));

  TrainingSet rows(LabelReader(settings, first_parent->model.classes), std::move(declarations), call.monitor);
  while (request != nullptr) {
    RETURN_IF_ERROR(job.AddRows(request->rows(), request->validation(), rows));
    ASSIGN_OR_RETURN(request, requests.Next());
  }
  if (adds_recorded) RETURN_IF_ERROR(job.AddRecorded(settings, first_parent.get(), rows));
  RETURN_IF_ERROR(job.AwaitTurn(settings, first_parent->bytes()));
  ASSIGN_OR_RETURN(const LabelledRows labelled, rows.FinishLabels(job.resources()));

  const auto update = [&](const Version& parent) -> absl::StatusOr<TrainedModel> {
    if (parent.model.classes != labelled.classes) {
      return Error(absl::StatusCode::kFailedPrecondition,
                   "version {} was promoted during the update, and has other classes; send the rows again",
                   parent.number());
    }
    ASSIGN_OR_RETURN(TrainedModel trained, scorenet::Update({parent.model, parent.info},
                                                            {settings_for(parent), rows, job.validation()},
                                                            labelled, mode, job.resources()));
    job.NoteRecorded(parent.info.training(), *trained.info.mutable_training());
    RETURN_IF_ERROR(job.StartStoring());
    return trained;
  };
  RETURN_IF_ERROR(PublishAsSuccessor(registry, job.options, ref, response, update));
  return job.Finish();
}

}  // namespace scorenet::service
