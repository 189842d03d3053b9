#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "server/base/random.h"
#include "server/kernels/denormals.h"
#include "server/kernels/dense.h"
#include "server/kernels/optimize.h"
#include "server/kernels/packed_rows.h"
#include "server/kernels/sort.h"
#include "server/kernels/sparse.h"

namespace scorenet {
namespace {

constexpr std::array kActivations = {Activation::kNone, Activation::kRelu, Activation::kSigmoid,
                                     Activation::kTanh};
constexpr std::array<size_t, 8> kWidths = {1, 2, 15, 16, 17, 64, 100, 257};

double Activated(Activation activation, double x) {
  if (activation == Activation::kSigmoid) return 1 / (1 + std::exp(-x));
  return activation == Activation::kTanh   ? std::tanh(x)
         : activation == Activation::kRelu ? std::max(0.0, x)
                                           : x;
}

// Each test runs on every instruction set that both the build and the machine have, the baseline included.
class Kernels : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Matrix Filled(size_t rows, size_t cols, float size = 1) {
    Matrix matrix(rows, cols);
    for (size_t row = 0; row < rows; ++row)
      std::ranges::generate(matrix[row], [&] { return size * random.Signed(); });
    return matrix;
  }

  SparseRows Sparse(size_t rows, size_t width) {
    SparseRows sparse;
    for (size_t row = 0; row < rows; ++row) {
      for (size_t entry = 0; entry < row; ++entry) sparse.Add(random.Below(width), random.Signed());
      sparse.EndRow();
    }
    return sparse;
  }

  // A sum of `terms` products that are each at most 1.
  template <typename Expected>
  static void ExpectEach(const Matrix& actual, size_t terms, const Expected& expected) {
    for (size_t i = 0; i < actual.rows(); ++i) {
      for (size_t j = 0; j < actual.cols(); ++j) {
        ASSERT_NEAR(actual[i][j], expected(i, j), 4 * FLT_EPSILON * static_cast<double>(terms + 2))
            << i << ", " << j << " of " << actual.cols();
      }
    }
  }

  Random random{1};
};

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(Kernels, MultiplyMatchesAPlainProduct) {
  for (const size_t rows : {1, 2, 5, 6, 11, 12, 32, 53}) {
    for (const size_t depth : {1, 3, 64, 70, 300}) {
      for (const size_t width : kWidths) {
        const Matrix inputs = Filled(rows, depth);
        const Matrix weights = Filled(depth, width);
        const Matrix bias = Filled(1, width);
        const Activation activation = kActivations[random.Below(kActivations.size())];
        Matrix outputs;
        Multiply(inputs, weights, &bias, activation, outputs);
        ExpectEach(outputs, depth, [&](size_t i, size_t j) {
          double sum = bias[0][j];
          for (size_t k = 0; k < depth; ++k) sum += double{inputs[i][k]} * weights[k][j];
          return Activated(activation, sum);
        });
      }
    }
  }
}

TEST_P(Kernels, MultiplyGivesARowTheSameBitsAloneAndInABatch) {
  for (const size_t width : kWidths) {
    const Matrix inputs = Filled(59, 130);
    const Matrix weights = Filled(130, width);
    Matrix together;
    Multiply(inputs, weights, nullptr, Activation::kNone, together);
    for (size_t row = 0; row < inputs.rows(); ++row) {
      Matrix one(1, 130);
      std::ranges::copy(inputs[row], one.data());
      Matrix alone;
      Multiply(one, weights, nullptr, Activation::kNone, alone);
      ASSERT_TRUE(std::ranges::equal(alone[0], together[row]));
    }
  }
}

TEST_P(Kernels, TransposedProductsAndSumsMatchPlainOnes) {
  for (const size_t depth : kWidths) {
    for (const size_t width : kWidths) {
      const size_t rows = 1 + random.Below(300);
      const Matrix inputs = Filled(rows, depth);
      const Matrix gradient = Filled(rows, width);
      Matrix result;
      MultiplyTransposed(inputs, gradient, result);
      ExpectEach(result, rows, [&](size_t i, size_t j) {
        double sum = 0;
        for (size_t row = 0; row < rows; ++row) sum += double{inputs[row][i]} * gradient[row][j];
        return sum;
      });
      Matrix turned;
      Transpose(result, turned);
      ExpectEach(turned, 0, [&](size_t i, size_t j) { return result[j][i]; });
      SumRows(result, turned);
      ExpectEach(turned, rows * depth, [&](size_t /*i*/, size_t j) {
        double sum = 0;
        for (size_t row = 0; row < depth; ++row) sum += result[row][j];
        return sum;
      });
    }
  }
}

TEST_P(Kernels, GatherMatchesAPlainSum) {
  for (const size_t width : kWidths) {
    for (const Activation activation : kActivations) {
      const SparseRows rows = Sparse(70, 50);
      const Matrix weights = Filled(50, width);
      const Matrix bias = Filled(1, width);
      Matrix outputs;
      Gather(rows, weights, bias, activation, outputs);
      ExpectEach(outputs, 70, [&](size_t i, size_t j) {
        double sum = bias[0][j];
        for (const Entry& entry : rows[i]) sum += double{entry.value} * weights[entry.index][j];
        return Activated(activation, sum);
      });
    }
  }
}

TEST_P(Kernels, ALongRowGathersTheSameBitsAloneAndInABatch) {
  const SparseRows rows = Sparse(100, 500);
  const Matrix weights = Filled(500, 64);
  const Matrix bias = Filled(1, 64);
  Matrix together;
  Gather(rows, weights, bias, Activation::kRelu, together);
  for (size_t row = 0; row < rows.rows(); ++row) {
    SparseRows one;
    one.Append(rows[row]);
    one.EndRow();
    Matrix alone;
    Gather(one, weights, bias, Activation::kRelu, alone);
    EXPECT_TRUE(std::ranges::equal(alone[0], together[row])) << row;
  }
}

TEST_P(Kernels, PackedRowsKeepIndicesExactlyAndValuesClosely) {
  SparseRows rows = Sparse(20, PackedRows::kMaxWidth);
  rows.Append(std::vector<Entry>{{0, -1e12F}, {PackedRows::kMaxWidth - 1, 0.3337F}, {7, 1.999F}});
  rows.EndRow();
  PackedRows packed;
  for (size_t row = 0; row < rows.rows(); ++row) packed.AddRow(rows[row]);
  Array<Entry> storage;
  for (size_t row = 0; row < rows.rows(); ++row) {
    ASSERT_EQ(packed.Unpack(row, storage).size(), rows[row].size());
    for (size_t i = 0; i < storage.size(); ++i) {
      EXPECT_EQ(storage[i].index, rows[row][i].index);
      EXPECT_NEAR(storage[i].value / rows[row][i].value, 1, 0.004);
    }
  }
}

TEST_P(Kernels, SortMatchesTheStandardOne) {
  for (const size_t size : {0, 1, 7, 300, 5000}) {
    std::vector<double> values(size);
    for (double& value : values) value = random.Below(4) == 0 ? DBL_MAX * random.Signed() : random.Below(9);
    std::vector<double> expected = values;
    std::ranges::sort(expected);
    Sort(values);
    EXPECT_EQ(values, expected);
  }
}

TEST_P(Kernels, SortOrdersValuesThatDifferByLessThanEpsilon) {
  const auto check = [this]<typename Float>(Float unit) {
    std::vector<Float> values(5000, 10 * unit);
    for (size_t i = 0; i < values.size(); i += 25) values[i] = 20 * unit * random.Signed();
    std::vector<Float> expected = values;
    std::ranges::sort(expected);
    Sort(values);
    EXPECT_EQ(values, expected);
  };
  check(1e-20F);
  check(1e-20);
}

TEST_P(Kernels, ScatterAndEffectsMatchPlainLoops) {
  for (const size_t width : kWidths) {
    const SparseRows rows = Sparse(40, 30);
    const Matrix steps = Filled(40, width);
    const Matrix gains = Filled(30, width);
    Matrix plain(30, width);
    Matrix gained(30, width);
    Scatter(rows, steps, plain);
    for (size_t row = 0; row < 40; ++row) ScatterRow(rows[row], steps.data(row), gains, gained);
    const auto expected = [&](size_t i, size_t j) {
      double sum = 0;
      for (size_t row = 0; row < 40; ++row) {
        for (const Entry& entry : rows[row])
          sum += entry.index == i ? double{entry.value} * steps[row][j] : 0;
      }
      return sum;
    };
    ExpectEach(plain, 40, expected);
    ExpectEach(gained, 40, [&](size_t i, size_t j) { return expected(i, j) * gains[i][j]; });

    Matrix effects(rows.entries().size(), 1);
    AddEffects(rows, gains, steps, effects.data());
    ExpectEach(effects, width, [&](size_t i, size_t /*j*/) {
      size_t row = 0;
      while (i >= rows[row].size()) i -= rows[row++].size();
      double sum = 0;
      for (size_t j = 0; j < width; ++j) sum += double{gains[rows[row][i].index][j]} * steps[row][j];
      return sum * rows[row][i].value;
    });
  }
}

TEST_P(Kernels, ActivationsAndSoftmaxHoldAtExtremes) {
  for (const float size : {3.0F, 4.0F, 1e4F, 1e30F}) {
    const Matrix logits = Filled(21, size == 3 ? 5 : 19, size);
    for (const Activation activation : {Activation::kSigmoid, Activation::kTanh}) {
      Matrix values = logits;
      Activate(activation, values);
      ExpectEach(values, 1, [&](size_t i, size_t j) { return Activated(activation, logits[i][j]); });
    }
    Matrix values = logits;
    Softmax(values);
    ExpectEach(values, 4, [&](size_t i, size_t j) {
      double sum = 0;
      for (const float logit : logits[i]) sum += std::exp(double{logit} - logits[i][j]);
      return 1 / sum;
    });
  }
}

TEST_P(Kernels, LogSumExpIgnoresPaddingAndKeepsNan) {
  for (const size_t width : std::span(kWidths).subspan(1)) {
    for (const float logit : {-1e4F, 0.0F, 1e4F}) {
      Matrix logits(2, width);
      std::ranges::fill(logits[1], logit);
      EXPECT_FLOAT_EQ(LogSumExp(logits, 1), logit + std::log(static_cast<float>(width)));
      logits[1][width / 2] = logit + 100;
      EXPECT_FLOAT_EQ(LogSumExp(logits, 1), logit + 100);
      logits[1][0] = NAN;
      EXPECT_TRUE(std::isnan(LogSumExp(logits, 1)));
    }
  }
}

TEST_P(Kernels, CalibratedPairsKeepSmallProbabilities) {
  for (const size_t width : kWidths) {
    const Matrix line = Filled(2, width);
    const Matrix before = Filled(19, width);
    Matrix values = before;
    ScaleColumns(line[0], line[1], values);
    ExpectEach(values, 1, [&](size_t i, size_t j) { return line[0][j] * before[i][j] + line[1][j]; });
  }
  const Matrix logits = Filled(37, 1, 60);
  std::vector<float> pairs(74);
  LogisticPairs(logits, pairs.data());
  for (size_t i = 0; i < pairs.size(); ++i) {
    EXPECT_NEAR(pairs[i] / Activated(Activation::kSigmoid, logits[i / 2][0] * (i % 2 == 0 ? -1 : 1)), 1,
                1e-5);
  }
}

TEST_P(Kernels, OptimizeTakesAnAdamOrSgdStep) {
  for (const bool adam : {false, true}) {
    Matrix state = Filled(4, 37);
    for (float& square : state[3]) square = 0.5F + square * square;
    const Matrix before = state;
    Optimize({adam, 0.1F, 0.99F, 0.05F}, {state.data(0), state.data(1), state.data(2), state.data(3)}, 37);
    ExpectEach(state, 4, [&](size_t i, size_t j) -> double {
      const double gradient = before[1][j];
      const double mean = adam ? kBeta1 * before[2][j] + (1 - kBeta1) * gradient : before[2][j];
      const double square = adam ? kBeta2 * before[3][j] + (1 - kBeta2) * gradient * gradient : before[3][j];
      const double moved =
          0.99 * before[0][j] - 0.1 * (adam ? mean / (std::sqrt(square) + kEpsilon) : gradient);
      return std::array{moved - std::clamp(moved, -0.05, 0.05), 0.0, mean, square}[i];
    });
  }
}

TEST_P(Kernels, GradientOfFreeIsTheAdjointOfWeightsFromFree) {
  const std::vector<float> shares = {1, 0.7F, 0.4F, 0.1F};
  const auto dot = [](const Matrix& a, const Matrix& b) {
    return std::inner_product(a.data(), a.data() + a.size(), b.data(), 0.0);
  };
  for (const size_t width : kWidths) {
    const Matrix free = Filled(4, width);
    const Reparameterization basis{shares, width % 2 == 0, 0.5F, free.stride()};
    Matrix weights(4, width);
    WeightsFromFree(basis, free.data(), weights.data());
    ExpectEach(weights, 8, [&](size_t i, size_t j) {
      double sum = 0;
      for (size_t k = 0; k < 4; ++k)
        sum += ((k == i || (basis.ordered && k < i) ? 1 : 0) - shares[k]) * free[k][j];
      return 0.5 * sum;
    });
    Matrix gradient = Filled(4, width);
    const double expected = dot(gradient, weights);
    EXPECT_NEAR(GradientOfFree(basis, free.data(), gradient.data()), expected, 1e-4);
    EXPECT_NEAR(dot(gradient, free), expected, 1e-4);
  }
}

TEST_P(Kernels, DropoutKeepsItsShareAndTheMean) {
  Matrix values(200, 64);
  std::fill_n(values.data(), values.size(), 1.0F);
  Dropout(0.8F, 7, values);
  const auto kept = std::count(values.data(), values.data() + values.size(), 1.25F);
  EXPECT_EQ(kept + std::count(values.data(), values.data() + values.size(), 0.0F), 12'800);
  EXPECT_NEAR(kept, 10'240, 200);
}

TEST_P(Kernels, StandardizeScalesAndReportsOutliers) {
  Scaling scaling{Filled(1, 21), Filled(1, 21), Matrix(1, 21), Matrix(1, 21)};
  std::ranges::fill(scaling.low[0], -1);
  std::ranges::fill(scaling.high[0], 1);
  const Matrix raw = Filled(1, 21);
  Matrix row = raw;
  EXPECT_TRUE(Standardize(scaling, row.data(), row.stride(), row));
  ExpectEach(row, 2,
             [&](size_t /*i*/, size_t j) { return (raw[0][j] - scaling.shift[0][j]) * scaling.scale[0][j]; });
  row = raw;
  row[0][20] = FLT_MAX;
  scaling.squash = true;
  EXPECT_FALSE(Standardize(scaling, row.data(), row.stride(), row));
  EXPECT_NEAR(std::abs(row[0][20]), kSoftClipLimit, 1e-4);
}

TEST_P(Kernels, AllFiniteLooksAtEveryElement) {
  for (size_t at = 0; at < 37; ++at) {
    std::vector<float> values(37, FLT_MAX);
    EXPECT_TRUE(AllFinite(values));
    values[at] = at % 2 == 0 ? NAN : -INFINITY;
    EXPECT_FALSE(AllFinite(values));
  }
}

TEST(FlushDenormals, LastsForItsScopeOnly) {
  const volatile float tiny = FLT_MIN;
  volatile float half = 0;
  {
    const FlushDenormals flush;
    half = tiny / 2;
  }
  EXPECT_EQ(half, 0);
  half = tiny / 2;
  EXPECT_GT(half, 0);
}

}  // namespace
}  // namespace scorenet
