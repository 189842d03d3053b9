#pragma once

#include <bit>
#include <cstring>

#include "server/base/matrix.h"

namespace scorenet {

// Sparse rows at five bytes an entry, for the n-grams of a whole training set: 24 bits of index, and the
// value rounded to bfloat16, which is within 0.4%.
class PackedRows {
 public:
  static constexpr size_t kMaxWidth = size_t{1} << 24;
  static constexpr size_t kEntryBytes = 5;

  size_t rows() const { return starts_.size() - 1; }
  size_t entries() const { return starts_.back() / kEntryBytes; }
  size_t bytes() const { return bytes_.size(); }
  void Reserve(size_t entries) { bytes_.reserve(entries * kEntryBytes); }

  void AddRow(std::span<const Entry> row) {
    bytes_.resize(starts_.back() + row.size() * kEntryBytes + kOverread);
    char* at = &bytes_[starts_.back()];
    for (const Entry& entry : row) {
      const uint64_t rounded = (std::bit_cast<uint32_t>(entry.value) + 0x8000) >> 16;
      const uint64_t packed = rounded << 24 | entry.index;
      std::memcpy(at, &packed, sizeof(packed));
      at += kEntryBytes;
    }
    starts_.push_back(at - bytes_.data());
  }

  // Drops all rows but `kept`, which ascend.
  void Keep(std::span<const uint32_t> kept) {
    KeepRows(kept, bytes_.data(), starts_);
    bytes_.resize(starts_.back() + kOverread);
  }

  // The view is into `storage`.
  std::span<Entry> Unpack(size_t row, Array<Entry>& storage) const {
    storage.resize((starts_[row + 1] - starts_[row]) / kEntryBytes);
    UnpackEntries(bytes_.data() + starts_[row], storage);
    return storage;
  }

  // Call PrefetchStart well before PrefetchRow, which has to read the row's offset.
  void PrefetchStart(size_t row) const { Prefetch(&starts_[row]); }
  void PrefetchRow(size_t row) const {
    Prefetch(std::span(bytes_.data() + starts_[row], bytes_.data() + starts_[row + 1]));
  }

 private:
  // Slack at the end, so that a SIMD load of this many bytes is safe at any entry.
  static constexpr size_t kOverread = 16;

  static void UnpackEntries(const char* bytes, std::span<Entry> entries);

  Array<char> bytes_;
  std::vector<size_t> starts_ = {0};
};

}  // namespace scorenet
