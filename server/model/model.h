#pragma once

#include <memory>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/base/thread_pool.h"
#include "server/encoding/encoder.h"
#include "server/labels/classes.h"
#include "server/model/ensemble.h"
#include "server/model/explanations.h"

namespace scorenet {

// Everything needed to score rows. It is shared as const, and is then thread-safe.
struct Model {
  Classes classes;
  std::shared_ptr<const Encoder> encoder;
  Ensemble ensemble;
  stored::Decision decision;
  stored::Statistics statistics;
};

class Explainer;

struct Scores {
  // [rows, classes]
  std::vector<float> probabilities;
  EncodingNotes notes;
  // The cells of each of the model's fields, in the table that was scored.
  std::vector<FieldCells> columns;
  // Empty unless they were asked for.
  Explanations explanations;
};

// Replaces `scores` with those of the table's rows, spreading a large table over `workers` if there are any.
// A row's probabilities do not depend on the other rows, nor on the threads.
absl::Status Score(const Model& model, const Table& table, ThreadPool* workers, Scores& scores,
                   const Explainer* explainer = nullptr);

// About what scoring a row costs, in multiply-adds.
size_t WorkPerRow(const Model& model);

// About the memory that it takes, with its look-up tables and its explainer.
size_t BytesOf(const Model& model);

// Writes each row's probability for each class. It may overwrite `logits`.
void ToClassProbabilities(Task task, Matrix& logits, float* probabilities);

}  // namespace scorenet
