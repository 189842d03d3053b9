#include "server/subwords/subwords.h"

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include "server/subwords/read_subwords.h"
#include "support/outcome.h"

namespace scorenet {
namespace {

// The pieces with a space between them. A special token is shown as its id.
std::string Spelled(const stored::Subwords& stored, std::span<const uint32_t> ids) {
  std::vector<std::string> pieces;
  for (const int id : ids)
    pieces.push_back(stored.pieces(id).empty() ? std::to_string(id) : stored.pieces(id));
  return fmt::format("{}", fmt::join(pieces, " "));
}

std::string Pieces(const stored::Subwords& stored, std::string_view text) {
  std::vector<uint32_t> ids;
  Subwords(stored).Split(text, ids);
  return Spelled(stored, ids);
}

stored::Subwords WordPieces(std::string_view config = "") {
  stored::Subwords stored;
  Must(ReadVocabularyText(
      "[UNK]\r\n[CLS]\n[SEP]\nun\nunder\n##do\n##d\n##o\ncafe\nCafé\n!\n[\n]\n好\na\nb\nc\nd\n", config,
      stored));
  return stored;
}

TEST(WordPiece, TakesTheLongestPieceFirstAndGivesUpOnAWholeWord) {
  EXPECT_EQ(Pieces(WordPieces(), "undo underdod undox"), "un ##do under ##do ##d 0");
  EXPECT_EQ(Pieces(WordPieces(), "un" + std::string(99, 'o')), "0");
}

TEST(WordPiece, NormalisesAsBertDoes) {
  EXPECT_EQ(Pieces(WordPieces(), "CAFÉ!un\u200bdo\u00a0好坏a"), "cafe ! un ##do 好 0 a");
  EXPECT_EQ(Pieces(WordPieces(R"({"do_lower_case": false})"), "Café CAFE"), "Café 0");
  EXPECT_EQ(Pieces(WordPieces(), "[SEP]"), "[ 0 ]");
}

TEST(WordPiece, TheConfigDecidesTheCaseWhereTheFilesDisagree) {
  const auto pieces = [](std::string_view config) {
    stored::Subwords stored;
    Must(ReadTokenizerJson(
        R"({"normalizer": {"type": "BertNormalizer", "lowercase": true}, "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"continuing_subword_prefix": "##", "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "cafe": 3, "Café": 4}}})",
        config, stored));
    return Pieces(stored, "Café");
  };
  EXPECT_EQ(pieces(""), "cafe");
  EXPECT_EQ(pieces(R"({"do_lower_case": false})"), "Café");
  EXPECT_EQ(pieces(R"({"do_lower_case": false, "tokenizer_class": "PreTrainedTokenizerFast"})"), "cafe");
}

TEST(Subwords, LongFieldsAreCutToTheirTwoEndsAndShortOnesStayWhole) {
  stored::Subwords stored = WordPieces();
  stored.set_max_tokens(10);
  const Subwords subwords(stored);
  std::vector<FieldSubwords> fields = {{0}, {1}, {2}};
  subwords.Split("a b ! ! ! ! c d", fields[0].ids);
  subwords.Split("undo", fields[2].ids);
  SparseRows tokens;
  subwords.AddRow(fields, tokens);
  std::vector<uint32_t> ids;
  for (const Entry& token : tokens[0]) ids.push_back(token.index);
  EXPECT_EQ(Spelled(stored, ids), "1 a b c d 2 2 un ##do 2");
}

TEST(Unigram, TakesTheLikeliestPiecesAfterItsCharacterMap) {
  // A trie that maps "A" to "ab".
  std::array<uint32_t, 129> units{128 * sizeof(uint32_t)};
  units[1 + 'A'] = 'A' | 0x100 | (1 << 10);
  units[1 + ('A' ^ 1)] = 0x8000'0000;
  const std::string map = std::string(reinterpret_cast<const char*>(units.data()), sizeof(units)) + "ab";
  stored::Subwords stored;
  Must(ReadTokenizerJson(
      R"({"pre_tokenizer": {"type": "Metaspace"}, "model": {"type": "Unigram", "vocab": [["<s>", 0], ["</s>", 0], ["<unk>", 0],
      ["▁", -1], ["▁a", -2], ["▁ab", -4], ["b", -3], ["c", -3], ["bc", -3]]},
      "normalizer": {"type": "Precompiled", "precompiled_charsmap": ")" +
          absl::Base64Escape(map) + "\"}}",
      "", stored));
  EXPECT_EQ(Pieces(stored, "ab abc Ac"), "▁ab ▁a bc ▁a bc");
  EXPECT_EQ(Pieces(stored, "a好坏b <s>"), "▁a 2 b ▁ 2");
}

TEST(Subwords, AnotherKindOfTokeniserIsRefusedByName) {
  stored::Subwords stored;
  EXPECT_THAT(ReadTokenizerJson(R"({"model": {"type": "BPE"}})", "", stored), IsRefused("\"BPE\""));
  EXPECT_THAT(ReadTokenizerJson(R"({"added_tokens": [{"content": "covid", "special": false}]})", "", stored),
              IsRefused("added word \"covid\""));
}

}  // namespace
}  // namespace scorenet
