#pragma once

#include <string>

#include "server/model/model.h"

namespace scorenet {

// How `next` would break callers of `live`, or "".
std::string Incompatibility(const Model& live, const Model& next);

}  // namespace scorenet
