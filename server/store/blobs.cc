#include "server/store/blobs.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>
#include <zstd.h>

#include <bit>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/store/queries.h"

namespace scorenet {
namespace {

// A single blob would stop at 1 GB, and be copied whole several times on its way. One of this size stays in
// cache.
constexpr size_t kBlobBytes = limits::kMegabyte / 4;
// Loading applies every delta, at a few gigabytes a second.
constexpr int64_t kMaxLayers = 32;
constexpr size_t kMaxDeltaBase = 256 * limits::kMegabyte;

std::string BlobId(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

std::string ApplyDelta(std::string_view base, std::string_view delta) {
  const size_t size = ZSTD_getFrameContentSize(delta.data(), delta.size());
  if (size > kMaxDeltaBase) return "";
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(context.get(), base.data(), base.size());
  std::string bytes(size, '\0');
  return ZSTD_decompressDCtx(context.get(), bytes.data(), size, delta.data(), delta.size()) == size
             ? std::move(bytes)
             : std::string();
}

}  // namespace

TopLayer ChooseTopLayer(std::string_view model, std::string_view parent, int64_t parent_layers) {
  if (parent_layers >= kMaxLayers || std::max(model.size(), parent.size()) > kMaxDeltaBase) return {};
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_windowLog,
                         std::max(10, static_cast<int>(std::bit_width(model.size() + parent.size()))));
  ZSTD_CCtx_refPrefix(context.get(), parent.data(), parent.size());
  TopLayer top{parent_layers, std::string(model.size() / 4, '\0')};
  const size_t size =
      ZSTD_compress2(context.get(), top.delta.data(), top.delta.size(), model.data(), model.size());
  if (ZSTD_isError(size) != 0) return {};
  top.delta.resize(size);
  return top;
}

absl::Status WriteLayers(sql::Session& session, std::string_view name, uint32_t version, uint32_t parent,
                         const TopLayer& top, std::string_view model) {
  const std::string_view bytes = top.number == 0 ? model : top.delta;
  RETURN_IF_ERROR(session.CheckDiskHasRoom(bytes.size()));
  if (top.number > 0) {
    RETURN_IF_ERROR(
        session.Do("INSERT INTO scorenet_pieces SELECT name, $3, layer, start, blob FROM scorenet_pieces "
                   "WHERE name = $1 AND version = $2",
                   {name, parent, version}));
  }
  for (size_t start = 0; start < bytes.size(); start += kBlobBytes) {
    const std::string_view piece = bytes.substr(start, kBlobBytes);
    const std::string id = BlobId(piece);
    // Storing the same bytes again mends a damaged blob.
    RETURN_IF_ERROR(
        session.Do("INSERT INTO scorenet_blobs VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET bytes = $2 "
                   "WHERE scorenet_blobs.bytes <> $2",
                   {id, sql::Blob{piece}}));
    RETURN_IF_ERROR(session.Do("INSERT INTO scorenet_pieces VALUES ($1, $2, $3, $4, $5)",
                               {name, version, top.number, static_cast<int64_t>(start), id}));
    Yield();
  }
  return absl::OkStatus();
}

absl::StatusOr<LayeredBytes> ReadLayers(Database& database, std::string_view name, uint32_t version,
                                        size_t size) {
  ASSIGN_OR_RETURN(const sql::Result pieces, database.Read([&](sql::Session& session) {
    return session.Run(
        "SELECT layer, blob FROM scorenet_pieces WHERE name = $1 AND version = $2 ORDER BY layer, start",
        {name, version});
  }));
  LayeredBytes read;
  std::string layer;
  layer.reserve(size);
  for (size_t i = 0; i < pieces.size(); ++i) {
    ASSIGN_OR_RETURN(const sql::Result blob, database.Read([&](sql::Session& session) {
      return session.Run("SELECT bytes FROM scorenet_blobs WHERE id = $1", {pieces[i][1].bytes});
    }));
    if (!blob.empty()) layer += blob[0][0].bytes;
    Yield();
    if (i + 1 < pieces.size() && pieces[i + 1][0].number == pieces[i][0].number) continue;
    read.bytes =
        read.layers++ == 0 ? std::exchange(layer, {}) : ApplyDelta(read.bytes, std::exchange(layer, {}));
  }
  return read;
}

absl::Status DeleteUnusedBlobs(Database& database) {
  ASSIGN_OR_RETURN(const sql::Result unused, database.Read([](sql::Session& session) {
    return session.Run(
        "SELECT id FROM scorenet_blobs WHERE NOT EXISTS (SELECT 1 FROM scorenet_pieces WHERE blob = id)");
  }));
  constexpr size_t kAtOnce = 4;
  for (size_t first = 0; first < unused.size(); first += kAtOnce) {
    RETURN_IF_ERROR(database.Transact([&](sql::Session& session) {
      // Under the lock of changes, as a new version may be about to name one of them.
      RETURN_IF_ERROR(queries::LockRevisionRow(session));
      for (size_t i = first; i < std::min(first + kAtOnce, unused.size()); ++i) {
        RETURN_IF_ERROR(
            session.Do("DELETE FROM scorenet_blobs WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM "
                       "scorenet_pieces WHERE blob = $1)",
                       {unused[i][0].bytes}));
      }
      return absl::OkStatus();
    }));
    database.Checkpoint().IgnoreError();
  }
  return absl::OkStatus();
}

}  // namespace scorenet
