#include "server/encoding/inputs.h"

#include <algorithm>

namespace scorenet {

void EncodedDataset::Keep(std::span<const uint32_t> kept) {
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] != i) std::copy_n(dense.data(kept[i]), dense.stride(), dense.data(i));
  }
  dense.Resize(kept.size(), dense.cols());
  sparse.Keep(kept);
  wide.Keep(kept);
  if (tokens.rows() > 0) tokens.Keep(kept);
}

void EncodedRows::AppendTo(EncodedDataset& dataset) const {
  const size_t first = dataset.rows();
  dataset.dense.Resize(first + rows(), dense.cols());
  std::copy_n(dense.data(), rows() * dense.stride(), dataset.dense.data(first));
  for (size_t row = 0; row < rows(); ++row) {
    dataset.sparse.Append(sparse[row]);
    dataset.sparse.EndRow();
    dataset.wide.AddRow(wide[row]);
  }
  for (size_t row = 0; row < tokens.rows(); ++row) dataset.tokens.AddRow(tokens[row]);
}

void EncodedRows::Select(const EncodedDataset& source, std::span<const uint32_t> chosen) {
  constexpr size_t kAhead = 8;
  dense.Reshape(chosen.size(), source.dense.cols());
  sparse.Clear();
  for (size_t i = 0; i < chosen.size() && !dense.empty(); ++i) {
    Prefetch(source.dense[chosen[std::min(i + kAhead, chosen.size() - 1)]]);
    std::copy_n(source.dense.data(chosen[i]), dense.stride(), dense.data(i));
  }
  if (source.sparse.entries().empty()) return sparse.AddEmptyRows(chosen.size());
  for (const uint32_t row : chosen) source.sparse.PrefetchStart(row);
  for (size_t i = 0; i < chosen.size(); ++i) {
    Prefetch(source.sparse[chosen[std::min(i + kAhead, chosen.size() - 1)]]);
    sparse.Append(source.sparse[chosen[i]]);
    sparse.EndRow();
  }
}

void EncodedRows::SelectAllInputs(const EncodedDataset& source, std::span<const uint32_t> chosen) {
  Select(source, chosen);
  wide.Clear();
  tokens.Clear();
  Array<Entry> storage;
  for (const uint32_t row : chosen) {
    wide.AddRow(source.wide.Unpack(row, storage));
    if (source.tokens.rows() > 0) tokens.AddRow(source.tokens[row]);
  }
}

}  // namespace scorenet
