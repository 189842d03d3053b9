// MakeVersion of making_calls.h, for Train.

#include "server/features/word_vectors.h"
#include "server/rpc/intake.h"
#include "server/table/field_names.h"
#include "server/table/unicode.h"
#include "server/training/settings.h"

namespace scorenet {
namespace {

absl::Status AddWordVectors(const v1::WordVectors& message, WordVectorsBuilder& builder) {
  const size_t words = message.words_size();
  const std::span<const float> values(message.values().data(), message.values_size());
  if (words == 0 ? !values.empty() : values.size() % words != 0)
    return Invalid("{} values are not the vectors of {} words", values.size(), words);
  for (size_t i = 0; i < words; ++i) {
    RETURN_IF_ERROR(builder.Add(message.words(static_cast<int>(i)),
                                values.subspan(i * (values.size() / words), values.size() / words)));
  }
  return absl::OkStatus();
}

void RecordParent(const v1::VersionInfo& parent, v1::VersionInfo& info) {
  info.set_parent(parent.version());
  if (parent.takes_vectors() || info.takes_vectors()) return;
  absl::flat_hash_set<std::string> accounted;
  for (const v1::FieldInfo& field : info.fields()) {
    if (field.left_out().empty() || field.left_out() == "ignored")
      accounted.insert(LooseKey(Fold(field.name())));
  }
  for (const v1::FieldInfo& field : parent.fields()) {
    if (!field.left_out().empty() || accounted.contains(LooseKey(Fold(field.name())))) continue;
    info.add_warnings(
        fmt::format("field {}, which version {} uses, is absent from these rows or was left out",
                    Quoted(field.name()), parent.version()));
  }
}

class TrainCall {
 public:
  static constexpr bool kTakesReference = false;

  explicit TrainCall(Making& making) : making_(making) {}

  absl::Status Start(const v1::TrainRequest& first) {
    RETURN_IF_ERROR(CheckSettings(first.settings()));
    ASSIGN_OR_RETURN(given_, Declarations::From(first.settings()));
    ASSIGN_OR_RETURN(parent_, UsableLive(making_.backend.registry, first.model()));
    const std::vector<std::string> reset(first.reset().begin(), first.reset().end());
    inherits_word_vectors_ =
        parent_ != nullptr &&
        std::ranges::count(reset, "all") + std::ranges::count(reset, "word_vectors") == 0;
    ASSIGN_OR_RETURN(
        settings_,
        Inherit(first.settings(), parent_ != nullptr ? parent_->info.settings() : v1::Settings(), reset));
    RETURN_IF_ERROR(CheckSettings(settings_));
    ASSIGN_OR_RETURN(intake_, Intake::Open(making_, settings_, {}));
    return absl::OkStatus();
  }

  absl::Status Add(const v1::TrainRequest& message) {
    if (messages_++ > 0 && message.has_settings())
      return Invalid("only the first message of a stream may have settings");
    RETURN_IF_ERROR(AddWordVectors(message.word_vectors(), word_vectors_));
    return intake_->Add(message.rows(), message.validation());
  }

  absl::Status Finish(v1::TrainResponse& response) {
    RETURN_IF_ERROR(intake_->Close());
    // Only what this request says is checked: an inherited setting may name a field that has since gone.
    RETURN_IF_ERROR(intake_->rows().CheckNames(given_));
    TrainingJob job = intake_->Job(settings_);
    if (!word_vectors_.empty()) {
      job.word_vectors = word_vectors_.Finish();
    } else if (inherits_word_vectors_) {
      job.word_vectors = parent_->model.encoder->stored().word_vectors();
    }
    ASSIGN_OR_RETURN(Trained trained, Train(std::move(job), making_.resources()));
    if (parent_ != nullptr) RecordParent(parent_->info, trained.info);
    RETURN_IF_ERROR(making_.StartStoring());
    return PublishAsNew(making_.backend.registry, making_.destination, trained, response);
  }

 private:
  Making& making_;
  size_t messages_ = 0;
  VersionHandle parent_;
  bool inherits_word_vectors_ = false;
  Declarations given_;
  v1::Settings settings_;
  std::unique_ptr<Intake> intake_;
  WordVectorsBuilder word_vectors_;
};

}  // namespace

absl::Status MakeVersion(Backend& backend, const Incoming<v1::TrainRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response) {
  return RunMaking<TrainCall>(backend, incoming, monitor, response);
}

}  // namespace scorenet
