#pragma once

#include <string>

#include "server/store/database.h"

namespace scorenet {

// How a model's bytes are stored. They are layers: the whole model, and then any deltas, each from the result
// of the layers before it. A layer is cut into pieces, each of which names a blob by its SHA-256, so versions
// share blobs.

// The last layer of a new version. The others are its parent's.
struct TopLayer {
  // 0 for a whole model.
  int64_t number = 0;
  std::string delta;
};

// A delta from the parent's bytes, if that is much smaller than the model and the parent has few layers.
TopLayer ChooseTopLayer(std::string_view model, std::string_view parent, int64_t parent_layers);

absl::Status WriteLayers(sql::Session& session, std::string_view name, uint32_t version, uint32_t parent,
                         const TopLayer& top, std::string_view model);

struct LayeredBytes {
  std::string bytes;
  int64_t layers = 0;
};

// Damage gives other bytes, and no error, so check them. `size` is what to expect.
absl::StatusOr<LayeredBytes> ReadLayers(Database& database, std::string_view name, uint32_t version,
                                        size_t size);

// Deletes the blobs that no version names, a few at a time, so that it needs almost no free disk.
absl::Status DeleteUnusedBlobs(Database& database);

}  // namespace scorenet
