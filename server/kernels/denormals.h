#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace scorenet {

// Treats denormal floats as zero on this thread while it lives. Decaying optimiser state reaches them,
// and each one can cost a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(Get()) { Set(saved_ | kFlushBits); }
  ~FlushDenormals() { Set(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint32_t kFlushBits = 0x8040;  // MXCSR's FTZ and DAZ
  static uint32_t Get() { return _mm_getcsr(); }
  static void Set(uint32_t bits) { _mm_setcsr(bits); }
#else
  static constexpr uint32_t kFlushBits = 1 << 24;  // AArch64 FPCR's FZ
  static uint32_t Get() { return __builtin_aarch64_get_fpcr(); }
  static void Set(uint32_t bits) { __builtin_aarch64_set_fpcr(bits); }
#endif

  uint32_t saved_;
};

}  // namespace scorenet
