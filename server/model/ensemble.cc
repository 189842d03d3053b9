#include "server/model/ensemble.h"

#include "server/base/background.h"
#include "server/kernels/denormals.h"
#include "server/network/pass.h"

namespace scorenet {

void Ensemble::Put(PartHandle part) {
  std::erase_if(parts, [&](const PartHandle& old) { return old->kind() == part->kind(); });
  parts.push_back(std::move(part));
  std::ranges::sort(parts, {}, &Part::kind);
}

void Ensemble::Logits(const EncodedRows& inputs, Matrix& logits) const {
  Yield();
  logits.SetZero(inputs.rows(), outputs());
  for (const PartHandle& part : parts) part->AddLogits(inputs, logits);
  ScaleColumns(calibration.slopes, calibration.shifts, logits);
}

Matrix Ensemble::Logits(const EncodedDataset& dataset, std::span<const uint32_t> rows) const {
  const FlushDenormals flush;
  Matrix all(rows.size(), outputs());
  EncodedRows block;
  Matrix logits;
  for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
    block.SelectAllInputs(dataset, rows.subspan(begin, std::min(kBlockRows, rows.size() - begin)));
    Logits(block, logits);
    for (size_t i = 0; i < block.rows(); ++i) std::ranges::copy(logits[i], all.data(begin + i));
  }
  return all;
}

}  // namespace scorenet
