#include "output/output_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "failure.h"
#include "output/terminal.h"

namespace scorenet::cli {
namespace {

namespace fs = std::filesystem;

bool Write(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  return static_cast<bool>(file << bytes << std::flush);
}

}  // namespace

void WriteFile(const std::string& path, std::string_view bytes) {
  if (path == "-") return Print(bytes);
  const auto failure = [&path] {
    return Failure("cannot write {}: {}", path, std::generic_category().message(errno));
  };
  // A device, a pipe or a link is written through, as renaming would replace it.
  if (const fs::file_status old = fs::symlink_status(path); fs::exists(old) && !fs::is_regular_file(old)) {
    if (!Write(path, bytes)) throw failure();
    return;
  }
  std::string draft = path + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) throw failure();
  const bool is_done =
      Write(draft, bytes) && fsync(descriptor) == 0 && std::rename(draft.c_str(), path.c_str()) == 0;
  const Failure cause = failure();
  close(descriptor);
  if (is_done) return;
  unlink(draft.c_str());
  throw Failure(cause);
}

}  // namespace scorenet::cli
