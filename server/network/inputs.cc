#include "server/network/inputs.h"

#include <algorithm>

namespace scorenet {

void EncodedRows::Clear(const InputLayout& layout) {
  dense.Resize(0, layout.dense);
  sparse.Clear();
  wide.Clear();
}

void EncodedRows::Append(const EncodedRows& more) {
  const size_t first = rows();
  dense.Resize(first + more.rows(), more.dense.cols());
  std::copy_n(more.dense.data(), more.rows() * dense.stride(), dense.data(first));
  for (size_t row = 0; row < more.rows(); ++row) {
    sparse.Append(more.sparse[row]);
    sparse.EndRow();
    wide.Append(more.wide[row]);
    wide.EndRow();
  }
}

void EncodedRows::Select(const EncodedRows& source, std::span<const uint32_t> chosen) {
  constexpr size_t kAhead = 8;
  dense.Reshape(chosen.size(), source.dense.cols());
  sparse.Clear();
  const bool has_sparse = !source.sparse.entries().empty();
  for (size_t i = 0; i < chosen.size(); ++i) {
    const uint32_t later = chosen[std::min(i + kAhead, chosen.size() - 1)];
    Prefetch(source.dense[later]);
    std::copy_n(source.dense.data(chosen[i]), dense.stride(), dense.data(i));
    if (has_sparse) {
      Prefetch(source.sparse[later]);
      sparse.Append(source.sparse[chosen[i]]);
    }
    sparse.EndRow();
  }
}

void EncodedRows::SelectWhole(const EncodedRows& source, std::span<const uint32_t> chosen) {
  Select(source, chosen);
  wide.Clear();
  for (const uint32_t row : chosen) {
    wide.Append(source.wide[row]);
    wide.EndRow();
  }
}

}  // namespace scorenet
