#include "server/network/ensemble.h"

#include <algorithm>

#include "server/kernels/sparse.h"

namespace scorenet {

void Calibration::Apply(Matrix& logits) const {
  for (size_t row = 0; row < logits.rows(); ++row) {
    float* values = logits.data(row);
    for (size_t k = 0; k < slopes.size(); ++k) values[k] = slopes[k] * values[k] + shifts[k];
  }
}

size_t Ensemble::CountParameters() const {
  size_t count = wide.rows() * wide.cols();
  for (const Network& member : members) {
    ForEachMatrix([&](const Matrix& matrix) { count += matrix.rows() * matrix.cols(); }, member);
  }
  return count;
}

void Ensemble::Logits(const EncodedRows& inputs, Pass& pass, Matrix& logits) const {
  logits.Reshape(inputs.rows(), outputs());
  std::copy_n(pass.Forward(members.front(), inputs).data(), logits.size(), logits.data());
  for (size_t i = 1; i < members.size(); ++i) Blend(1, 1, pass.Forward(members[i], inputs), logits);
  if (members.size() > 1) Blend(1 / static_cast<float>(members.size()), 0, logits, logits);
  if (!wide.empty()) Gather(inputs.wide, wide, logits, Activation::kNone, logits);
  calibration.Apply(logits);
}

}  // namespace scorenet
