#include "server/rpc/train_call.h"

#include <algorithm>

#include "server/rpc/publish.h"
#include "server/rpc/tables.h"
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

class TrainCall {
 public:
  TrainCall(Backend& backend, Monitor& monitor)
      : backend_(backend), monitor_(monitor), validation_(monitor) {}

  absl::Status Start(const v1::TrainRequest& first) {
    if (!v1::Promotion_IsValid(first.promotion()))
      return Invalid("the promotion is not one that this server knows");
    promotion_ = first.promotion();
    RETURN_IF_ERROR(CheckSettings(first.settings()));
    ASSIGN_OR_RETURN(given_, Declarations::From(first.settings()));
    ASSIGN_OR_RETURN(parent_, UsableLive(backend_.registry, first.model()));
    const std::vector<std::string> reset(first.reset().begin(), first.reset().end());
    inherits_word_vectors_ =
        parent_ != nullptr &&
        std::ranges::count(reset, "all") + std::ranges::count(reset, "word_vectors") == 0;
    ASSIGN_OR_RETURN(
        settings_,
        Inherit(first.settings(), parent_ != nullptr ? parent_->info.settings() : v1::Settings(), reset));
    RETURN_IF_ERROR(CheckSettings(settings_));
    ASSIGN_OR_RETURN(Declarations declarations, Declarations::From(settings_));
    rows_.emplace(LabelReader(settings_), std::move(declarations), monitor_);
    return absl::OkStatus();
  }

  absl::Status Add(const v1::TrainRequest& message) {
    RETURN_IF_ERROR(AddWordVectors(message.word_vectors(), word_vectors_));
    Table table;
    if (const absl::Status read = ReadLabelledRows(message.validation(), validation_.rows(), table);
        !read.ok())
      return InValidationRows(read);
    if (table.rows > 0) RETURN_IF_ERROR(validation_.Add(table));
    RETURN_IF_ERROR(ReadLabelledRows(message.rows(), monitor_.rows(), table));
    if (monitor_.rows() == 0 && table.rows > 0) {
      // Only what this request says is checked: an inherited setting may name a field that has since gone.
      std::vector<std::string_view> fields;
      for (const Column& column : table.columns) fields.emplace_back(column.name);
      RETURN_IF_ERROR(given_.CheckNames(fields));
    }
    monitor_.AddRows(table.rows);
    return rows_->Add(std::move(table));
  }

  absl::StatusOr<Trained> Train() {
    TrainingJob job{settings_, *rows_, validation_};
    if (!word_vectors_.empty()) {
      job.word_vectors = word_vectors_.Finish();
    } else if (inherits_word_vectors_) {
      job.word_vectors = parent_->model.encoder->stored().word_vectors();
    }
    ASSIGN_OR_RETURN(Trained trained, scorenet::Train(std::move(job), {backend_.trainers, monitor_,
                                                                       backend_.memory_for_a_training}));
    trained.info.set_parent(parent_ != nullptr ? parent_->number() : 0);
    return trained;
  }

  v1::Promotion promotion() const { return promotion_; }

 private:
  Backend& backend_;
  Monitor& monitor_;
  v1::Promotion promotion_ = v1::IF_COMPATIBLE;
  VersionHandle parent_;
  bool inherits_word_vectors_ = false;
  Declarations given_;
  v1::Settings settings_;
  std::optional<TrainingSet> rows_;
  Spool validation_;
  WordVectorsBuilder word_vectors_;
};

}  // namespace

absl::Status HandleTrain(Backend& backend, const Incoming<v1::TrainRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response) {
  const v1::TrainRequest* message = incoming.next();
  if (message == nullptr) return Invalid("the stream has no messages");
  const Destination destination{message->model(), message->request_id()};
  RETURN_IF_ERROR(destination.Check());
  ASSIGN_OR_RETURN(const bool is_repeat, AnswerRepeat(backend.registry, destination, response));
  if (is_repeat) return absl::OkStatus();
  TrainCall call(backend, monitor);
  RETURN_IF_ERROR(call.Start(*message));
  RETURN_IF_ERROR(call.Add(*message));
  while ((message = incoming.next()) != nullptr) {
    if (message->has_settings()) return Invalid("only the first message of a stream may have settings");
    RETURN_IF_ERROR(call.Add(*message));
  }
  monitor.Start("waiting");
  return backend.trainings.InTurn(monitor, [&] {
    ASSIGN_OR_RETURN(const Trained trained, call.Train());
    monitor.Start("storing");
    if (!incoming.is_awaited()) return absl::CancelledError("the training was cancelled");
    return PublishAsNew(backend.registry, destination, trained, call.promotion(), response);
  });
}

}  // namespace scorenet
