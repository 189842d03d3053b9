#include "server/network/ensemble.h"

#include <algorithm>

#include "server/kernels/sparse.h"

namespace scorenet {

size_t Ensemble::CountParameters() const {
  size_t count = wide.rows() * wide.cols();
  for (const Network& member : members) {
    ForEachMatrix([&](const Matrix& matrix) { count += matrix.rows() * matrix.cols(); }, member);
  }
  return count;
}

void Ensemble::Logits(const EncodedRows& inputs, Pass& pass, Matrix& logits) const {
  std::swap(logits, pass.Forward(members.front(), inputs));
  for (size_t i = 1; i < members.size(); ++i) Blend(1, 1, pass.Forward(members[i], inputs), logits);
  if (members.size() > 1) Blend(1 / static_cast<float>(members.size()), 0, logits, logits);
  if (!wide.empty()) Gather(inputs.wide, wide, logits, Activation::kNone, logits);
  calibration.Apply(logits);
}

}  // namespace scorenet
