#include "server/text/vocabulary.h"

#include <gtest/gtest.h>

namespace scorenet {
namespace {

TEST(Vocabulary, FindsItsKeysAndNoOthersWhetherTheyAreSmallOrLarge) {
  for (const uint64_t step : {uint64_t{2}, uint64_t{1} << 40}) {
    std::vector<uint64_t> keys;
    keys.reserve(100);
    for (uint64_t i = 0; i < 100; ++i) keys.push_back(i * step);
    keys.push_back(step);
    const Vocabulary vocabulary(keys);
    vocabulary.FindAll(keys, [](size_t i, const Entry* entry) {
      ASSERT_NE(entry, nullptr);
      EXPECT_EQ(entry->index, i < 100 ? i : 1);
    });
    for (const uint64_t absent : {uint64_t{1}, 99 * step + 1, 100 * step, UINT64_MAX})
      EXPECT_EQ(vocabulary.Find(absent), nullptr);
  }
  EXPECT_EQ(Vocabulary(std::span<const uint64_t>()).Find(0), nullptr);
}

}  // namespace
}  // namespace scorenet
