#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/settings.pb.h"

namespace scorenet::cli {

// A flag of `train` that fills in one setting. Ranges are left for the server to check.
struct SettingsFlag {
  const char* name;
  // How help shows the value; "" for a flag that takes none.
  const char* value;
  const char* group;
  const char* help;
  // Called for each use of the flag. Throws Failure.
  void (*apply)(const std::string& value, v1::Settings& settings);
};

const std::vector<SettingsFlag>& SettingsFlags();

// At commas, without the spaces around them.
std::vector<std::string> SplitList(const std::string& list);

}  // namespace scorenet::cli
