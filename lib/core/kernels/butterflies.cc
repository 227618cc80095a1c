#include "core/kernels/butterflies.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/butterflies.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;

void JoinQuarters(const Sample* parts, const Sample* turns, int quarter, bool is_inverse,
                  Sample* out)
{
    const Real sign = all(is_inverse ? -1.f : 1.f);
    for (int next = 0; next < quarter; next += kLanes) {
        const int at = HWY_MIN(next, quarter - kLanes); // the last vector may overlap
        const auto turned = [&](int part) {
            const Pair turn = load(turns + (part - 1) * quarter + at);
            return times(load(parts + part * quarter + at), Pair{turn.re, turn.im * sign});
        };
        const Pair a = load(parts + at), b = turned(1), c = turned(2), d = turned(3);
        const Pair even = plus(a, c), odd = plus(b, d), first = minus(a, c), second = minus(b, d);
        const Pair across{second.im * sign, hn::Neg(second.re) * sign};
        store(plus(even, odd), out + at);
        store(plus(first, across), out + quarter + at);
        store(minus(even, odd), out + 2 * quarter + at);
        store(minus(first, across), out + 3 * quarter + at);
    }
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(JoinQuarters);

void join_quarters(const Sample* parts, const Sample* turns, int quarter, bool is_inverse,
                   Sample* out)
{
    HWY_DYNAMIC_DISPATCH(JoinQuarters)(parts, turns, quarter, is_inverse, out);
}
} // namespace amlss::kernels
#endif
