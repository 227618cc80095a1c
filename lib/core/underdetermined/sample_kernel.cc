#include "core/underdetermined/sample_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/sample_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{

/// Of scaled samples: above the peaks of speech, and low enough that an impulse does little harm.
constexpr float kLargestPeak = 32;

void scale_samples_lanes(const Span& span, const Gains& gains, Outputs out)
{
    Pair x[kMostAntennas];
    for (int at = 0; at < span.count; at += kLanes) {
        load_antennas(span, at, gains, x, kLargestPeak);
        for (int a = 0; a < span.antennas; ++a)
            store(x[a], out[a] + at);
    }
}

void emit_samples_lanes(const Sample* from, Sample turn, int count, Sample* to)
{
    for (int at = 0; at < count; at += kLanes) {
        const Pair turned = times(load(from + at), all(turn));
        const Pair safe = clipped(turned, kOutputLimit, is_finite(turned));
        if (at + kLanes <= count) {
            store(safe, to + at);
        } else {
            Sample last[kLanes];
            store(safe, last);
            std::copy_n(last, count - at, to + at);
        }
    }
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(scale_samples_lanes);
HWY_EXPORT(emit_samples_lanes);

void scale_samples(const Span& span, const Gains& gains, Outputs out)
{
    HWY_DYNAMIC_DISPATCH(scale_samples_lanes)(span, gains, out);
}

void emit_samples(const Sample* from, Sample turn, int count, Sample* to)
{
    HWY_DYNAMIC_DISPATCH(emit_samples_lanes)(from, turn, count, to);
}
} // namespace amlss::underdetermined
#endif
