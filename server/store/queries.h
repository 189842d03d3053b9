#pragma once

#include "server/store/database.h"
#include "server/store/ref.h"

// Queries shared by the store's reads and writes.
namespace scorenet::queries {

int64_t Checksum(std::string_view bytes);
inline int64_t Fingerprint(int64_t info_checksum, int64_t model_checksum) {
  return (info_checksum ^ model_checksum) | 1;
}
// 0 if there is no such version.
absl::StatusOr<int64_t> FingerprintOf(sql::Session& session, std::string_view name, uint32_t version);

// 0 for none.
absl::StatusOr<uint32_t> AliasTarget(sql::Session& session, std::string_view name, std::string_view alias);
absl::StatusOr<uint32_t> VersionOfRequest(sql::Session& session, std::string_view name,
                                          std::string_view request_id);

// Takes the row lock that serialises changes, without raising the revision.
absl::Status LockRevisionRow(sql::Session& session);
// Stamps the name with the current revision, so that replicas reload its aliases and its policy.
absl::Status Touch(sql::Session& session, std::string_view name);
absl::Status PointAlias(sql::Session& session, std::string_view name, std::string_view alias,
                        uint32_t version);
// Returns the challenger that there was, or 0.
absl::StatusOr<uint32_t> EndSplit(sql::Session& session, std::string_view name);
// ABORTED unless it is.
absl::Status CheckAliasIsAt(sql::Session& session, std::string_view name, std::string_view alias,
                            uint32_t expected);

// NOT_FOUND unless it exists.
absl::Status CheckModel(sql::Session& session, std::string_view name);
absl::StatusOr<uint32_t> Resolve(sql::Session& session, const ModelRef& ref);

}  // namespace scorenet::queries
