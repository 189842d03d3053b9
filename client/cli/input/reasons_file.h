#pragma once

#include <string>

#include "scorenet/v1/settings.pb.h"

namespace scorenet::cli {

// Adds the reason codes of a file whose rows have a field, a code and a wording. Throws Failure.
void ReadReasons(const std::string& path, const std::string& encoding, v1::Settings& settings);

}  // namespace scorenet::cli
