// MakeVersion of making_calls.h, for Update.

#include "server/rpc/intake.h"
#include "server/training/settings.h"
#include "server/training/update.h"

namespace scorenet {
namespace {

class UpdateCall {
 public:
  static constexpr bool kTakesReference = true;

  explicit UpdateCall(Making& making) : making_(making) {}

  absl::Status Start(const v1::UpdateRequest& first) {
    if (!v1::UpdateMode_IsValid(first.mode())) return Invalid("the mode is not one that this server knows");
    reference_ = first.model();
    label_ = first.label();
    label_map_ = first.label_map();
    mode_ = first.mode();
    ASSIGN_OR_RETURN(ref_, ModelRef::Parse(reference_));
    // The store, and not the last poll, says which version it is: another replica may have just made it.
    ASSIGN_OR_RETURN(const StoredVersion stored, making_.backend.registry.store().Describe(ref_));
    ASSIGN_OR_RETURN(const VersionHandle parent,
                     making_.backend.registry.Resolve(ModelRef{ref_.name, stored.version}));
    ASSIGN_OR_RETURN(intake_, Intake::Open(making_, WithLabels(parent->info.settings(), label_, label_map_),
                                           parent->model.classes));
    return absl::OkStatus();
  }

  absl::Status Add(const v1::UpdateRequest& message) {
    return intake_->Add(message.rows(), message.validation());
  }

  absl::Status Finish(v1::TrainResponse& response) {
    RETURN_IF_ERROR(intake_->Close());
    ASSIGN_OR_RETURN(const Labelled labelled, intake_->rows().FinishLabels(making_.resources()));
    return PublishAsSuccessor(making_.backend.registry, making_.destination, ref_, response,
                              [&](const Version& parent) { return Continue(parent, labelled); });
  }

 private:
  absl::StatusOr<Trained> Continue(const Version& parent, const Labelled& labelled) {
    const Classes& classes = parent.model.classes;
    if (classes.names != labelled.classes.names || classes.multi_label != labelled.classes.multi_label) {
      return Error(absl::StatusCode::kFailedPrecondition,
                   "version {} was promoted during the update, and has other classes; send the rows again",
                   parent.number());
    }
    const v1::Settings settings = WithLabels(parent.info.settings(), label_, label_map_);
    ASSIGN_OR_RETURN(Trained trained, Update({parent.model, parent.info}, intake_->Job(settings), labelled,
                                             mode_, making_.resources()));
    RETURN_IF_ERROR(making_.StartStoring());
    return trained;
  }

  Making& making_;
  std::string reference_;
  ModelRef ref_;
  std::string label_;
  LabelMap label_map_;
  v1::UpdateMode mode_ = v1::AUTOMATIC;
  std::unique_ptr<Intake> intake_;
};

}  // namespace

absl::Status MakeVersion(Backend& backend, const Incoming<v1::UpdateRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response) {
  return RunMaking<UpdateCall>(backend, incoming, monitor, response);
}

}  // namespace scorenet
