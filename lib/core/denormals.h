#pragma once

#include <cstdint>
#if defined(__SSE__)
#include <xmmintrin.h>
#endif

namespace amlss
{

/// Treats denormal numbers as zero while it lives: decaying averages otherwise crawl in them.
class FlushDenormals
{
public:
    FlushDenormals() : saved_(read()) { write(saved_ | kFlushBits); }
    ~FlushDenormals() { write(saved_); }
    FlushDenormals(const FlushDenormals&) = delete;

private:
#if defined(__SSE__)
    static constexpr uint64_t kFlushBits = 0x8040;
    static uint64_t read() { return _mm_getcsr(); }
    static void write(uint64_t bits) { _mm_setcsr(unsigned(bits)); }
#elif defined(__aarch64__)
    static constexpr uint64_t kFlushBits = 1 << 24;
    static uint64_t read()
    {
        uint64_t bits;
        asm volatile("mrs %0, fpcr" : "=r"(bits));
        return bits;
    }
    static void write(uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
    static constexpr uint64_t kFlushBits = 0;
    static uint64_t read() { return 0; }
    static void write(uint64_t) {}
#endif
    const uint64_t saved_;
};

} // namespace amlss
