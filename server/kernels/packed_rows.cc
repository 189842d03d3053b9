#include "server/kernels/packed_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/packed_rows.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {

void UnpackEntriesImpl(const char* bytes, std::span<Entry> entries) {
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  // A byte shuffle that unpacks two entries; 0x80 gives a zero.
  HWY_ALIGN constexpr uint8_t kSources[] = {0, 1, 2, 0x80, 0x80, 0x80, 3, 4, 5, 6, 7, 0x80, 0x80, 0x80, 8, 9};
  const hn::Full128<uint8_t> d;
  const auto sources = hn::Load(d, kSources);
#pragma GCC unroll 4
  for (const size_t paired = entries.size() & ~size_t{1}; i < paired; i += 2) {
    const auto packed = hn::LoadU(d, reinterpret_cast<const uint8_t*>(bytes) + i * PackedRows::kEntryBytes);
    hn::StoreU(hn::TableLookupBytesOr0(packed, sources), d, reinterpret_cast<uint8_t*>(&entries[i]));
  }
#endif
  for (; i < entries.size(); ++i) {
    uint64_t packed = 0;
    std::memcpy(&packed, bytes + i * PackedRows::kEntryBytes, sizeof(packed));
    entries[i] = std::bit_cast<Entry>((packed >> 24) << 48 | (packed & (PackedRows::kMaxWidth - 1)));
  }
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(UnpackEntriesImpl);
void PackedRows::UnpackEntries(const char* bytes, std::span<Entry> entries) {
  HWY_DYNAMIC_DISPATCH(UnpackEntriesImpl)(bytes, entries);
}

}  // namespace scorenet
#endif
