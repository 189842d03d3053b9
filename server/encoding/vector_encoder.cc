#include "server/encoding/vector_encoder.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "server/encoding/bins.h"
#include "server/encoding/keys.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

Matrix RowOf(const google::protobuf::RepeatedField<float>& values, float padding = 0) {
  Matrix row(1, values.size());
  std::fill(std::copy(values.begin(), values.end(), row.data()), row.data() + row.size(), padding);
  return row;
}

}  // namespace

VectorEncoder::VectorEncoder(const stored::Vectors& vectors)
    : vectors_(vectors),
      scaling_{RowOf(vectors.shifts()), RowOf(vectors.scales()), RowOf(vectors.lows(), -FLT_MAX),
               RowOf(vectors.highs(), FLT_MAX), vectors.squash()},
      dense_(std::vector<uint64_t>(vectors.dense_elements().begin(), vectors.dense_elements().end())),
      sparse_(vectors.sparse()),
      wide_(vectors.wide()) {}

absl::Status VectorEncoder::Check(const Table& table, RowRange range) const {
  const uint32_t width = vectors_.width();
  if (table.width != 0 && (width != 0 ? table.width != width : table.width < vectors_.extent())) {
    return Invalid("{} has width {}, but the model takes {}{}", table.Where(0), table.width,
                   width != 0 ? "" : "at least ", width != 0 ? width : vectors_.extent());
  }
  if (width == 0 && vectors_.exact_extent() && table.form == Table::Form::kDense &&
      table.width != vectors_.extent()) {
    return Invalid(
        "{} has width {}, but the training rows had {} elements. Check that it holds no label or id; if the "
        "rest were always 0, train with `rows.width` or send sparse rows",
        table.Where(0), table.width, vectors_.extent());
  }
  for (size_t row = range.begin; row < range.end && table.form == Table::Form::kSparse && width != 0; ++row) {
    if (!table.sparse[row].empty() && table.sparse[row].back().index >= width) {
      return Invalid("{}: index {} (from 0) is beyond the model's width of {}", table.Where(row),
                     table.sparse[row].back().index, width);
    }
  }
  for (size_t i = 0;
       range.begin == 0 && i < std::min<size_t>(table.feature_names.size(), vectors_.names_size()); ++i) {
    const std::string& expected = vectors_.names(static_cast<int>(i));
    if (table.feature_names[i] != expected && Fold(table.feature_names[i]) != Fold(expected)) {
      return Invalid("element {} is named {}, but in training {}; send the elements in the order of training",
                     i, Quoted(table.feature_names[i]), Quoted(expected));
    }
  }
  return absl::OkStatus();
}

void VectorEncoder::Encode(const Table& table, RowRange range, EncodedRows& rows,
                           EncodingNotes& notes) const {
  const size_t dense_inputs = vectors_.dense_elements_size();
  rows.dense.Reshape(range.size(), dense_inputs);
  const bool has_outliers = dense_inputs > 0 && !EncodeDense(table, range, rows.dense);
  const size_t stride = notes.binned_vector_stride;
  for (size_t row = (range.begin + stride - 1) / stride * stride; row < range.end; row += stride) {
    const std::span<const float> binned =
        rows.dense[row - range.begin].first(std::min(dense_inputs, kBinnedElements));
    notes.bins.resize(notes.bins.size() + binned.size());
    BinElements(binned, notes.bins.data() + notes.bins.size() - binned.size());
  }

  const bool is_all_dense = dense_inputs == vectors_.width() && dense_inputs > 0;
  if (is_all_dense && !has_outliers) {
    rows.sparse.AddEmptyRows(range.size());
    return rows.wide.AddEmptyRows(range.size());
  }
  thread_local std::vector<Entry> storage;
  for (size_t row = range.begin; row < range.end; ++row) {
    if (has_outliers) NoteOutlier(table, row, notes);
    const std::span<const Entry> non_zeros =
        is_all_dense ? std::span<const Entry>() : table.NonZeros(row, storage);
    const size_t unseen = AddSparse(non_zeros, rows);
    if (2 * unseen > non_zeros.size()) {
      notes.warnings.push_back(
          {row,
           {},
           fmt::format("{} of its {} non-zeros were always zero in training, and were ignored", unseen,
                       non_zeros.size())});
    }
    rows.sparse.EndRow();
    rows.wide.EndRow();
  }
}

bool VectorEncoder::EncodeDense(const Table& table, RowRange range, Matrix& dense) const {
  const bool is_in_place = dense.cols() == table.width &&
                           (range.end - 1) * table.width + dense.stride() <= table.dense_values().size();
  if (is_in_place) return Standardize(scaling_, table.dense_row(range.begin).data(), table.width, dense);
  for (size_t row = range.begin; row < range.end; ++row)
    PlaceDense(table, row, dense.data(row - range.begin));
  return Standardize(scaling_, dense.data(), dense.stride(), dense);
}

void VectorEncoder::PlaceDense(const Table& table, size_t row, float* dense) const {
  const auto& elements = vectors_.dense_elements();
  const size_t count = elements.size();
  std::fill(dense + (table.form == Table::Form::kDense ? count : 0), dense + scaling_.shift.stride(), 0.0F);
  if (table.form == Table::Form::kSparse) {
    // Merge the two sorted lists; an average row has at least a quarter of the dense elements.
    const Entry* entry = table.sparse[row].data();
    const Entry* const end = entry + table.sparse[row].size();
    for (int i = 0; i < elements.size(); ++i) {
      while (entry != end && entry->index < elements[i]) ++entry;
      if (entry != end && entry->index == elements[i]) dense[i] = entry->value;
    }
  } else if (count == table.width) {
    std::copy_n(table.dense_row(row).data(), count, dense);
  } else {
    std::transform(elements.begin(), elements.end(), dense,
                   [values = table.dense_row(row)](uint32_t i) { return values[i]; });
  }
}

size_t VectorEncoder::AddSparse(std::span<const Entry> non_zeros, EncodedRows& rows) const {
  size_t unseen = 0;
  for (const Entry& entry : non_zeros) {
    const Entry* sparse = sparse_.Find(entry.index);
    const Entry* wide = wide_.Find(entry.index);
    if (sparse != nullptr) {
      const float value = std::clamp(entry.value * sparse->value, -kClampLimit, kClampLimit);
      const float ratio = value / kSoftClipLimit;
      rows.sparse.Add(sparse->index, vectors_.squash() ? value / std::sqrt(1 + ratio * ratio) : value);
    }
    if (wide != nullptr)
      rows.wide.Add(wide->index, vectors_.squash()
                                     ? SignedLog1p(entry.value) * wide->value
                                     : std::clamp(entry.value * wide->value, -kClampLimit, kClampLimit));
    if (sparse == nullptr && wide == nullptr && dense_.Find(entry.index) == nullptr) ++unseen;
  }
  if (vectors_.squash()) ScaleToUnitLength(rows.wide.open_row());
  return unseen;
}

std::string VectorEncoder::NameOf(uint32_t element) const {
  if (element < static_cast<uint32_t>(vectors_.names_size()))
    return vectors_.names(static_cast<int>(element));
  return std::to_string(uint64_t{element} + (vectors_.numbered_from_one() ? 1 : 0));
}

void VectorEncoder::NoteOutlier(const Table& table, size_t row, EncodingNotes& notes) const {
  thread_local Matrix raw;
  raw.Reshape(1, vectors_.dense_elements_size());
  PlaceDense(table, row, raw.data());
  for (int i = 0; i < vectors_.lows_size(); ++i) {
    if (raw[0][i] >= vectors_.lows(i) && raw[0][i] <= vectors_.highs(i)) continue;
    return notes.warnings.push_back({row,
                                     {},
                                     fmt::format("element {} is {}, far outside its training range",
                                                 Quoted(NameOf(vectors_.dense_elements(i))), raw[0][i])});
  }
}

}  // namespace scorenet
