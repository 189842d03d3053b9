#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "scorenet/v1/version.pb.h"
#include "server/base/budget.h"
#include "server/model/explainer.h"
#include "server/model/model.h"
#include "server/model/reason_codes.h"
#include "server/registry/histograms.h"
#include "server/store/store.h"

namespace scorenet {

// A version in memory. Requests hold it by shared_ptr, so it outlives a promotion or a delete.
class Version {
 public:
  // The model is charged to `memory` for as long as the version lives.
  Version(v1::VersionInfo record, Model scorer, int64_t stored_as, Budget& memory)
      : info(std::move(record)), model(std::move(scorer)), fingerprint(stored_as), memory_(memory) {
    // An estimate, as SpaceUsedLong crashes on a map when only this side is built for ThreadSanitizer.
    memory_.Force(BytesOf(model) + 4 * info.ByteSizeLong());
  }

  size_t bytes() const { return memory_.bytes(); }
  uint32_t number() const { return info.version(); }
  // Made on first use.
  const Explainer& explainer() const;

  // Without the aliases, which move.
  v1::VersionInfo info;
  Model model;
  // As in StoredVersion.
  int64_t fingerprint;
  ReasonCodes reason_codes{model, info.settings()};
  size_t work_per_row = WorkPerRow(model);
  std::shared_ptr<VersionHistograms> histograms = std::make_shared<VersionHistograms>();

 private:
  Reservation memory_;
  mutable std::once_flag explainer_once_;
  mutable std::optional<Explainer> explainer_;
};
using VersionHandle = std::shared_ptr<const Version>;

// The record, with its name, number and aliases.
absl::StatusOr<v1::VersionInfo> ParseInfo(std::string_view name, const StoredVersion& stored);

// RESOURCE_EXHAUSTED if `memory` has no room to load it.
absl::StatusOr<VersionHandle> LoadVersion(Store& store, std::string_view name, const StoredVersion& stored,
                                          Budget& memory);

}  // namespace scorenet
