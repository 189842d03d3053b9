#include "output/output_file.h"

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "failure.h"
#include "output/terminal.h"

namespace scorenet::cli {
namespace {

namespace fs = std::filesystem;

bool Write(const std::string& path, const Producer& produce) {
  std::ofstream file(path, std::ios::binary);
  if (file) produce([&file](std::string_view bytes) { return static_cast<bool>(file << bytes); });
  return static_cast<bool>(file << std::flush);
}

}  // namespace

void WriteFile(const std::string& path, std::string_view bytes) {
  WriteFile(path, [bytes](const auto& write) { write(bytes); });
}

void WriteFile(const std::string& path, const Producer& produce) {
  if (path == "-") {
    return produce([](std::string_view bytes) {
      Print(bytes);
      return true;
    });
  }
  const auto failure = [&path] {
    return Failure("cannot write {}: {}", path, std::generic_category().message(errno));
  };
  umask(S_IRWXG | S_IRWXO);
  // A device, a pipe or a link is written through, as renaming would replace it.
  if (const fs::file_status old = fs::symlink_status(path); fs::exists(old) && !fs::is_regular_file(old)) {
    if (!Write(path, produce)) throw failure();
    return;
  }
  std::string draft = path + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) throw failure();
  const absl::Cleanup remove_draft = [&] {
    close(descriptor);
    unlink(draft.c_str());
  };
  if (!Write(draft, produce) || fsync(descriptor) != 0 || std::rename(draft.c_str(), path.c_str()) != 0)
    throw failure();
}

}  // namespace scorenet::cli
