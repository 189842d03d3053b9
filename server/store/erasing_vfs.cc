#include "server/store/erasing_vfs.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <span>

namespace scorenet {
namespace {

// The layout is that of sqlite.org/fileformat.html.
constexpr int kPageBytes = 4096;
// Overflow and free-list pages start with a page number. Below this many pages its first byte is no b-tree
// page's type.
constexpr sqlite3_int64 kUnambiguousPages = 2 << 24;

sqlite3_vfs* system_vfs = nullptr;
const sqlite3_io_methods* system_methods = nullptr;

// Empty unless it is a b-tree page. Page 1, which has the schema, counts as none.
std::span<uint8_t> UnallocatedRegion(std::span<uint8_t, kPageBytes> page, sqlite3_int64 number) {
  const bool is_pointer_map = (number - 2) % (kPageBytes / 5 + 1) == 0;
  const bool is_leaf = page[0] == 10 || page[0] == 13;
  if (is_pointer_map || !(is_leaf || page[0] == 2 || page[0] == 5)) return {};
  const size_t begin = (is_leaf ? 8 : 12) + 2 * (page[3] << 8 | page[4]);
  const size_t end = page[5] << 8 | page[6];
  return begin < end && end <= page.size() ? page.subspan(begin, end - begin) : std::span<uint8_t>();
}

int WriteErased(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  if (size != kPageBytes || offset % kPageBytes != 0)
    return system_methods->xWrite(file, bytes, size, offset);
  std::array<uint8_t, kPageBytes> page;
  std::copy_n(static_cast<const uint8_t*>(bytes), size, page.begin());
  const std::span<uint8_t> region = UnallocatedRegion(page, offset / kPageBytes + 1);
  sqlite3_int64 file_bytes = 0;
  // Half leaves room for the pages that are in the log, and not yet in the file.
  if (std::ranges::any_of(region, std::identity()) &&
      system_methods->xFileSize(file, &file_bytes) == SQLITE_OK &&
      file_bytes / kPageBytes < kUnambiguousPages / 2)
    std::ranges::fill(region, 0);
  return system_methods->xWrite(file, page.data(), size, offset);
}

int OpenErasing(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out_flags) {
  const int code = system_vfs->xOpen(system_vfs, name, file, flags, out_flags);
  if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return code;
  static const sqlite3_io_methods methods = [file] {
    sqlite3_io_methods own = *(system_methods = file->pMethods);
    own.xWrite = WriteErased;
    return own;
  }();
  if (file->pMethods == system_methods) file->pMethods = &methods;
  return code;
}

}  // namespace

const char* ErasingVfs() {
  static sqlite3_vfs vfs;
  static std::once_flag registered;
  std::call_once(registered, [] {
    vfs = *(system_vfs = sqlite3_vfs_find(nullptr));
    vfs.zName = "scorenet";
    vfs.xOpen = OpenErasing;
    sqlite3_vfs_register(&vfs, /*makeDflt=*/0);
  });
  return vfs.zName;
}

}  // namespace scorenet
