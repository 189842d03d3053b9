#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "scorenet/v1/version.pb.h"
#include "server/model/explainer.h"
#include "server/model/model.h"
#include "server/registry/histograms.h"
#include "server/store/store.h"

namespace scorenet {

// A version in memory. Requests hold it by shared_ptr, so it outlives a promotion or a delete.
class Version {
 public:
  Version(v1::VersionInfo record, Model scorer) : info(std::move(record)), model(std::move(scorer)) {}

  uint32_t number() const { return info.version(); }
  // Made on first use.
  const Explainer& explainer() const;

  // Without the aliases, which move.
  v1::VersionInfo info;
  Model model;
  size_t work_per_row = WorkPerRow(model);
  std::shared_ptr<VersionHistograms> histograms = std::make_shared<VersionHistograms>();

 private:
  mutable std::once_flag explainer_once_;
  mutable std::optional<Explainer> explainer_;
};
using VersionHandle = std::shared_ptr<const Version>;

// The record, with its name, number and aliases.
absl::StatusOr<v1::VersionInfo> ParseInfo(std::string_view name, const StoredVersion& stored);

absl::StatusOr<VersionHandle> LoadVersion(Store& store, std::string_view name, uint32_t number);

}  // namespace scorenet
