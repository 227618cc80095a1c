#include "core/underdetermined/filter_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/filter_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{

Sample correlate_lanes(const Sample* s, int count, int lag)
{
    Pair sum = zero_pair();
    for (int at = 0; at < count; at += kLanes) {
        const Real inside = one_if(hn::FirstN(kTag, size_t(count - at)));
        add_outer(sum, load(s + at + lag), times(load(s + at), inside));
    }
    return total(sum);
}

void filter_lanes(const Sample* s, int count, const Sample* taps, int num_taps, Sample* out)
{
    for (int at = 0; at < count; at += kLanes) {
        Pair sum = zero_pair();
        for (int tap = 0; tap < num_taps; ++tap)
            add_product(sum, all(taps[tap]), load(s + at + tap));
        store(sum, out + at);
    }
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(correlate_lanes);
HWY_EXPORT(filter_lanes);

Sample correlate(const Sample* s, int count, int lag)
{
    return HWY_DYNAMIC_DISPATCH(correlate_lanes)(s, count, lag);
}

void filter(const Sample* s, int count, const Sample* taps, int num_taps, Sample* out)
{
    HWY_DYNAMIC_DISPATCH(filter_lanes)(s, count, taps, num_taps, out);
}
} // namespace amlss::underdetermined
#endif
