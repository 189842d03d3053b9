#pragma once

#include <optional>
#include <string>

#include "input/file_options.h"
#include "scorenet/client.h"

namespace scorenet::cli {

// All that the flags say. Each command reads its own part.
struct Arguments {
  std::string server = "127.0.0.1:50051";
  ConnectionOptions connection;
  bool json = false;

  std::string model;
  std::string file;
  FileOptions file_options;

  TrainOptions train;
  std::string validation_file;
  std::string word_vectors_file;
  // A folder, or a name on the Hugging Face Hub.
  std::string encoder;
  size_t max_words = 200'000;

  std::vector<std::string> id_fields;
  PredictOptions predict;
  EvaluateOptions evaluate;
  v1::UpdateMode update_mode = v1::AUTOMATIC;
  uint32_t hours = 24;
  std::string alias = "live";
  std::optional<uint32_t> expected_version;
  bool force = false;
  bool is_confirmed = false;
  uint32_t keep = 10;
  bool removes_threshold = false;
  std::string note;
  std::string reasons_file;
  bool recorded = false;

  v1::SetRecordingRequest recording;
  v1::SetSplitRequest split;
  DecisionQuery query;
  std::string id_field;

  std::map<std::string, std::string> label_map() const {
    return {train.settings.label_map().begin(), train.settings.label_map().end()};
  }
};

using Command = void (*)(const Client& client, const Arguments& arguments);

// Fills in the arguments and returns the command to run. With nothing to run, as after --help or a mistake,
// it returns null and sets `exit_code`.
Command ParseFlags(int argc, char** argv, Arguments& arguments, int& exit_code);

}  // namespace scorenet::cli
