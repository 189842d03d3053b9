#include "server/base/guarded.h"

#include <spdlog/spdlog.h>

namespace scorenet {

absl::Status Guarded(const std::function<absl::Status()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Exhausted("the server ran out of memory");
  } catch (const std::system_error& error) {
    return Exhausted("the server ran out of threads or files: {}", error.what());
  } catch (const std::exception& error) {
    // What it says could quote a cell, so only the caller is told.
    spdlog::error("a call failed with {}", typeid(error).name());
    return absl::InternalError(error.what());
  }
}

}  // namespace scorenet
