// libFuzzer's entry points. SCORENET_FUZZ names the target, whose seeds go to the first argument's folder.

#include <filesystem>
#include <fstream>

#include "fuzz/targets.h"

namespace {

const scorenet::fuzz::Target& Chosen() {
  static const scorenet::fuzz::Target target = scorenet::fuzz::AllTargets().at(std::getenv("SCORENET_FUZZ"));
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (size_t i = 0; i < Chosen().seeds.size() && *argc > 1 && std::filesystem::is_directory((*argv)[1]);
       ++i) {
    std::ofstream(std::filesystem::path((*argv)[1]) / ("seed" + std::to_string(i)), std::ios::binary)
        << Chosen().seeds[i];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Chosen().run({reinterpret_cast<const char*>(data), size});
  return 0;
}
