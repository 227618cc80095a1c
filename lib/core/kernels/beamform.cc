#include "core/kernels/beamform.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/beamform.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

using namespace amlss::HWY_NAMESPACE;

struct Beams {
    const float* weights;
    Inputs in;
    int num_inputs;
    Outputs out;
};

/// Fills floats [first, last) of kRows outputs, kUnroll vectors at a time. Returns each lane's
/// energy, which is small only if every value was finite and within the limit.
template <int kRows, int kUnroll, bool kGuarded, typename D>
HWY_INLINE hn::Vec<D> beams(D d, const Beams job, size_t first, size_t last)
{
    using V = hn::Vec<D>;
    const size_t lanes = hn::Lanes(d), stride = 2 * (job.num_inputs + 1);
    const V signs = hn::OddEven(hn::Set(d, 1), hn::Set(d, -1)), limit = hn::Set(d, kOutputLimit);
    V energy = hn::Zero(d), bias[kRows];
    float* out[kRows];
    for (int row = 0; row < kRows; ++row) {
        const float* offset = job.weights + row * stride;
        bias[row] = hn::OddEven(hn::Set(d, offset[1]), hn::Set(d, offset[0]));
        out[row] = reinterpret_cast<float*>(job.out[row]);
    }
    for (size_t at = first; at < last; at += kUnroll * lanes) {
        // Sums by the weights' real and imaginary parts; one swap at the end joins them.
        V by_real[kRows][kUnroll], by_imag[kRows][kUnroll];
        for (int row = 0; row < kRows; ++row)
            for (int u = 0; u < kUnroll; ++u) {
                by_real[row][u] = bias[row];
                by_imag[row][u] = hn::Zero(d);
            }
        int k = 0;
        do {
            V x[kUnroll];
            for (int u = 0; u < kUnroll; ++u) {
                x[u] = hn::LoadU(d, reinterpret_cast<const float*>(job.in[k]) + at + u * lanes);
                if (kGuarded)
                    x[u] = hn::IfThenElseZero(hn::IsFinite(x[u]), x[u]);
            }
            for (int row = 0; row < kRows; ++row) {
                const float* weight = job.weights + row * stride + 2 * (k + 1);
                const V real = hn::Set(d, weight[0]), imag = hn::Set(d, weight[1]);
                for (int u = 0; u < kUnroll; ++u) {
                    by_real[row][u] = hn::MulAdd(real, x[u], by_real[row][u]);
                    by_imag[row][u] = hn::MulAdd(imag, x[u], by_imag[row][u]);
                }
            }
        } while (++k < job.num_inputs);
        V added = hn::Zero(d);
        for (int row = 0; row < kRows; ++row)
            for (int u = 0; u < kUnroll; ++u) {
                V y = hn::MulAdd(hn::Reverse2(d, by_imag[row][u]), signs, by_real[row][u]);
                if (kGuarded)
                    y = hn::Min(hn::Max(hn::IfThenElseZero(hn::IsFinite(y), y), hn::Neg(limit)),
                                limit);
                added = hn::MulAdd(y, y, added);
                hn::StoreU(y, d, out[row] + at + u * lanes);
            }
        energy = hn::Add(energy, added);
    }
    return energy;
}

template <int kRows>
void guarded_beams(const Beams job, size_t first, size_t last)
{
    const size_t whole = last - (last - first) % kLanes;
    beams<kRows, 1, true>(kTag, job, first, whole);
    beams<kRows, 1, true>(hn::CappedTag<float, 2>(), job, whole, last);
}

/// Runs without guards, and again with them only over a stretch whose energy is suspect.
template <int kRows>
void checked_beams(const Beams job, size_t first, size_t last)
{
    constexpr int kRegisters = HWY_ARCH_X86 && kLanes < 16 ? 16 : 32;
    constexpr int kUnroll = 8 * kRows <= kRegisters / 2 ? 4 : 4 * kRows <= kRegisters - 4 ? 2 : 1;
    const size_t whole = last - (last - first) % (kUnroll * kLanes);
    const Real energy = beams<kRows, kUnroll, false>(kTag, job, first, whole);
    const bool clean = hn::AllTrue(kTag, hn::Le(energy, all(kOutputLimit * kOutputLimit)));
    if (!clean || whole < last)
        guarded_beams<kRows>(job, clean ? whole : first, last);
}

void Beamform(const Sample* weights, Inputs in, int num_inputs, Outputs out, int num_outputs,
              size_t count)
{
    // Ordinary outputs then gather a quarter of the suspect energy in a lane.
    constexpr size_t kStretch = 64 * kLanes;
    for (size_t first = 0; first < 2 * count; first += kStretch) {
        const size_t last = HWY_MIN(first + kStretch, 2 * count);
        for (int row = 0; row < num_outputs; row += 4) {
            const Beams job{reinterpret_cast<const float*>(weights + row * (num_inputs + 1)), in,
                            num_inputs, out + row};
            switch (num_outputs - row) {
            case 1:
                checked_beams<1>(job, first, last);
                break;
            case 2:
                checked_beams<2>(job, first, last);
                break;
            case 3:
                checked_beams<3>(job, first, last);
                break;
            default:
                checked_beams<4>(job, first, last);
            }
        }
    }
}

HWY_INLINE Mask outside(Real powers, Band band)
{
    return hn::Or(powers<all(band.low), powers> all(band.high));
}

int FirstAlarm(const Sample* samples, int num_probes, Expectation& expectation)
{
    constexpr size_t kVectors = 2 * kProbeLength / kLanes;
    const float* next = reinterpret_cast<const float*>(samples);
    const Band each = expectation.each, mean = expectation.mean;
    const Real centre = all(expectation.centre);
    constexpr float kQuick = 1.f / 4, kSlow = 1.f / 128;
    const Real slow_limit = all(expectation.slow_limit);
    Real means[kVectors], slow_means[kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
        means[v] = load(expectation.means + v * kLanes);
        slow_means[v] = load(expectation.slow_means + v * kLanes);
    }
    int probe = 0;
    for (; probe < num_probes; ++probe) {
        size_t strays = 0, stray_means = 0; // each counted twice
        for (size_t v = 0; v < kVectors; ++v, next += kLanes) {
            const Real parts = hn::LoadU(kTag, next), squares = hn::Mul(parts, parts);
            const Real power = hn::Add(squares, hn::Reverse2(kTag, squares));
            const Real distance = hn::AbsDiff(hn::Min(power, all(each.high)), centre);
            means[v] = hn::MulAdd(means[v], all(1 - kQuick), distance * all(kQuick));
            slow_means[v] = hn::MulAdd(slow_means[v], all(1 - kSlow), distance * all(kSlow));
            strays += hn::CountTrue(kTag, outside(power, each));
            stray_means +=
                hn::CountTrue(kTag, hn::Or(outside(means[v], mean), slow_means[v] > slow_limit));
        }
        if (strays >= kProbeLength || stray_means >= 3 * kProbeLength / 2)
            break;
    }
    for (size_t v = 0; v < kVectors; ++v) {
        store(means[v], expectation.means + v * kLanes);
        store(slow_means[v], expectation.slow_means + v * kLanes);
    }
    return probe;
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(Beamform);
HWY_EXPORT(FirstAlarm);

void beamform(const Sample* weights, Inputs in, int num_inputs, Outputs out, int num_outputs,
              size_t count)
{
    HWY_DYNAMIC_DISPATCH(Beamform)(weights, in, num_inputs, out, num_outputs, count);
}

int first_alarm(const Sample* samples, int num_probes, Expectation& expectation)
{
    return HWY_DYNAMIC_DISPATCH(FirstAlarm)(samples, num_probes, expectation);
}
} // namespace amlss::kernels
#endif
