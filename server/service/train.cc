#include "server/service/encoder_upload.h"
#include "server/service/version_job.h"
#include "server/table/field_names.h"
#include "server/table/unicode.h"
#include "server/text/word_vectors.h"
#include "server/training/settings.h"

namespace scorenet::service {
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

}  // namespace

absl::Status Train(Call& call, const RequestStream<v1::TrainRequest>& requests, v1::TrainResponse& response) {
  VersionJob job(call, response);
  ASSIGN_OR_RETURN(const v1::TrainRequest* request, job.Open(requests));
  if (request == nullptr) return absl::OkStatus();

  RETURN_IF_ERROR(CheckSettings(request->settings()));
  const v1::Settings given = request->settings();
  const bool adds_recorded = request->recorded();
  ASSIGN_OR_RETURN(const VersionHandle parent, LiveVersionOrNull(call.backend.registry, request->model()));
  const std::vector<std::string> reset(request->reset().begin(), request->reset().end());
  ASSIGN_OR_RETURN(
      const v1::Settings settings,
      Inherit(request->settings(), parent != nullptr ? parent->info.settings() : v1::Settings(), reset));
  RETURN_IF_ERROR(CheckSettings(settings));
  ASSIGN_OR_RETURN(Declarations declarations, Declarations::From(settings));

  TrainingSet rows(LabelReader(settings, {}), std::move(declarations), call.monitor);
  WordVectorsBuilder word_vectors;
  EncoderUpload encoder(call.backend.budgets.models);
  while (request != nullptr) {
    RETURN_IF_ERROR(AddWordVectors(request->word_vectors(), word_vectors));
    RETURN_IF_ERROR(encoder.Add(request->encoder_file()));
    RETURN_IF_ERROR(job.AddRows(request->rows(), request->validation(), rows));
    ASSIGN_OR_RETURN(request, requests.Next());
    if (request != nullptr && request->has_settings())
      return Invalid("only the first message of a stream may have settings");
  }
  if (adds_recorded) RETURN_IF_ERROR(job.AddRecorded(settings, parent.get(), rows));
  ASSIGN_OR_RETURN(const PretrainedHandle pretrained, encoder.Finish(settings, parent.get()));
  RETURN_IF_ERROR(job.AwaitTurn(settings, /*parent_bytes=*/0));
  // Only what this request says is checked: an inherited setting may name a field that has since gone.
  RETURN_IF_ERROR(rows.CheckNames(given));

  TrainingJob training{settings, rows, job.validation(), {}, pretrained};
  if (!word_vectors.empty()) {
    training.word_vectors = word_vectors.Finish();
  } else if (parent != nullptr &&
             std::ranges::count(reset, "all") + std::ranges::count(reset, "word_vectors") == 0) {
    training.word_vectors = parent->model.encoder->stored().word_vectors();
  }
  ASSIGN_OR_RETURN(TrainedModel trained, scorenet::Train(std::move(training), job.resources()));
  job.NoteRecorded({}, *trained.info.mutable_training());
  if (parent != nullptr) RecordParent(parent->info, trained.info);
  RETURN_IF_ERROR(job.StartStoring());
  RETURN_IF_ERROR(PublishAsNew(call.backend.registry, job.options, trained, response));
  return job.Finish();
}

}  // namespace scorenet::service
