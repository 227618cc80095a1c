#include "core/channel/oracle_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/channel/oracle_kernel.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
namespace hn = hwy::HWY_NAMESPACE;

// With no noise the covariance is singular. This much is added, as a share of each antenna's power
// and for a dead antenna.
constexpr double kLeastNoiseShare = 1e-13, kLeastNoise = 1e-60;

// Double precision, with one sample in each lane: the covariance squares the range of the gains.
constexpr hn::ScalableTag<double> kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
using Real = hn::Vec<decltype(kTag)>;
struct Pair {
    Real re, im;
};
using Triangle = Pair[kMaxAntennas][kMaxAntennas];

HWY_INLINE Real all(double value)
{
    return hn::Set(kTag, value);
}

HWY_INLINE Pair at(const GainCurve& gain, Real time)
{
    const auto part = [&](float start, float slope, float bend) HWY_ATTR {
        return hn::MulAdd(hn::MulAdd(all(bend), time, all(slope)), time, all(start));
    };
    return {part(gain.start.real(), gain.slope.real(), gain.bend.real()),
            part(gain.start.imag(), gain.slope.imag(), gain.bend.imag())};
}

/// sum += a conj(b)
HWY_INLINE void add_outer(Pair& sum, const Pair& a, const Pair& b)
{
    sum = {hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
           hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im))};
}

HWY_INLINE Pair times(const Pair& a, Real b)
{
    return {hn::Mul(a.re, b), hn::Mul(a.im, b)};
}

HWY_INLINE Pair load(const Sample* from)
{
    double re[kLanes], im[kLanes];
    for (size_t lane = 0; lane < kLanes; ++lane)
        re[lane] = from[lane].real(), im[lane] = from[lane].imag();
    return {hn::LoadU(kTag, re), hn::LoadU(kTag, im)};
}

HWY_INLINE void store(const Pair& value, Sample* to, size_t count)
{
    double re[kLanes], im[kLanes];
    hn::StoreU(value.re, kTag, re);
    hn::StoreU(value.im, kTag, im);
    for (size_t lane = 0; lane < count; ++lane)
        to[lane] = Sample(re[lane], im[lane]);
}

/// Its lower half.
HWY_INLINE void fill_covariance(const KnownChannel& channel, Real time, Triangle& covariance)
{
    const int size = channel.num_antennas;
    for (int row = 0; row < size; ++row) {
        for (int other = 0; other < row; ++other)
            covariance[row][other] = {all(0), all(0)};
        covariance[row][row] = {all(channel.noise_powers[row] + kLeastNoise), all(0)};
    }
    Pair gains[kMaxAntennas];
    for (int column = 0; column < channel.num_columns; ++column)
        for (int row = 0; row < size; ++row) {
            gains[row] = at(channel.columns[row * channel.num_columns + column], time);
            for (int other = 0; other <= row; ++other)
                add_outer(covariance[row][other], gains[row], gains[other]);
        }
    for (int row = 0; row < size; ++row)
        covariance[row][row].re = hn::Mul(covariance[row][row].re, all(1 + kLeastNoiseShare));
}

/// Gaussian elimination on a Hermitian matrix, in place.
HWY_INLINE void solve(Triangle& matrix, Pair* x, int size)
{
    for (int pivot = 0; pivot < size; ++pivot) {
        const Real minus_inverse = hn::Div(all(-1), matrix[pivot][pivot].re);
        const Pair conjugate_x = {x[pivot].re, hn::Neg(x[pivot].im)};
        for (int row = size - 1; row > pivot; --row) {
            const Pair factor = times(matrix[row][pivot], minus_inverse);
            for (int other = pivot + 1; other <= row; ++other)
                add_outer(matrix[row][other], factor, matrix[other][pivot]);
            add_outer(x[row], factor, conjugate_x);
            matrix[row][pivot] = factor;
        }
        x[pivot] = times(x[pivot], hn::Neg(minus_inverse));
    }
    for (int pivot = size - 1; pivot >= 0; --pivot)
        for (int row = pivot + 1; row < size; ++row)
            add_outer(x[pivot], x[row], matrix[row][pivot]);
}

void estimate_sources(const KnownChannel& channel, Inputs x, Outputs out, size_t count)
{
    Triangle covariance;
    Pair solved[kMaxAntennas];
    for (size_t done = 0; done < count; done += kLanes) {
        const Real time = hn::Iota(kTag, double(channel.first + done));
        fill_covariance(channel, time, covariance);
        for (int row = 0; row < channel.num_antennas; ++row)
            solved[row] = load(x[row] + done);
        solve(covariance, solved, channel.num_antennas);
        for (int source = 0; source < channel.num_sources; ++source) {
            Pair sum = {all(0), all(0)};
            for (int row = 0; row < channel.num_antennas; ++row)
                add_outer(sum, solved[row],
                          at(channel.columns[row * channel.num_columns + source], time));
            store(sum, out[source] + done, std::min(kLanes, count - done));
        }
    }
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(estimate_sources);

void estimate_sources(const KnownChannel& channel, Inputs x, Outputs out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(estimate_sources)(channel, x, out, count);
}
} // namespace amlss
#endif
