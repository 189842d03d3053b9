#pragma once

#include <string>
#include <string_view>

#include "server/model/model.h"

namespace scorenet {

// The model as a scorenet.stored.Model.
std::string Serialize(const Model& model);

// DATA_LOSS unless the bytes are a model that is safe to score with.
absl::StatusOr<Model> Deserialize(std::string_view bytes);

}  // namespace scorenet
