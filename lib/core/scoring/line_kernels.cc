#include "core/scoring/line_kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/scoring/line_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
using scoring::Line;
using scoring::Moments;

constexpr size_t kRun = 1024; // samples that are summed in single precision

/// Zeros from `end` on.
HWY_INLINE Pair load_until(const Sample* samples, size_t at, size_t end)
{
    if (at + kLanes <= end)
        return load(samples + at);
    Sample tail[kLanes];
    std::copy(samples + at, samples + end, tail);
    return load(tail);
}

HWY_INLINE void store_until(const Pair& value, Sample* samples, size_t at, size_t end)
{
    if (at + kLanes <= end)
        return store(value, samples + at);
    Sample tail[kLanes];
    store(value, tail);
    std::copy_n(tail, end - at, samples + at);
}

HWY_INLINE Real times_from(size_t at, size_t count)
{
    const float step = 1.f / count;
    return hn::MulAdd(hn::Iota(kTag, 0), all(step), all((int64_t(at) + 0.5f) * step - 0.5f));
}

HWY_INLINE Pair along(const Line& line, Real time)
{
    Pair gain = all(Sample(line.middle));
    add_product(gain, all(Sample(line.slope)), time);
    return gain;
}

Moments SumMoments(const Sample* x, const Sample* y, size_t count)
{
    Moments sums;
    for (size_t run = 0; run < count; run += kRun) {
        Real powers[3] = {all(0.f), all(0.f), all(0.f)};
        Pair crosses[2] = {zero_pair(), zero_pair()};
        for (size_t at = run; at < std::min(run + kRun, count); at += kLanes) {
            const Pair sent = load_until(x, at, count);
            const Pair cross = times(conjugate(sent), load_until(y, at, count));
            const Real time = times_from(at, count), timed = power(sent) * time;
            powers[0] = powers[0] + power(sent);
            powers[1] = powers[1] + timed;
            powers[2] = hn::MulAdd(timed, time, powers[2]);
            crosses[0] = plus(crosses[0], cross);
            add_product(crosses[1], cross, time);
        }
        for (int k = 0; k < 3; ++k)
            sums.power[k] += total(powers[k]);
        for (int k = 0; k < 2; ++k)
            sums.cross[k] += total(crosses[k]);
    }
    return sums;
}

double Subtract(const Sample* x, const Sample* y, const Line gain, Sample* out, size_t count)
{
    double sum = 0;
    for (size_t run = 0; run < count; run += kRun) {
        Real powers = all(0.f);
        for (size_t at = run; at < std::min(run + kRun, count); at += kLanes) {
            const Pair fitted = times(along(gain, times_from(at, count)), load_until(x, at, count));
            const Pair left = minus(load_until(y, at, count), fitted);
            powers = powers + power(left);
            store_until(left, out, at, count);
        }
        sum += total(powers);
    }
    return sum;
}

void Divide(const Sample* residual, const Line line, Sample* out, size_t count)
{
    for (size_t at = 0; at < count; at += kLanes) {
        const Pair gain = along(line, times_from(at, count));
        const Pair inverse = times(conjugate(gain), all(1.f) / power(gain));
        store_until(times(inverse, load_until(residual, at, count)), out, at, count);
    }
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(SumMoments);
HWY_EXPORT(Subtract);
HWY_EXPORT(Divide);

scoring::Line scoring::Moments::fit(bool sloped) const
{
    constexpr double kLeastSpread = 1e-4; // of the times; below it, rounding would set the slope
    if (!(power[0] > 0))
        return {};
    const double centre = power[1] / power[0], spread = power[2] - centre * power[1];
    const bool has_slope = sloped && spread > kLeastSpread * power[0];
    const Complex slope = has_slope ? (cross[1] - centre * cross[0]) / spread : 0;
    return {cross[0] / power[0] - centre * slope, slope};
}

scoring::Moments scoring::moments(const Sample* x, const Sample* y, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(SumMoments)(x, y, count);
}

double scoring::subtract(const Sample* x, const Sample* y, const Line& gain, Sample* out,
                         size_t count)
{
    return HWY_DYNAMIC_DISPATCH(Subtract)(x, y, gain, out, count);
}

void scoring::divide(const Sample* residual, const Line& gain, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(Divide)(residual, gain, out, count);
}
} // namespace amlss
#endif
