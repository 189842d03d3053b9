#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<Predictions> Read(const TestServer& server, const std::string& text) {
  return server->Predict("m", Rows().AddRecord({{"text", text}}));
}

TEST(Text, NgramsLearnNegation) {
  const TestServer server;
  Must(server->Train("m", Reviews(2000, 1), LabelledBy("sentiment")));
  EXPECT_EQ(Must(Read(server, "The lid is GREAT")).label(0), "positive");
  EXPECT_EQ(Must(Read(server, "The lid is not great")).label(0), "negative");
  EXPECT_GT(Must(server->Evaluate("m", Reviews(1000, 2))).evaluation().accuracy(), 0.9);
}

TEST(Text, EmptyOrForeignTextGetsADistributionAndAWarning) {
  const TestServer server;
  Must(server->Train("m", Reviews(500, 1), LabelledBy("sentiment")));
  for (const auto& [text, warning] : {std::pair{"", "empty"},
                                      {"Das war gar nicht schlecht, , , . . .", "not learned"},
                                      {"...", "no words"}}) {
    const Predictions scores = Must(Read(server, text));
    EXPECT_FLOAT_EQ(scores.probabilities(0)[0] + scores.probabilities(0)[1], 1);
    EXPECT_THAT(scores.warnings().at(0).message(), HasSubstr(warning));
  }
}

TEST(Text, ShortUniqueChineseAndEmojiAreTextBesideARealId) {
  const std::array<std::string, 10> digits = {"零", "一", "二", "三", "四", "五", "六", "七", "八", "九"};
  Rows rows;
  for (size_t i = 0; i < 200; ++i) {
    const std::string verdict = i < 100 ? (i % 2 == 0 ? "质量很好" : "质量很差") : (i % 2 == 0 ? "👍" : "😡");
    rows.AddRecord(
            {{"order", "x" + std::to_string(i)}, {"text", digits[i / 10 % 10] + digits[i / 2 % 5] + verdict}})
        .Label(i % 2 == 0 ? "好评" : "差评");
  }
  const TestServer server;
  const v1::VersionInfo info = Must(server->Train("m", rows)).info();
  EXPECT_EQ(FieldOf(info, "text").type(), v1::TEXT);
  EXPECT_EQ(FieldOf(info, "order").left_out(), "identifier");
  EXPECT_EQ(Must(Read(server, "很差")).label(0), "差评");
  EXPECT_EQ(Must(Read(server, "👍")).label(0), "好评");
}

TEST(Text, ALabelSeparatorGivesSeveralClasses) {
  const std::array<std::pair<std::string, std::string>, 4> topics = {{{"it came late", "delivery"},
                                                                      {"too dear", "price"},
                                                                      {"late and dear", "delivery|price"},
                                                                      {"it broke", "quality"}}};
  Rows rows;
  for (size_t i = 0; i < 400; ++i)
    rows.AddRecord({{"text", topics[i % 4].first + " " + std::to_string(i)}}).Label(topics[i % 4].second);
  TrainOptions options;
  options.settings.set_label_separator("|");
  const TestServer server;
  Must(server->Train("m", rows, options));
  EXPECT_THAT(Must(Read(server, "late and dear")).labels(0), ElementsAre("delivery", "price"));
}

TEST(Text, WordVectorsScoreWordsThatTrainingNeverSawAndAreInherited) {
  Dice dice(1);
  v1::WordVectors vectors;
  Rows rows;
  for (int word = 0; word < 400; ++word) {
    vectors.add_words("w" + std::to_string(word));
    for (int i = 0; i < 8; ++i)
      vectors.add_values(static_cast<float>(dice.Normal() / 3 + (i == word % 2 ? 1 : 0)));
    if (word < 300)
      rows.AddRecord({{"text", "about " + vectors.words(word)}}).Label(word % 2 == 0 ? "even" : "odd");
  }
  Rows unseen;
  for (int word = 300; word < 400; ++word)
    unseen.AddRecord({{"text", "about " + vectors.words(word)}}).Label(word % 2 == 0 ? "even" : "odd");
  TestServer server;
  const auto accuracy = [&](const TrainOptions& options) {
    Must(server->Train("m", rows, options));
    return Must(server->Evaluate("m", unseen)).evaluation().accuracy();
  };
  EXPECT_LT(accuracy({}), 0.6);
  TrainOptions options;
  options.word_vectors = [&](v1::WordVectors& message) {
    message.Swap(&vectors);
    return !message.words().empty();
  };
  EXPECT_GT(accuracy(options), 0.9);
  server.Kill();
  server.Start();
  EXPECT_GT(accuracy({}), 0.9);
}

}  // namespace
}  // namespace scorenet
