#include <gtest/gtest.h>

#include <filesystem>

#include "fuzz/targets.h"
#include "server/base/random.h"
#include "support/process.h"

namespace scorenet {
namespace {

class Fuzz : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Targets, Fuzz,
                         testing::Values("cells", "files", "word_vectors", "tokenizer", "tensors", "json",
                                         "requests", "model", "encoder_files"),
                         [](const auto& target) { return target.param; });

// A target aborts on a fault.
TEST_P(Fuzz, SurvivesEarlierFindingsAndSeededMutations) {
  const fuzz::Target target = fuzz::AllTargets().at(GetParam());
  for (const auto& finding : std::filesystem::directory_iterator(SCORENET_TESTS "/fuzz/findings")) {
    if (finding.path().filename().string().starts_with(GetParam())) target.run(Contents(finding.path()));
  }
  ASSERT_FALSE(target.seeds.empty());
  Random random(1);
  for (size_t round = 0; round < 1000; ++round) {
    std::string input = target.seeds[round % target.seeds.size()];
    for (size_t edits = random.Below(4); edits > 0; --edits) {
      input[random.Below(input.size())] =
          random.Below(2) == 0 ? static_cast<char>(random.Next()) : input[random.Below(input.size())];
    }
    target.run(input);
  }
}

}  // namespace
}  // namespace scorenet
