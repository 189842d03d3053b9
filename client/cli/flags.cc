// ParseFlags of arguments.h.

#include <CLI/CLI.hpp>

#include "commands.h"
#include "failure.h"
#include "input/input_file.h"
#include "settings_flags.h"

namespace scorenet::cli {
namespace {

using Text = const std::string&;

CLI::Option* AddFlag(CLI::App& app, const char* name, const char* value, const char* help,
                     const std::function<void(Text)>& apply) {
  if (*value == '\0') return app.add_flag_callback(name, [apply] { apply(""); }, help);
  const auto apply_each = [name, apply](const CLI::results_t& values) {
    try {
      for (Text each : values) apply(each);
    } catch (const Failure& failure) {
      throw CLI::ValidationError(name, failure.what());
    }
    return true;
  };
  return app.add_option(name, apply_each, help)
      ->type_name(value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::string ReadPem(Text path) {
  InputFile file(path);
  return std::string(file.Peek(1 << 20));
}

void AddConnectionFlags(CLI::App& app, Arguments& arguments) {
  ConnectionOptions& options = arguments.connection;
  app.add_option("--server", arguments.server, "The server, or several IP:PORT with commas")
      ->type_name("HOST:PORT")
      ->envname("SCORENET_SERVER")
      ->capture_default_str();
  app.add_option("--token", options.token, "The bearer token; best given in the environment")
      ->envname("SCORENET_TOKEN");
  AddFlag(app, "--ca", "FILE", "The authority that signed the server's certificate", [&](Text v) {
    options.ca_certificate = ReadPem(v);
  })->envname("SCORENET_CA");
  auto* cert = AddFlag(app, "--cert", "FILE", "This client's certificate", [&](Text v) {
                 options.certificate = ReadPem(v);
               })->envname("SCORENET_CERT");
  AddFlag(app, "--key", "FILE", "Its private key", [&](Text v) { options.private_key = ReadPem(v); })
      ->envname("SCORENET_KEY")
      ->needs(cert);
  cert->needs("--key");
  app.add_option("--server-name", options.server_name, "The name on the server's certificate")
      ->envname("SCORENET_SERVER_NAME");
  AddFlag(app, "--tls", "", "Use TLS on loopback too", [&](Text) { options.tls = true; });
  AddFlag(app, "--plaintext", "", "Do without TLS off loopback too", [&](Text) {
    options.tls = options.tls.value_or(false);
  })->envname("SCORENET_PLAINTEXT");
  AddFlag(app, "--timeout", "SECONDS", "The deadline of the whole call", [&](Text v) {
    options.stream_timeout = options.timeout =
        std::chrono::milliseconds(static_cast<int64_t>(1000 * std::stod(v)));
  })->check(CLI::Range(0.001, 1e7).description(""));
  app.add_flag("--json", arguments.json, "Print JSON");
}

void AddFile(CLI::App& command, Arguments& arguments) {
  FileOptions& options = arguments.file_options;
  command
      .add_option("FILE", arguments.file,
                  "CSV, TSV, JSON Lines or LIBSVM, plain or compressed; - is standard input")
      ->required();
  const auto one_of = [](const std::vector<std::string>& choices) {
    return CLI::IsMember(choices).description("");
  };
  for (CLI::Option* flag : {
           AddFlag(command, "--format", "NAME", "csv, jsonl or libsvm",
                   [&](Text v) { options.format = v == "tsv" ? "csv" : v; })
               ->check(one_of({"csv", "tsv", "jsonl", "libsvm"})),
           command.add_option("--encoding", options.encoding,
                              "Such as utf-16, windows-1252 or gbk; the default is UTF-8"),
           AddFlag(command, "--separator", "C", "One character, tab or space",
                   [&](Text v) {
                     if (v.size() != 1 && v != "tab" && v != "\\t" && v != "space")
                       throw Failure("expected one character, tab or space, got \"{}\"", v);
                     options.separator = v.size() == 1 ? v[0] : v == "space" ? ' ' : '\t';
                   }),
           AddFlag(command, "--decimal", "MARK", "point or comma",
                   [&](Text v) {
                     options.decimal = v == "comma" ? v1::CellFormat::COMMA : v1::CellFormat::POINT;
                   })
               ->check(one_of({"point", "comma"})),
           AddFlag(command, "--date-order", "ORDER", "dmy, mdy or ymd",
                   [&](Text v) {
                     options.date_order = v == "dmy"   ? v1::CellFormat::DAY_FIRST
                                          : v == "mdy" ? v1::CellFormat::MONTH_FIRST
                                                       : v1::CellFormat::YEAR_FIRST;
                   })
               ->check(one_of({"dmy", "mdy", "ymd"})),
           AddFlag(command, "--columns", "A,B", "The names of the columns of a file without a header",
                   [&](Text v) { options.columns = SplitList(v); }),
           command.add_option("--skip", options.skip, "Lines above the header"),
           command.add_flag("--no-quotes", options.no_quotes, "Quotes are ordinary characters"),
           command.add_option("--width", options.width,
                              "The width of LIBSVM rows; a higher index is then an error"),
       }) {
    flag->group("File");
  }
}

// Adds those that `wanted` names, or with no names all.
void AddSettings(CLI::App& command, v1::Settings& settings, const std::set<std::string>& wanted = {}) {
  for (const SettingsFlag& flag : SettingsFlags()) {
    if (!wanted.empty() && !wanted.contains(flag.name)) continue;
    AddFlag(command, flag.name, flag.value, flag.help, [&settings, apply = flag.apply](Text v) {
      apply(v, settings);
    })->group(flag.group);
  }
  if (auto* threshold = command.get_option_no_throw("--threshold")) threshold->excludes("--target-recall");
}

void AddPromotion(CLI::App& command, Arguments& arguments) {
  static const std::map<std::string, v1::Promotion> choices = {{"if-compatible", v1::IF_COMPATIBLE},
                                                               {"if-better", v1::IF_BETTER},
                                                               {"always", v1::ALWAYS},
                                                               {"never", v1::NEVER}};
  AddFlag(command, "--promote", "WHEN",
          "if-compatible (the default: unless it would break callers or is plainly worse), if-better, always "
          "or never",
          [&](Text v) { arguments.train.promotion = choices.at(v); })
      ->check(CLI::IsMember(choices).description(""));
  command.add_option("--request-id", arguments.train.request_id,
                     "A repeat with the same id returns the first result");
}

// The recorded decisions can stand in for the file.
void AddRecorded(CLI::App& command, Arguments& arguments, const char* help) {
  command.get_option("FILE")->required(false);
  command.add_flag("--recorded", arguments.recorded, help);
}

void AddTraining(CLI::App& command, Arguments& arguments) {
  AddFile(command, arguments);
  AddRecorded(command, arguments, "Learn from the recorded decisions that have an outcome, besides any FILE");
  AddPromotion(command, arguments);
  command.add_option("--validation", arguments.validation_file, "Labelled rows that only measure the result")
      ->type_name("FILE");
}

// Adds a command that takes `model`, such as "NAME@REF", or none.
using AddCommand =
    std::function<CLI::App&(const char* name, const char* model, const char* help, Command run)>;

void AddDecisionCommands(const AddCommand& add, Arguments& arguments) {
  add("history", "NAME", "List who changed a model, when and how", RunHistory);
  CLI::App& record =
      add("record", "NAME", "Store every decision of a model, or show whether it does", RunRecord);
  record.add_option("--id", *arguments.recording.mutable_id_field(), "The field that identifies a row")
      ->type_name("FIELD");
  record.add_option_function<uint32_t>(
      "--keep-days", [&](uint32_t days) { arguments.recording.set_keep_days(days); },
      "How long decisions are kept; at first 0, which is until they are erased");
  record
      .add_flag_callback(
          "--off", [&] { arguments.recording.set_off(true); }, "Stop recording; what is stored stays")
      ->excludes("--id");

  CLI::App& decisions = add("decisions", "NAME[@REF]", "List the recorded decisions", RunDecisions);
  CLI::App& forget = add("forget", "NAME", "Erase an id's decisions and its outcome", RunForget);
  decisions.add_option("--id", arguments.query.id, "Only those of this id");
  forget.add_option("--id", arguments.query.id, "The id")->required();
  decisions
      .add_option("--uncertain", arguments.query.uncertain,
                  "Only this many closest calls that have no outcome")
      ->check(CLI::PositiveNumber.description(""));

  CLI::App& outcomes = add("outcomes", "NAME", "Join outcomes to the recorded decisions", RunOutcomes);
  AddFile(outcomes, arguments);
  outcomes.add_option("--id", arguments.id_field, "The column that holds the id")->type_name("COLUMN");
  AddSettings(outcomes, arguments.train.settings, {"--label", "--label-map"});

  CLI::App& split =
      add("split", "NAME[@REF]", "Try a challenger beside the live version, or show the trial", RunSplit);
  split.add_option_function<double>(
      "--share", [&](double share) { arguments.split.set_share(share); },
      "The share of ids that it answers, such as 0.1");
  split.add_flag_callback(
           "--shadow", [&] { arguments.split.set_shadow(true); }, "Only record its scores")
      ->excludes("--share");
  split.add_flag_callback(
           "--off", [&] { arguments.split.set_off(true); }, "End the trial")
      ->excludes("--share", "--shadow");
}

void AddModelCommands(const AddCommand& add, Arguments& arguments) {
  CLI::App& train = add("train", "NAME", "Train a new version", RunTrain);
  AddTraining(train, arguments);
  AddSettings(train, arguments.train.settings);
  train
      .add_option("--word-vectors", arguments.word_vectors_file, "word2vec or GloVe vectors for text fields")
      ->type_name("FILE");
  train.add_option("--max-words", arguments.max_words, "How many of them to read")->capture_default_str();
  train
      .add_option("--encoder", arguments.encoder,
                  "A pre-trained BERT encoder for text fields, such as intfloat/e5-small-v2")
      ->type_name("HUB_NAME|FOLDER");
  train.add_flag_callback(
      "--frozen", [&] { arguments.train.settings.set_frozen(true); },
      "Only embed with the encoder, which is much faster than fine-tuning it");
  train.add_option("--reasons", arguments.reasons_file, "Rows of field, code and wording, for the reasons")
      ->type_name("FILE");
  AddFlag(train, "--reset", "A,B|all", "Settings not to inherit from the live version", [&](Text v) {
    for (Text name : SplitList(v)) arguments.train.reset.push_back(name);
  });

  CLI::App& update = add("update", "NAME[@REF]", "Continue a version on newly labelled rows", RunUpdate);
  AddTraining(update, arguments);
  AddSettings(update, arguments.train.settings, {"--label", "--label-map"});
  static const std::map<std::string, v1::UpdateMode> modes = {
      {"automatic", v1::AUTOMATIC}, {"correct", v1::CORRECT}, {"follow", v1::FOLLOW}};
  AddFlag(update, "--mode", "MODE",
          "correct, which keeps what the old rows taught; follow, which does not; or automatic (the "
          "default), which "
          "follows only if the validation rows prove it better",
          [&](Text v) { arguments.update_mode = modes.at(v); })
      ->check(CLI::IsMember(modes).description(""));

  CLI::App& predict = add("predict", "NAME[@REF]", "Score the rows of a file", RunPredict);
  AddFile(predict, arguments);
  AddFlag(predict, "--id", "A,B", "Columns to carry through",
          [&](Text v) { arguments.id_fields.append_range(SplitList(v)); });
  predict.add_flag("--back-test", arguments.predict.back_test,
                   "Neither record these rows nor count them as drift");
  predict.add_flag("--explain", arguments.predict.explain,
                   "Add each row's reasons and, with --json, all contributions");

  CLI::App& evaluate = add("evaluate", "NAME[@REF]", "Measure a version on labelled rows", RunEvaluate);
  AddFile(evaluate, arguments);
  AddRecorded(evaluate, arguments, "Measure the recorded decisions, in place of FILE");
  evaluate
      .add_option("--by", arguments.evaluate.group_by,
                  "Also measure each value, or band of numbers or dates, of this column")
      ->type_name("COLUMN");
  AddSettings(evaluate, arguments.train.settings, {"--label", "--label-map"});
  evaluate.add_option("--against", arguments.evaluate.against, "A second version to set beside it")
      ->type_name("NAME[@REF]");

  CLI::App& drift = add("drift", "NAME[@REF]", "Compare recent traffic with the training rows", RunDrift);
  CLI::App& report = add("report", "NAME[@REF]", "Write a version's report as one HTML page", RunReport);
  for (CLI::App* command : {&drift, &report})
    command->add_option("--hours", arguments.hours, "How far back to count traffic")->capture_default_str();
  for (CLI::App* command : {&report, &add("export", "NAME[@REF]", "Write a version to a file", RunExport)}) {
    command->add_option("FILE,-o,--output", arguments.file, "The file to write; - is standard output")
        ->required();
  }
  CLI::App& importer = add("import", "NAME", "Store an exported version", RunImport);
  importer.add_option("FILE", arguments.file, "What export wrote; - is standard input")->required();
  AddPromotion(importer, arguments);

  add("list", "", "List the models, or one model's versions", RunList)
      .add_option("MODEL", arguments.model, "NAME");
  add("show", "NAME[@REF]", "Describe a version", RunShow);
  CLI::App& promote = add("promote", "NAME@REF", "Make a version live, or roll back to it", RunPromote);
  promote.add_option("--alias", arguments.alias, "The alias to move")->capture_default_str();
  promote.add_option("--from", arguments.expected_version, "Only if the alias is at this version now");
  promote.add_flag("--force", arguments.force, "Even if it would break callers of the live version");
  add("unalias", "NAME@ALIAS", "Remove an alias", RunUnalias);
  CLI::App& threshold =
      add("threshold", "NAME[@REF]", "Show the threshold, or change it without training", RunThreshold);
  AddSettings(threshold, arguments.train.settings, {"--threshold", "--target-recall", "--positive"});
  threshold.add_flag("--remove", arguments.removes_threshold, "Give each row its most probable class again")
      ->excludes("--threshold", "--target-recall");
  AddPromotion(threshold, arguments);
  CLI::App& deleter = add("delete", "NAME[@NUMBER]", "Delete a model, or one version", RunDelete);
  deleter.add_flag("--force", arguments.force, "Even if it has recorded decisions");
  deleter.add_flag("--yes", arguments.is_confirmed,
                   "Do not ask before deleting a model that has a live version");
  add("prune", "NAME", "Delete a model's older versions, except those with an alias or decisions", RunPrune)
      .add_option("--keep", arguments.keep, "How many of the newest versions stay")
      ->capture_default_str();
  add("backup", "", "Write a consistent copy of all that the server stores", RunBackup)
      .add_option("FILE,-o,--output", arguments.file, "The file to write; - is standard output")
      ->required();
  add("health", "", "Exit with 0 if the server is serving", RunHealth);
}

}  // namespace

Command ParseFlags(int argc, char** argv, Arguments& arguments, int& exit_code) {
  CLI::App app("Trains and scores classifiers on a Scorenet server.", "scorenet");
  app.set_version_flag("--version", SCORENET_VERSION);
  app.require_subcommand(1)->fallthrough();
  Command chosen = nullptr;
  AddConnectionFlags(app, arguments);
  const AddCommand add = [&](const char* name, const char* model, const char* help,
                             Command run) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help)->callback([&chosen, run] { chosen = run; });
    if (*model != '\0') command.add_option("MODEL", arguments.model, model)->required();
    return command;
  };
  AddModelCommands(add, arguments);
  AddDecisionCommands(add, arguments);
  for (const char* name : {"train", "update", "import", "promote", "unalias", "threshold", "delete", "prune",
                           "record", "outcomes", "split", "forget"})
    app.get_subcommand(name)->add_option("--note", arguments.note, "Why, for the history");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    exit_code = app.exit(error);
    return nullptr;
  }
  return chosen;
}

}  // namespace scorenet::cli
