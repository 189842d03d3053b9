#include "server/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace scorenet {

uint64_t Hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace scorenet
