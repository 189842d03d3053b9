#include <gmock/gmock.h>

#include "network/problem.h"
#include "server/model/ensemble.h"
#include "server/model/linear_part.h"
#include "server/model/network_part.h"
#include "support/outcome.h"

namespace scorenet {
namespace {

// What every kind of part must do.
class Parts : public testing::TestWithParam<std::string> {
 protected:
  Parts() {
    problem.layout.wide = 2;
    problem.inputs.wide.Clear();
    for (uint32_t row = 0; row < Problem::kRows; ++row) {
      problem.inputs.wide.Add(row % 2, 0.5F);
      problem.inputs.wide.EndRow();
    }
    Matrix wide(2, 3);
    wide[1][2] = 4;
    part = GetParam() == "linear"
               ? PartHandle(std::make_shared<LinearPart>(LinearWeights{problem.network.linear, wide}))
               : std::make_shared<NetworkPart>(std::vector{problem.network, ZerosLike(problem.network)});
  }

  static std::vector<float> LogitsOf(const PartHandle& own, const EncodedRows& inputs) {
    Matrix logits;
    Ensemble{{own}, Calibration::Identity(3)}.Logits(inputs, logits);
    std::vector<float> flat;
    for (size_t row = 0; row < logits.rows(); ++row)
      flat.insert(flat.end(), logits[row].begin(), logits[row].end());
    return flat;
  }

  absl::StatusOr<PartHandle> Load(const stored::Model& saved) const {
    return (GetParam() == "linear" ? LinearPart::Load : NetworkPart::Load)(saved, problem.layout, 3);
  }

  Problem problem{{{8, 4}, Activation::kTanh, true}, Task::kMulticlass};
  PartHandle part;
};

TEST_P(Parts, EffectsAddUpToTheChangeFromTheReferenceRow) {
  ReferenceRow reference{.inputs = {.dense = Matrix(1, problem.layout.dense)}};
  for (SparseRows* rows : {&reference.inputs.sparse, &reference.by_field}) {
    rows->Add(1, 0.5F);
    rows->EndRow();
  }
  reference.inputs.wide.EndRow();
  Matrix last_logit(Problem::kRows, 3);
  for (size_t row = 0; row < Problem::kRows; ++row) last_logit[row][2] = 1;
  InputEffects effects{Matrix(Problem::kRows, problem.layout.dense), std::vector<float>(2 * Problem::kRows),
                       std::vector<float>(Problem::kRows)};
  effects.reference = Matrix(Problem::kRows, 1);
  part->MakeAttribution(reference)(problem.inputs, last_logit, effects);

  for (size_t row = 0; row < Problem::kRows; ++row) {
    float sum =
        effects.sparse[2 * row] + effects.sparse[2 * row + 1] + effects.wide[row] - effects.reference[row][0];
    for (size_t i = 0; i < problem.layout.dense; ++i)
      sum += problem.inputs.dense[row][i] * effects.dense_slopes[row][i];
    EXPECT_NEAR(sum, LogitsOf(part, problem.inputs)[3 * row + 2] - LogitsOf(part, reference.inputs)[2], 1e-4);
  }
}

TEST_P(Parts, LoadsWithTheSameBitsAndRefusesAnotherShape) {
  stored::Model saved;
  part->Save(saved);
  EXPECT_EQ(LogitsOf(Must(Load(saved)), problem.inputs), LogitsOf(part, problem.inputs));
  ++problem.layout.sparse;
  EXPECT_THAT(Load(saved), FailsWith(Code::kDataLoss, "inconsistent"));
}

TEST_P(Parts, ANewInputScoresAsTheOneThatItCopies) {
  const PartHandle grown = part->WithInputs({{.dense = 5, .sparse = 7, .wide = 3}, {{6, 4}}});
  const auto with = [](uint32_t input) {
    EncodedRows row{.dense = Matrix(1, 5)};
    row.sparse.Add(input, 1);
    row.sparse.EndRow();
    row.wide.EndRow();
    return row;
  };
  EXPECT_EQ(LogitsOf(grown, with(6)), LogitsOf(part, with(4)));
  EXPECT_NE(LogitsOf(grown, with(6)), LogitsOf(part, with(3)));
}

INSTANTIATE_TEST_SUITE_P(Kinds, Parts, testing::Values("networks", "linear"),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace scorenet
