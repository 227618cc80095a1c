#include "core/kernels/beamform.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/beamform.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/beam-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

/// The sums that the registers hold, beside the samples and a weight.
constexpr int kMostSums = HWY_ARCH_X86 && kLanes < 16 ? 6 : 12;

struct Beams {
    const Sample* weights;
    Inputs in;
    int num_inputs;
    Outputs out;
    float limit;
};

/// Fills floats [first, last) of kRows outputs, kUnroll vectors at a time. Returns each lane's
/// energy, which is small only if every value was finite and within the limit.
template <int kRows, int kUnroll, bool kGuarded, typename D>
HWY_INLINE hn::Vec<D> beams(D d, const Beams job, size_t first, size_t last)
{
    using V = hn::Vec<D>;
    const size_t lanes = hn::Lanes(d), stride = job.num_inputs + 1;
    const V limit = hn::Set(d, job.limit);
    V energy = hn::Zero(d);
    Beam<D> offsets[kRows];
    float* out[kRows];
    for (int row = 0; row < kRows; ++row) {
        offsets[row].start(job.weights[row * stride]);
        out[row] = reinterpret_cast<float*>(job.out[row]);
    }
    for (size_t at = first; at < last; at += kUnroll * lanes) {
        Beam<D> sums[kRows][kUnroll];
        for (int row = 0; row < kRows; ++row)
            for (int u = 0; u < kUnroll; ++u)
                sums[row][u] = offsets[row];
        int k = 0;
        do {
            V x[kUnroll];
            for (int u = 0; u < kUnroll; ++u) {
                x[u] = hn::LoadU(d, parts(job.in[k]) + at + u * lanes);
                if (kGuarded)
                    x[u] = if_finite(x[u]);
            }
            for (int row = 0; row < kRows; ++row)
                for (int u = 0; u < kUnroll; ++u)
                    sums[row][u].add(job.weights[row * stride + k + 1], x[u]);
        } while (++k < job.num_inputs);
        V added = hn::Zero(d);
        for (int row = 0; row < kRows; ++row)
            for (int u = 0; u < kUnroll; ++u) {
                V y = sums[row][u].sum();
                if (kGuarded)
                    y = hn::Min(hn::Max(if_finite(y), hn::Neg(limit)), limit);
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
    if (whole < last && last >= kLanes) // the last vector repeats some samples
        beams<kRows, 1, true>(kTag, job, last - kLanes, last);
    else
        beams<kRows, 1, true>(hn::CappedTag<float, 2>(), job, whole, last);
}

/// Runs without guards, and again with them only over a stretch whose energy is suspect.
template <int kRows>
void checked_beams(const Beams job, size_t first, size_t last)
{
    constexpr int kUnroll = 4 * kRows <= kMostSums ? 4 : 2;
    const size_t whole = last - (last - first) % (kUnroll * kLanes);
    const Real energy = beams<kRows, kUnroll, false>(kTag, job, first, whole);
    const bool clean = hn::AllTrue(kTag, hn::Lt(energy, all(job.limit * job.limit)));
    if (!clean || whole < last)
        guarded_beams<kRows>(job, clean ? whole : first, last);
}

template <int kMostRows>
void some_beams(int rows, const Beams job, size_t first, size_t last)
{
    if constexpr (kMostRows > 1)
        if (rows < kMostRows)
            return some_beams<kMostRows - 1>(rows, job, first, last);
    checked_beams<kMostRows>(job, first, last);
}

/// Takes the outputs in as few passes over the inputs as the registers allow.
void beam_stretch(Beams job, int num_outputs, size_t first, size_t last)
{
    constexpr int kMostRows = kMostSums / 2;
    for (int passes = (num_outputs + kMostRows - 1) / kMostRows; passes > 0; --passes) {
        const int rows = num_outputs / passes;
        some_beams<kMostRows>(rows, job, first, last);
        job.weights += rows * (job.num_inputs + 1);
        job.out += rows;
        num_outputs -= rows;
    }
}

void Beamform(const Sample* weights, Inputs in, int num_inputs, Outputs out, int num_outputs,
              size_t count, float limit)
{
    if (num_outputs == 0)
        return;
    const Beams job{weights, in, num_inputs, out, limit};
    const size_t floats = 2 * count;
    // A vector that straddles two cache lines costs two, and a scheduler's buffers share one
    // misalignment. So the first vector stands alone, and the rest start on a boundary.
    size_t first = 2 * (-reinterpret_cast<uintptr_t>(out[0]) / sizeof(Sample) % (kLanes / 2));
    if (first > 0)
        beam_stretch(job, num_outputs, 0, HWY_MIN(size_t(kLanes), floats));
    // Ordinary outputs then gather a quarter of the suspect energy in a lane.
    constexpr size_t kStretch = 64 * kLanes;
    for (; first < floats; first += kStretch)
        beam_stretch(job, num_outputs, first, HWY_MIN(first + kStretch, floats));
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(Beamform);

void beamform(const Sample* weights, Inputs in, int num_inputs, Outputs out, int num_outputs,
              size_t count, float limit)
{
    HWY_DYNAMIC_DISPATCH(Beamform)(weights, in, num_inputs, out, num_outputs, count, limit);
}

} // namespace amlss::kernels
#endif
