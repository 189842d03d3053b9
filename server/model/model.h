#pragma once

#include <memory>
#include <span>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/base/workers.h"
#include "server/features/classes.h"
#include "server/features/encoder.h"
#include "server/model/explanations.h"
#include "server/network/ensemble.h"

namespace scorenet {

// All that scores rows. It is shared as const, and is then thread-safe.
struct Model {
  Classes classes;
  std::shared_ptr<const Encoder> encoder;
  std::shared_ptr<const Ensemble> ensemble;
  stored::Decision decision;
  stored::Statistics statistics;
};

class Explainer;

struct Scores {
  // [rows, classes]
  std::vector<float> probabilities;
  Notes notes;
  // Empty unless they were asked for.
  Explanations explanations;
};

// Replaces `scores` with those of the table's rows, spreading a large table over `workers` if there are any.
// A row's probabilities do not depend on the other rows, nor on the threads.
absl::Status Score(const Model& model, const Table& table, Workers* workers, Scores& scores,
                   const Explainer* explainer = nullptr);

// About what scoring a row costs, in multiply-adds.
size_t WorkPerRow(const Model& model);

// Writes each row's probability for each class. `logits` is used up.
void ToClassProbabilities(Task task, Matrix& logits, float* probabilities);

}  // namespace scorenet
