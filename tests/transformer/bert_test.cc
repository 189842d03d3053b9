#include "server/transformer/bert.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "server/base/random.h"
#include "server/transformer/occlusion.h"
#include "server/transformer/read_encoder.h"
#include "server/transformer/tuner.h"
#include "transformer/plain_bert.h"

namespace scorenet {
namespace {

// Each test runs on every instruction set that both the build and the machine have.
class Transformer : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<TokenRow> Texts(const std::vector<size_t>& lengths) {
    Random random(1);
    for (const size_t length : lengths) {
      for (size_t i = 0; i < length; ++i) tokens.Add(random.Below(tiny.vocabulary.size()), 0);
      tokens.EndRow();
    }
    return RowsOf(tokens);
  }

  TinyBert tiny;
  PretrainedHandle pretrained = std::make_shared<Pretrained>(ReadEncoder(tiny.Files()).value());
  SparseRows tokens;
};

INSTANTIATE_TEST_SUITE_P(Targets, Transformer, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(Transformer, EmbedsAsPlainLoopsDo) {
  const std::vector<TokenRow> texts = Texts({2, 3, 16, 17, 64, 65, 96});
  for (const auto& [precision, tolerance] : {std::pair{Precision::kFloat, 1e-5}, {Precision::kInt8, 0.06}}) {
    const Matrix embeddings = Bert(pretrained, {}, precision).Embed(texts);
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::vector<double> own(embeddings[i].begin(), embeddings[i].end());
      EXPECT_THAT(own, testing::Pointwise(testing::DoubleNear(tolerance), PlainBert(tiny).Embed(texts[i])))
          << i;
    }
  }
}

TEST_P(Transformer, AnEmbeddingHasTheSameBitsInAnyBatch) {
  const std::vector<TokenRow> texts = Texts({5, 9, 2, 33, 70, 7, 65, 11, 12});
  for (const Precision precision : {Precision::kFloat, Precision::kInt8}) {
    const Bert bert(pretrained, {}, precision);
    const Matrix together = bert.Embed(texts);
    for (size_t i = 0; i < texts.size(); ++i)
      EXPECT_TRUE(std::ranges::equal(bert.Embed({&texts[i], 1})[0], together[i])) << i;
  }
}

TEST_P(Transformer, GradientsMatchFiniteDifferences) {
  const std::vector<TokenRow> texts = Texts({2, 5, 19});
  // The loss is the sum over texts i and elements k of Slope(i, k) * embedding.
  const auto slope = [](size_t i, size_t k) { return std::sin(static_cast<double>(1 + 7 * i + 3 * k)); };
  const auto loss_at = [&](float& weight, float value) {
    const float saved = std::exchange(weight, value);
    double loss = 0;
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::vector<double> embedding = PlainBert(tiny).Embed(texts[i]);
      for (size_t k = 0; k < embedding.size(); ++k) loss += slope(i, k) * embedding[k];
    }
    weight = saved;
    return loss;
  };
  const Bert base(pretrained, {}, Precision::kFloat);
  ThreadPool workers(2);
  const JobMonitor monitor;
  for (const Precision precision : {Precision::kFloat, FastestTrainingPrecision()}) {
    BertTuner tuner(base, 1, precision, workers, monitor);
    tuner.AddGradient(texts, [&](RowRange range, Matrix& embeddings) {
      for (size_t i = 0; i < range.size(); ++i) {
        for (size_t k = 0; k < embeddings.cols(); ++k)
          embeddings[i][k] = static_cast<float>(slope(range.begin + i, k));
      }
    });
    const size_t hidden = tiny.shape.hidden;
    const std::vector<std::tuple<std::string, LinearRole, size_t>> layers = {
        {"attention.self.query", kQueryKeyValue, 0},
        {"attention.self.key", kQueryKeyValue, hidden},
        {"attention.self.value", kQueryKeyValue, 2 * hidden},
        {"attention.output.dense", kAttentionOutput, 0},
        {"intermediate.dense", kExpand, 0},
        {"output.dense", kContract, 0}};
    Random random(2);
    for (size_t trial = 0; trial < 8 * layers.size(); ++trial) {
      const auto& [name, role, first_row] = layers[trial % layers.size()];
      const size_t block = 1 + trial / layers.size() % 2;
      auto& [shape, values] = tiny.weights.at(fmt::format("encoder.layer.{}.{}.weight", block, name));
      const size_t at = random.Below(values.size());
      constexpr float kStep = 0x1p-10F;
      const double numeric =
          (loss_at(values[at], values[at] + kStep) - loss_at(values[at], values[at] - kStep)) / (2 * kStep);
      const Matrix& gradient = tuner.linears()[(block - 1) * kLinearsInBlock + role].gradient;
      EXPECT_NEAR(gradient[first_row + at / shape[1]][at % shape[1]], numeric,
                  precision == Precision::kFloat ? 1e-4 : 0.03)
          << block << name;
    }
  }
}

TEST_P(Transformer, ALargeBatchHasTheGradientOfItsTextsOneByOne) {
  const std::vector<TokenRow> texts = Texts(std::vector<size_t>(30, 75));
  const Bert base(pretrained, {}, Precision::kFloat);
  ThreadPool workers(2);
  const JobMonitor monitor;
  BertTuner together(base, 1, Precision::kFloat, workers, monitor);
  BertTuner apart(base, 1, Precision::kFloat, workers, monitor);
  // Leaving the embeddings as they are makes the loss half of their square.
  const BertTuner::Head head = [](RowRange /*texts*/, Matrix& /*embeddings*/) {};
  double square = 0;
  for (const TokenRow& text : texts) square = apart.AddGradient({&text, 1}, head);
  EXPECT_GT(square, 1);
  EXPECT_NEAR(together.AddGradient(texts, head), square, 1e-4 * square);
}

TEST(Occlusion, EffectsAddUpAndGoToTheTokensThatMatter) {
  const Pretrained encoder(ReadEncoder(TinyBert().Files()).value());
  std::vector<FieldSubwords> fields = {{0}, {3}};
  encoder.subwords().Split("great and great", fields[0].ids);
  encoder.subwords().Split("the awful xyz", fields[1].ids);
  SparseRows tokens;
  encoder.subwords().AddRow(fields, tokens);
  // Either "great" is enough, so leaving one out shows less than its share.
  const auto score = [&](std::span<const TokenRow> texts) {
    std::vector<float> scores;
    for (const TokenRow text : texts) {
      const auto count = [&](uint32_t id) {
        return static_cast<float>(std::ranges::count(text, id, &Entry::index));
      };
      scores.push_back(3 * std::sqrt(count(fields[0].ids[0])) - count(fields[1].ids[1]));
    }
    return scores;
  };
  std::vector<float> effects(tokens[0].size());
  AttributeByOcclusion(tokens[0], &encoder.subwords(), score, effects.data());
  EXPECT_NEAR(std::reduce(effects.begin(), effects.end()), 3 * std::sqrt(2) - 1, 1e-5);
  EXPECT_GT(effects[1], 1.5);
  EXPECT_EQ(effects[1], effects[3]);
  EXPECT_NEAR(effects[2], 0, 1e-3);
  EXPECT_LT(effects[6], -0.5);
}

}  // namespace
}  // namespace scorenet
