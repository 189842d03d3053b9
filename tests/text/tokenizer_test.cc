#include "server/text/tokenizer.h"

#include <gmock/gmock.h>

#include <set>

#include "server/text/ngrams.h"

namespace scorenet {
namespace {

using testing::ElementsAre;

std::vector<std::string> WordsOf(std::string_view text) {
  Tokenizer tokenizer;
  std::vector<std::string> words;
  for (const Token& token : tokenizer.Split(text)) words.emplace_back(token.text);
  return words;
}

TEST(Tokenizer, FoldsCaseAndKeepsMarksAndApostrophes) {
  EXPECT_THAT(WordsOf("It ISN’T good, 'really'!"),
              ElementsAre("it", "isn't", "good", ",", "'", "really", "'", "!"));
  EXPECT_THAT(WordsOf("Ｃａｆｅ\u0301 ПЛОХО"), ElementsAre("café", "плохо"));
}

TEST(Tokenizer, SplitsScriptsWithoutSpacesAndEmojiIntoCharacters) {
  EXPECT_THAT(WordsOf("质量很好ok👍👍"), ElementsAre("质", "量", "很", "好", "ok", "👍", "👍"));
}

TEST(Tokenizer, SplitsAlikeWhereverAWordLiesInALongText) {
  for (size_t padding = 0; padding < 200; ++padding) {
    EXPECT_THAT(WordsOf("a" + std::string(padding + 1, ' ') + "don't x_1,é b'"),
                ElementsAre("a", "don't", "x_1", ",", "é", "b", "'"));
    EXPECT_THAT(WordsOf(std::string(padding + 1, 'w') + "'s-b"),
                ElementsAre(std::string(padding + 1, 'w') + "'s", "-", "b"));
  }
}

TEST(TermFinder, GivesEachTermOnce) {
  Tokenizer tokenizer;
  const std::vector<Token>& tokens = tokenizer.Split("very very very good, very very nicely done");
  for (const bool rich : {false, true}) {
    std::set<uint64_t> expected;
    ForEachTerm(tokens, rich, [&](uint64_t key, size_t /*first*/, size_t /*last*/) { expected.insert(key); });
    TermFinder finder;
    const std::span<const uint64_t> found = finder.Distinct(tokens, rich);
    EXPECT_THAT(std::vector(found.begin(), found.end()), testing::UnorderedElementsAreArray(expected));
  }
}

}  // namespace
}  // namespace scorenet
