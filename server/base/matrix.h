#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "server/base/array.h"

namespace scorenet {

// Floats in the widest SIMD vector, and in a cache line. Rows are padded to it to avoid remainder loops.
constexpr size_t kPadding = 16;

constexpr size_t Padded(size_t floats) { return (floats + kPadding - 1) / kPadding * kPadding; }

// Row-major floats, packed for the kernels: aligned, each row padded, except that a single column is
// contiguous. The padding of weights and inputs is zero.
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t cols) { Resize(rows, cols); }

  static constexpr size_t StrideFor(size_t cols) { return cols == 1 ? 1 : Padded(cols); }

  // Reuses the storage. Existing rows survive if `cols` is unchanged; new rows are zero.
  void Resize(size_t rows, size_t cols) {
    if (cols != cols_) data_.clear();
    if (rows < rows_ && cols == cols_) data_.resize(rows * stride_);
    rows_ = rows;
    cols_ = cols;
    stride_ = StrideFor(cols);
    ResizeStorage();
  }

  // As Resize, for a matrix that is about to be overwritten, padding and all: nothing is cleared.
  void Reshape(size_t rows, size_t cols) {
    rows_ = rows;
    cols_ = cols;
    stride_ = StrideFor(cols);
    if (data_.size() < size()) ResizeStorage();
  }

  void SetZero(size_t rows, size_t cols) {
    Reshape(rows, cols);
    std::fill_n(data(), size(), 0.0F);
  }

  void Reserve(size_t rows, size_t cols) { data_.reserve(Padded(rows * StrideFor(cols))); }

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  size_t stride() const { return stride_; }
  // In floats, with the padding.
  size_t size() const { return Padded(rows_ * stride_); }
  bool empty() const { return rows_ * cols_ == 0; }

  float* data(size_t row = 0) { return data_.data() + row * stride_; }
  const float* data(size_t row = 0) const { return data_.data() + row * stride_; }
  std::span<float> operator[](size_t row) { return {data(row), cols_}; }
  std::span<const float> operator[](size_t row) const { return {data(row), cols_}; }

 private:
  // Resizes and then fills, as Array::resize with a value would fill one element at a time.
  void ResizeStorage() {
    const size_t kept = std::min(data_.size(), size());
    data_.resize(size());
    std::ranges::fill(std::span(data_).subspan(kept), 0.0F);
  }

  size_t rows_ = 0;
  size_t cols_ = 0;
  size_t stride_ = 0;
  Array<float> data_;
};

struct Entry {
  uint32_t index;
  float value;
};

// A sparse matrix in compressed sparse row (CSR) form, built row by row.
class SparseRows {
 public:
  size_t rows() const { return starts_.size() - 1; }
  std::span<const Entry> entries() const { return entries_; }
  std::span<const Entry> operator[](size_t row) const {
    return {entries_.data() + starts_[row], entries_.data() + starts_[row + 1]};
  }

  // Add() and Append() extend the open row, and EndRow() closes it.
  void Add(uint32_t index, float value) { entries_.push_back({index, value}); }
  void Append(std::span<const Entry> more) { scorenet::Append(more, entries_); }
  // Adds up to `room` entries to the open row: `write` gets their start and returns their end.
  template <typename Write>
  void AppendUpTo(size_t room, const Write& write) {
    entries_.resize(entries_.size() + room);
    entries_.resize(write(entries_.data() + entries_.size() - room) - entries_.data());
  }
  std::span<Entry> open_row() { return std::span(entries_).subspan(starts_.back()); }
  void EndRow() { starts_.push_back(entries_.size()); }
  void AddRow(std::span<const Entry> row) {
    Append(row);
    EndRow();
  }

  void PrefetchStart(size_t row) const { Prefetch(&starts_[row]); }
  void AddEmptyRows(size_t rows) { starts_.resize(starts_.size() + rows, entries_.size()); }
  void Reserve(size_t entries) { entries_.reserve(entries); }
  // Drops all rows but `kept`, which ascend.
  void Keep(std::span<const uint32_t> kept) {
    KeepRows(kept, entries_.data(), starts_);
    entries_.resize(starts_.back());
  }
  void Clear() {
    entries_.clear();
    starts_.resize(1);
  }

  // For writing the arrays out and reading them back.
  void VisitStorage(this auto& self, const auto& visit) { visit(self.entries_, self.starts_); }

 private:
  Array<Entry> entries_;
  std::vector<size_t> starts_ = {0};
};

}  // namespace scorenet
