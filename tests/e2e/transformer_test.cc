#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/samples.h"
#include "support/test_server.h"
#include "support/tiny_bert.h"

namespace scorenet {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Property;

class Encoders : public testing::Test {
 protected:
  TrainOptions WithEncoder(const TinyBert& bert = {}, const std::string& label = "sentiment") {
    for (const auto& [name, bytes] : bert.Files()) folder.Write("tiny/" + name, bytes);
    TrainOptions options = LabelledBy(label);
    options.encoder_folder = folder / "tiny/";
    options.promotion = v1::ALWAYS;
    return options;
  }

  std::vector<float> Scores(const std::string& model = "m") {
    return ProbabilitiesOf(server->Predict(model, fresh));
  }

  TempFolder folder;
  TestServer server{{"--threads", "2"}};
  const Rows fresh = Reviews(40, 2);
};

const v1::PartInfo& TransformerOf(const v1::TrainResponse& trained) {
  const auto& parts = trained.info().training().parts();
  if (parts.empty() || parts.rbegin()->name() != "transformer")
    throw std::runtime_error("there is no transformer");
  return *parts.rbegin();
}

// The class is whether "good" comes before "bad". Several words lie between them, so n-grams cannot tell.
Rows Orders(size_t count, uint64_t seed) {
  Dice dice(seed);
  Rows rows;
  for (size_t i = 0; i < count; ++i) {
    std::string filler;
    for (int word = 0; word < 7; ++word) filler += {static_cast<char>('a' + dice.Below(26)), ' '};
    const std::string text = filler.substr(0, 2) + (i % 2 == 0 ? "good " : "bad ") + filler.substr(2, 8) +
                             (i % 2 == 0 ? "bad " : "good ") + filler.substr(10);
    rows.AddRecord({{"text", text}, {"sentiment", i % 2 == 0 ? "first" : "last"}});
  }
  return rows;
}

TEST_F(Encoders, FineTuningLearnsWhatNgramsAndAFrozenEncoderCannot) {
  TrainOptions options = WithEncoder(TinyBert({.hidden = 64, .heads = 2, .inner = 64, .blocks = 2}));
  const v1::TrainResponse tuned = Must(server->Train("m", Orders(1500, 1), options));
  EXPECT_EQ(tuned.info().settings().encoder(), "tiny");
  const v1::Evaluation evaluation = Must(server->Evaluate("m", Orders(400, 2))).evaluation();
  EXPECT_GT(evaluation.accuracy(), 0.95);
  EXPECT_NEAR(tuned.info().evaluation().log_loss(), evaluation.log_loss(), 0.05);

  options.settings.set_frozen(true);
  const v1::TrainResponse frozen = Must(server->Train("m", Orders(1500, 1), options));
  EXPECT_GT(TransformerOf(frozen).held_out_loss(), TransformerOf(tuned).held_out_loss());
  EXPECT_NEAR(frozen.info().evaluation().log_loss(),
              Must(server->Evaluate("m", Orders(400, 2))).evaluation().log_loss(), 0.08);
}

TEST_F(Encoders, TheBaseRateIsCountedOnceEvenWithoutCalibration) {
  const auto noise = [](uint64_t seed) {
    Dice dice(seed);
    Rows rows;
    for (size_t i = 0; i < 1000; ++i) {
      std::string text = "the";
      for (int word = 0; word < 6; ++word) text += {' ', static_cast<char>('a' + dice.Below(26))};
      rows.AddRecord({{"text", text}, {"sentiment", i % 10 == 0 ? "rare" : "usual"}});
    }
    return rows;
  };
  const auto mean_log_odds = [&](TrainOptions options, bool frozen) {
    options.settings.set_calibrate(false);
    options.settings.set_frozen(frozen);
    Must(server->Train("m", noise(1), options));
    const Predictions scores = Must(server->Predict("m", noise(2)));
    double total = 0;
    for (size_t i = 0; i < scores.size(); ++i)
      total += std::log(scores.probabilities(i)[0] / scores.probabilities(i)[1]);
    return total / static_cast<double>(scores.size());
  };
  // Counting it again would lower them by 0.7 * log(9), or 1.5.
  const double without = mean_log_odds(LabelledBy("sentiment"), false);
  for (const bool frozen : {false, true})
    EXPECT_NEAR(mean_log_odds(WithEncoder(), frozen), without, 0.6) << frozen;
}

TEST_F(Encoders, ScoresSurviveThreadsBatchesRestartsAndExports) {
  Must(server->Train("m", Reviews(150, 1), WithEncoder()));
  const std::vector<float> scores = Scores();
  const TestServer single({"--threads", "1"});
  Must(single->Train("m", Reviews(150, 1), WithEncoder()));
  EXPECT_EQ(ProbabilitiesOf(single->Predict("m", fresh)), scores);
  EXPECT_EQ(ProbabilitiesOf(server->Predict("m", Reviews(1, 2))),
            std::vector(scores.begin(), scores.begin() + 2));
  Must(server->Import("copy", Must(server->Export("m"))));
  server.Kill();
  server.Start();
  EXPECT_EQ(Scores(), scores);
  EXPECT_EQ(Scores("copy"), scores);
  EXPECT_EQ(Must(server->GetDrift("copy")).rows(), fresh.size());
}

TEST_F(Encoders, ContributionsAddUpOverSeveralFieldsAndLabels) {
  const std::array<std::string, 3> words = {"good", "bad", "great"};
  Dice dice(1);
  Rows rows;
  for (size_t i = 0; i < 400; ++i) {
    const size_t title = dice.Below(3);
    const size_t body = dice.Below(3);
    rows.AddRecord({{"title", "the " + words[title]},
                    {"price", dice.Below(1000)},
                    {"body", "it was " + words[body]},
                    {"tags", words[title] + "|" + words[body]}});
  }
  TrainOptions options = WithEncoder({}, "tags");
  options.settings.set_label_separator("|");
  for (const char* field : {"title", "body"}) (*options.settings.mutable_types())[field] = v1::TEXT;
  const v1::TrainResponse trained = Must(server->Train("m", rows, options));
  EXPECT_GT(TransformerOf(trained).weight(), 0);
  EXPECT_EQ(trained.info().class_thresholds_size(), 3);

  std::string essay;
  for (int i = 0; i < 300; ++i) essay += "Word" + std::to_string(i) + ", 很好 ";
  for (const std::string& body :
       {essay, std::string(), std::string("\u200b"), std::string("café's GREAT!!")}) {
    const Predictions scores = Must(server->Predict(
        "m", Rows().AddRecord({{"title", "the bad"}, {"price", 3}, {"body", body}}), {.explain = true}));
    const v1::Explanation& why = *scores.explanation(0);
    double total = why.baseline();
    for (const v1::Contribution& part : why.contributions()) total += part.value();
    const double probability = Must(scores.probability(0, why.class_name()));
    EXPECT_NEAR(total, why.logit(), 1e-3);
    EXPECT_NEAR(1 / (1 + std::exp(-total)), probability, 1e-4);
    EXPECT_THAT(why.contributions(), Contains(Property(&v1::Contribution::word, "bad")));
  }
}

TEST_F(Encoders, UpdatesAndRetrainingsKeepTheEncoderUntilItIsReset) {
  Must(server->Train("m", Reviews(150, 1), WithEncoder()));
  Rows slang;
  for (const char* thing : {"lid", "sound", "kettle"})
    slang.AddRecord({{"text", fmt::format("the {} is sick", thing)}, {"sentiment", "positive"}});
  const float before = Must(Must(server->Predict("m", slang)).probability(0, "positive"));
  Must(server->Update("m", slang));
  const std::vector<float> corrected = Scores();
  EXPECT_GT(Must(Must(server->Predict("m", slang)).probability(0, "positive")), before);
  server.Kill();
  server.Start();
  EXPECT_EQ(Scores(), corrected);

  UpdateOptions follow;
  follow.mode = v1::FOLLOW;
  EXPECT_GT(TransformerOf(Must(server->Update("m", Reviews(150, 3), follow))).weight(), 0);
  TrainOptions again;
  again.promotion = v1::ALWAYS;
  const uint32_t retrained = Must(server->Train("m", Reviews(150, 1), again)).version();
  EXPECT_EQ(Scores(fmt::format("m@{}", retrained)), Scores("m@1"));
  again.reset = {"encoder"};
  const v1::VersionInfo plain = Must(server->Train("m", Reviews(150, 1), again)).info();
  EXPECT_EQ(plain.training().transformer_precision(), "");
  EXPECT_THAT(plain.notes(), Contains(HasSubstr("try `settings.encoder`")));
}

TEST_F(Encoders, ModelsThatHaveTheSameEncoderStoreItOnce) {
  TrainOptions options = WithEncoder(TinyBert({.hidden = 256, .heads = 4, .inner = 1024, .blocks = 2}));
  options.settings.set_frozen(true);
  const auto stored_bytes_after = [&](const std::string& name, uint64_t seed) {
    Must(server->Train(name, Reviews(20, seed), options));
    size_t bytes = 0;
    Must(server->Backup([&](std::string_view piece) {
      bytes += piece.size();
      return absl::OkStatus();
    }));
    return bytes;
  };
  const size_t one = stored_bytes_after("a", 1);
  EXPECT_GT(one, 3'000'000);
  EXPECT_LT(stored_bytes_after("b", 2), one + 500'000);
}

TEST_F(Encoders, OneThatInt8WouldSpoilIsServedInFloat) {
  EXPECT_EQ(Must(server->Train("m", Reviews(50, 1), WithEncoder())).info().training().transformer_precision(),
            "int8");
  TinyBert outlier;
  // One huge activation, which the next layer ignores, leaves the others no resolution.
  outlier.weights["encoder.layer.2.intermediate.dense.bias"].values[0] = 5'000;
  for (size_t k = 0; k < outlier.shape.hidden; ++k)
    outlier.weights["encoder.layer.2.output.dense.weight"].values[k * outlier.shape.inner] = 0;
  EXPECT_EQ(Must(server->Train("m", Reviews(50, 1), WithEncoder(outlier)))
                .info()
                .training()
                .transformer_precision(),
            "float");
}

TEST_F(Encoders, MistakesAreRefusedByName) {
  EXPECT_THAT(server->Train("m", Loans(100, 1), WithEncoder({}, "status")), IsRefused("no text field"));
  TrainOptions options = LabelledBy("sentiment");
  options.settings.set_frozen(true);
  EXPECT_THAT(server->Train("m", fresh, options), IsRefused("needs `settings.encoder`"));
  options.settings.set_encoder("other");
  EXPECT_THAT(server->Train("m", fresh, options), IsRefused("were not sent"));
  options.encoder_folder = folder / "absent";
  EXPECT_THAT(server->Train("m", fresh, options), IsRefused("absent/config.json"));
  options = WithEncoder();
  folder.Write("tiny/model.safetensors", "<html>");
  EXPECT_THAT(server->Train("m", fresh, options), IsRefused("model.safetensors is damaged"));
}

TEST_F(Encoders, ABatchOfTextsHoldsUpNeitherALoanNorOneTextAndEndsWithItsCaller) {
  TrainOptions options = WithEncoder(TinyBert({.hidden = 256, .heads = 4, .inner = 1024, .blocks = 2}));
  options.settings.set_frozen(true);
  Must(server->Train("m", Reviews(10, 1), options));
  Must(server->Train("loans", Loans(300, 1), LoanOptions()));
  const Rows many = Reviews(10'000, 3);
  const Client hasty(server.address(), {.stream_timeout = std::chrono::seconds(4)});
  auto batch = hasty.PredictAsync("m", many, {.explain = true});
  const Client patient(server.address(), {.timeout = std::chrono::seconds(30)});
  size_t rounds = 0;
  for (; batch.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready; ++rounds) {
    Must(patient.Predict("loans", Loans(1000, 2)));
    Must(patient.Predict("m", Reviews(1, 2)));
  }
  EXPECT_GT(rounds, 1);
  EXPECT_EQ(batch.get().status().code(), Code::kDeadlineExceeded);
  EXPECT_EQ(Must(patient.Predict("m", fresh)).size(), fresh.size());
}

TEST_F(Encoders, FineTuningStopsWhenItsCallerGoesAndKeepsToTheMemoryBudget) {
  const TrainOptions slow = WithEncoder(TinyBert({.hidden = 256, .heads = 4, .inner = 1024, .blocks = 6}));
  const Client hasty(server.address(), {.stream_timeout = std::chrono::seconds(2)});
  // Two trainings that went on would leave no turn for a third.
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(hasty.Train("m", Reviews(5000, 1), slow).status().code(), Code::kDeadlineExceeded);
  const TestServer small({"--memory-mb", "256"});
  EXPECT_THAT(small->Train("m", fresh, slow),
              FailsWith(Code::kResourceExhausted, "fine-tuning this encoder"));
  const Client patient(server.address(), {.stream_timeout = std::chrono::seconds(60)});
  EXPECT_EQ(Must(patient.Train("m", fresh, WithEncoder())).version(), 1);
}

}  // namespace
}  // namespace scorenet
