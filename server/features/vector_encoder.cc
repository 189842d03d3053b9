#include "server/features/vector_encoder.h"

#include <algorithm>
#include <cmath>

#include "server/features/bins.h"
#include "server/features/keys.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

Matrix RowOf(const google::protobuf::RepeatedField<float>& values) {
  Matrix row(1, values.size());
  std::copy(values.begin(), values.end(), row.data());
  return row;
}

}  // namespace

std::span<const Entry> NonZeros(const Table& table, size_t row, std::vector<Entry>& storage) {
  if (table.form == Table::Form::kSparse) return table.sparse[row];
  const std::span<const float> values = table.dense_row(row);
  storage.resize(values.size());
  size_t count = 0;
  for (uint32_t i = 0; i < values.size(); ++i) {
    storage[count] = {i, values[i]};
    count += values[i] != 0 ? 1 : 0;
  }
  return {storage.data(), count};
}

VectorEncoder::VectorEncoder(const stored::Vectors& vectors)
    : vectors_(vectors),
      scaling_{RowOf(vectors.shifts()), RowOf(vectors.scales()), RowOf(vectors.lows()),
               RowOf(vectors.highs()), vectors.squash()},
      dense_(std::vector<uint64_t>(vectors.dense_elements().begin(), vectors.dense_elements().end())),
      sparse_(vectors.sparse()),
      wide_(vectors.wide()) {}

absl::Status VectorEncoder::Check(const Table& table) const {
  const uint32_t width = vectors_.width();
  if (table.width != 0 && (width != 0 ? table.width != width : table.width < vectors_.extent())) {
    return Invalid("{} has width {}, but the model takes {}{}", table.Where(0), table.width,
                   width != 0 ? "" : "at least ", width != 0 ? width : vectors_.extent());
  }
  for (size_t row = 0; row < table.sparse.rows() && width != 0; ++row) {
    if (!table.sparse[row].empty() && table.sparse[row].back().index >= width) {
      return Invalid("{}: index {} (from 0) is beyond the model's width of {}", table.Where(row),
                     table.sparse[row].back().index, width);
    }
  }
  for (size_t i = 0; i < std::min<size_t>(table.feature_names.size(), vectors_.names_size()); ++i) {
    const std::string& expected = vectors_.names(static_cast<int>(i));
    if (table.feature_names[i] != expected && Fold(table.feature_names[i]) != Fold(expected)) {
      return Invalid("element {} is named {}, but in training {}; send the elements in the order of training",
                     i, Quoted(table.feature_names[i]), Quoted(expected));
    }
  }
  return absl::OkStatus();
}

void VectorEncoder::Encode(const Table& table, RowRange range, EncodedRows& rows, Notes& notes) const {
  const size_t dense_inputs = vectors_.dense_elements_size();
  const bool is_all_dense = dense_inputs == vectors_.width() && dense_inputs > 0;
  thread_local std::vector<Entry> storage;
  rows.dense.Reshape(range.size(), dense_inputs);
  const size_t stride = notes.binned_vector_stride;
  size_t next_binned = (range.begin + stride - 1) / stride * stride;
  for (size_t row = range.begin; row < range.end; ++row) {
    if (dense_inputs > 0) {
      float* dense = rows.dense.data(row - range.begin);
      PlaceDense(table, row, dense);
      if (!Standardize(scaling_, dense) && notes.wants_warnings)
        notes.warnings.push_back({row, {}, DescribeOutlier(table, row)});
      if (row == next_binned) {
        next_binned += stride;
        const size_t binned = std::min(dense_inputs, kBinnedElements);
        notes.bins.resize(notes.bins.size() + binned);
        std::transform(dense, dense + binned, notes.bins.end() - static_cast<ptrdiff_t>(binned),
                       BinOfElement);
      }
    }
    if (!is_all_dense) {
      const std::span<const Entry> non_zeros = NonZeros(table, row, storage);
      const size_t unseen = AddSparse(non_zeros, rows);
      if (2 * unseen > non_zeros.size() && notes.wants_warnings) {
        notes.warnings.push_back(
            {row,
             {},
             fmt::format("{} of its {} non-zeros were always zero in training, and were ignored", unseen,
                         non_zeros.size())});
      }
    }
    rows.sparse.EndRow();
    rows.wide.EndRow();
  }
}

void VectorEncoder::PlaceDense(const Table& table, size_t row, float* dense) const {
  const auto& elements = vectors_.dense_elements();
  const size_t count = elements.size();
  std::fill(dense + (table.form == Table::Form::kDense ? count : 0), dense + scaling_.shift.stride(), 0.0F);
  if (table.form == Table::Form::kSparse) {
    for (const Entry& entry : table.sparse[row]) {
      if (const Entry* input = dense_.Find(entry.index)) dense[input->index] = entry.value;
    }
  } else if (count == table.width) {
    std::copy_n(table.dense_row(row).data(), count, dense);
  } else {
    std::transform(elements.begin(), elements.end(), dense,
                   [values = table.dense_row(row)](uint32_t i) { return values[i]; });
  }
}

size_t VectorEncoder::AddSparse(std::span<const Entry> non_zeros, EncodedRows& rows) const {
  const bool has_wide = !vectors_.wide().keys().empty();
  size_t unseen = 0;
  for (const Entry& entry : non_zeros) {
    const Entry* sparse = sparse_.Find(entry.index);
    const Entry* wide = has_wide ? wide_.Find(entry.index) : nullptr;
    if (sparse != nullptr) {
      const float value = std::clamp(entry.value * sparse->value, -kClampLimit, kClampLimit);
      const float ratio = value / kSquashLimit;
      rows.sparse.Add(sparse->index, vectors_.squash() ? value / std::sqrt(1 + ratio * ratio) : value);
    }
    if (wide != nullptr) rows.wide.Add(wide->index, Dampened(entry.value) * wide->value);
    if (sparse == nullptr && wide == nullptr && dense_.Find(entry.index) == nullptr) ++unseen;
  }
  ScaleToUnitLength(rows.wide.open_row());
  return unseen;
}

std::string VectorEncoder::NameOf(uint32_t element) const {
  return element < static_cast<uint32_t>(vectors_.names_size())
             ? Quoted(vectors_.names(static_cast<int>(element)))
             : fmt::format("element {}", element);
}

std::string VectorEncoder::DescribeOutlier(const Table& table, size_t row) const {
  Matrix raw(1, vectors_.dense_elements_size());
  PlaceDense(table, row, raw.data());
  int i = 0;
  while (i + 1 < vectors_.lows_size() && raw[0][i] >= vectors_.lows(i) && raw[0][i] <= vectors_.highs(i)) ++i;
  return fmt::format("{} is {}, far outside its training range", NameOf(vectors_.dense_elements(i)),
                     raw[0][i]);
}

}  // namespace scorenet
