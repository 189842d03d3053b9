#include "server/registry/archive.h"

#include <bit>
#include <cstring>

#include "server/base/hash.h"
#include "server/model/migrate.h"
#include "server/model/serialize.h"

namespace scorenet {
namespace {

// Archive format 1 implies model format 1. From 2 on, the model states its own format.
constexpr uint32_t kArchiveFormat = 2;

struct Header {
  std::array<char, 8> magic = {'S', 'C', 'O', 'R', 'E', 'N', 'E', 'T'};
  uint32_t format = kArchiveFormat;
  uint32_t info_bytes = 0;
  // Of all that follows the header, seeded with info_bytes.
  uint64_t checksum = 0;
};
static_assert(sizeof(Header) == 24 && std::endian::native == std::endian::little);

}  // namespace

std::string ToArchive(const v1::VersionInfo& info, const Model& model) {
  std::string bytes = std::string(sizeof(Header), '\0') + info.SerializeAsString();
  Header header{.info_bytes = static_cast<uint32_t>(bytes.size() - sizeof(Header))};
  bytes += Serialize(model);
  header.checksum = Hash(std::string_view(bytes).substr(sizeof(Header)), header.info_bytes);
  std::memcpy(bytes.data(), &header, sizeof(Header));
  return bytes;
}

absl::StatusOr<Archived> FromArchive(std::string_view bytes) {
  Header header{.magic = {}};
  if (bytes.size() >= sizeof(Header)) std::memcpy(&header, bytes.data(), sizeof(Header));
  if (header.magic != Header().magic) return Invalid("the file is not an exported Scorenet model");
  if (header.format > kArchiveFormat) {
    return Invalid("the file has format {}, and this release reads up to {}; run a later release",
                   header.format, kArchiveFormat);
  }
  bytes.remove_prefix(sizeof(Header));
  Archived archived;
  if (header.info_bytes > bytes.size() || Hash(bytes, header.info_bytes) != header.checksum ||
      !archived.info.ParseFromArray(bytes.data(), static_cast<int>(header.info_bytes))) {
    return Invalid("the file is damaged or cut short: it does not match its checksum");
  }
  absl::StatusOr<Model> model = Deserialize(bytes.substr(header.info_bytes));
  if (!model.ok()) return Invalid("the file's model cannot be used: {}", MessageOf(model.status()));
  archived.model = *std::move(model);
  MigrateRecord(archived.info);
  return archived;
}

}  // namespace scorenet
