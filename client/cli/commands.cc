#include "commands.h"

#include <filesystem>

#include "failure.h"
#include "hub.h"
#include "input/id_tap.h"
#include "input/input_file.h"
#include "input/reasons_file.h"
#include "input/row_file.h"
#include "input/word_vector_file.h"
#include "output/flag_names.h"
#include "output/output_file.h"
#include "output/prediction_writer.h"
#include "output/report.h"
#include "output/summary.h"
#include "output/terminal.h"
#include "wire/counted.h"
#include "wire/json.h"

namespace scorenet::cli {
namespace {

template <typename Message>
void Show(const Arguments& arguments, const Message& message) {
  Print(WithFlagNames(arguments.json ? ToJson(message) + "\n" : Summarize(message)));
}

template <typename Message>
void ShowList(const Arguments& arguments, std::string_view key, const std::vector<Message>& messages) {
  if (!arguments.json) return Print(Summarize(messages));
  std::string items;
  for (const Message& message : messages) items += (items.empty() ? "" : ",") + ToJson(message);
  Print(fmt::format("{{\"{}\":[{}]}}\n", key, items));
}

void ShowStored(const Arguments& arguments, const v1::TrainResponse& response) {
  Show(arguments, response);
  for (const std::string& warning : response.info().warnings()) Note("warning: " + warning);
  for (const std::string& warning : response.info().evaluation().warnings())
    Note("warning: of the validation rows, " + warning);
  if (response.live()) return;
  const std::string advice = fmt::format("`scorenet promote {}@{}{}` makes it so", response.info().model(),
                                         response.version(), response.needs_force() ? " --force" : "");
  if (arguments.train.promotion == v1::NEVER)
    return Note(fmt::format("version {} is not live; {}", response.version(), advice));
  throw HeldBack("version {} is held back, and not live, as {}. {}", response.version(), response.held_back(),
                 advice);
}

// The file's rows or, where the recorded decisions stand in for it, none.
std::unique_ptr<RowStream> OpenRows(const Arguments& arguments) {
  if (!arguments.file.empty()) return std::make_unique<RowFile>(arguments.file, arguments.file_options);
  if (!arguments.recorded) throw Failure("FILE is required, or --recorded");
  static const Rows none;
  return std::make_unique<RowsInMemory>(none);
}

void ShowDone(const Arguments& arguments, std::string_view done) {
  Print(arguments.json ? fmt::format("{{\"{}\":\"{}\"}}\n", done, arguments.model)
                       : fmt::format("{} {}\n", done, arguments.model));
}

// Opens the files and shows progress around a call that learns from them.
template <typename Call>
v1::TrainResponse Learn(const Arguments& arguments, const Call& call) {
  const std::unique_ptr<RowStream> rows = OpenRows(arguments);
  TrainOptions options = arguments.train;
  options.recorded = arguments.recorded;
  if (!arguments.reasons_file.empty())
    ReadReasons(arguments.reasons_file, arguments.file_options.encoding, options.settings);
  std::optional<RowFile> validation;
  if (!arguments.validation_file.empty())
    options.validation = &validation.emplace(arguments.validation_file, arguments.file_options);
  std::optional<WordVectorFile> vectors;
  if (!arguments.word_vectors_file.empty()) {
    vectors.emplace(arguments.word_vectors_file, arguments.max_words);
    options.word_vectors = [&vectors](v1::WordVectors& message) { return vectors->Next(message); };
  }
  if (std::filesystem::is_directory(arguments.encoder)) {
    options.encoder_folder = arguments.encoder;
  } else if (!arguments.encoder.empty()) {
    options.encoder_folder = FetchFromHub(arguments.encoder);
    options.settings.set_encoder(arguments.encoder);
  }
  ProgressBar bar;
  options.on_progress = [&bar](const v1::Progress& progress) {
    bar.Show(progress.stage(), progress.fraction(), fmt::format("{} rows", progress.rows()));
  };
  return OrFail(call(*rows, options));
}

}  // namespace

void RunTrain(const Client& client, const Arguments& arguments) {
  ShowStored(arguments, Learn(arguments, [&](RowStream& rows, const TrainOptions& options) {
               return client.Train(arguments.model, rows, options);
             }));
}

void RunUpdate(const Client& client, const Arguments& arguments) {
  ShowStored(arguments, Learn(arguments, [&](RowStream& rows, const LearningOptions& options) {
               return client.Update(
                   arguments.model, rows,
                   {options, arguments.update_mode, arguments.train.settings.label(), arguments.label_map()});
             }));
}

void RunDrift(const Client& client, const Arguments& arguments) {
  Show(arguments, OrFail(client.GetDrift(arguments.model, arguments.hours)));
}

void RunReport(const Client& client, const Arguments& arguments) {
  const v1::VersionInfo info = OrFail(client.GetModel(arguments.model));
  const v1::Drift drift =
      OrFail(client.GetDrift(fmt::format("{}@{}", info.model(), info.version()), arguments.hours));
  WriteFile(arguments.file,
            WithFlagNames(ReportPage(info, drift, OrFail(client.ListVersions(info.model())))));
  if (arguments.file == "-") return;
  arguments.json ? ShowDone(arguments, "reported")
                 : Print(fmt::format("wrote the report on {} to {}\n", arguments.model, arguments.file));
}

void RunExport(const Client& client, const Arguments& arguments) {
  WriteFile(arguments.file, OrFail(client.Export(arguments.model)));
  if (arguments.file != "-") ShowDone(arguments, "exported");
}

void RunImport(const Client& client, const Arguments& arguments) {
  // Above any server's limit, so that the server is the one to refuse.
  constexpr size_t kMostBytes = size_t{2} << 30;
  InputFile file(arguments.file);
  ShowStored(arguments, OrFail(client.Import(arguments.model, file.Peek(kMostBytes), arguments.train)));
}

void RunPredict(const Client& client, const Arguments& arguments) {
  FileOptions options = arguments.file_options;
  options.keeps_doubtful_rows = true;
  RowFile file(arguments.file, options);
  IdTap rows(file, arguments.id_fields);
  PredictionWriter writer(arguments.json, arguments.id_fields);
  OrFail(client.Predict(
      arguments.model, rows,
      [&](const Predictions& predictions) {
        Print(writer.Format(predictions, rows.TakeIds()));
        return absl::OkStatus();
      },
      arguments.predict));
  if (const std::string summary = writer.WarningSummary(); !summary.empty()) Note(summary);
}

void RunEvaluate(const Client& client, const Arguments& arguments) {
  const std::unique_ptr<RowStream> rows = OpenRows(arguments);
  EvaluateOptions options = arguments.evaluate;
  options.recorded = arguments.recorded;
  options.label = arguments.train.settings.label();
  options.label_map = arguments.label_map();
  const v1::EvaluateResponse response = OrFail(client.Evaluate(arguments.model, *rows, options));
  Show(arguments, response);
  for (const std::string& warning : response.evaluation().warnings()) Note("warning: " + warning);
}

void RunList(const Client& client, const Arguments& arguments) {
  arguments.model.empty() ? ShowList(arguments, "models", OrFail(client.ListModels()))
                          : ShowList(arguments, "versions", OrFail(client.ListVersions(arguments.model)));
}

void RunShow(const Client& client, const Arguments& arguments) {
  Show(arguments, OrFail(client.GetModel(arguments.model)));
}

void RunPromote(const Client& client, const Arguments& arguments) {
  const v1::SetAliasResponse moved =
      OrFail(client.SetAlias(arguments.model, arguments.alias, arguments.expected_version, arguments.force));
  if (arguments.json) return Print(ToJson(moved) + "\n");
  Print(fmt::format(
      "{} is version {}{}\n", arguments.alias, moved.version(),
      moved.previous_version() == 0 ? "" : fmt::format(", and was {}", moved.previous_version())));
}

void RunUnalias(const Client& client, const Arguments& arguments) {
  OrFail(client.DeleteAlias(arguments.model));
  ShowDone(arguments, "removed");
}

void RunThreshold(const Client& client, const Arguments& arguments) {
  const v1::Settings& settings = arguments.train.settings;
  v1::SetThresholdRequest request;
  if (settings.decision_case() == v1::Settings::DECISION_NOT_SET && !arguments.removes_threshold) {
    const v1::VersionInfo info = OrFail(client.GetModel(arguments.model));
    if (!settings.has_positive())
      return Print(arguments.json ? ToJson(info) + "\n" : SummarizeThreshold(info));
    // Naming the positive class leaves the threshold as it is.
    if (info.has_threshold()) request.set_threshold(info.threshold());
  }
  request.set_model(arguments.model);
  request.set_promotion(arguments.train.promotion);
  request.set_request_id(arguments.train.request_id);
  request.set_positive(settings.positive());
  if (settings.has_threshold()) request.set_threshold(settings.threshold());
  if (settings.has_target_recall()) request.set_target_recall(settings.target_recall());
  ShowStored(arguments, OrFail(client.SetThreshold(request)));
}

void RunPrune(const Client& client, const Arguments& arguments) {
  const v1::PruneVersionsResponse pruned = OrFail(client.Prune(arguments.model, arguments.keep));
  Print(arguments.json
            ? ToJson(pruned) + "\n"
            : fmt::format("deleted {} of {}\n", Counted(pruned.deleted_size(), "version"), arguments.model));
}

void RunBackup(const Client& client, const Arguments& arguments) {
  WriteFile(arguments.file, [&](const auto& write) {
    OrFail(client.Backup([&](std::string_view bytes) {
      return write(bytes) ? absl::OkStatus() : absl::DataLossError("cannot write " + arguments.file);
    }));
  });
  if (arguments.file != "-")
    Print(arguments.json ? "{\"backed_up\":true}\n" : fmt::format("backed up to {}\n", arguments.file));
}

void RunDelete(const Client& client, const Arguments& arguments) {
  if (!arguments.is_confirmed && !arguments.model.contains('@') && CanAsk() &&
      client.GetModel(arguments.model).ok() &&
      !Confirm(fmt::format("{} has a live version. Delete it, with all its versions?", arguments.model))) {
    throw Failure("nothing was deleted");
  }
  OrFail(client.Delete(arguments.model, arguments.force));
  ShowDone(arguments, "deleted");
}

}  // namespace scorenet::cli
