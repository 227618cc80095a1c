#include "core/underdetermined/shaped/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/shaped/kernels.cc"
#include <hwy/foreach_target.h>
#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::shaped::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;
static_assert(kLanes <= kSamplesPerStep);

constexpr int kExactEvery = 1024; // samples, after which a float phasor has drifted by 1e-5

struct Placement {
    int start; ///< The first sample under the filter.
    const float* taps;
};

HWY_INLINE Placement place(const FilterBank& bank, double time)
{
    const double rounded = time + 0.5 / bank.phases;
    const int whole = int(rounded), phase = int((rounded - whole) * bank.phases);
    return {whole - bank.lead, bank.taps.data() + 2 * phase * bank.length};
}

void filter_lanes(const FilterBank& bank, const Sample* in, const Instants& instants, Sample* out)
{
    for (int index = 0; index < instants.count; ++index) {
        const auto [start, taps] = place(bank, instants[index]);
        const float* const parts = reinterpret_cast<const float*>(in + start);
        Real sum = all(0.f);
        for (int at = 0; at < 2 * bank.length; at += kLanes)
            sum = hn::MulAdd(load(parts + at), load(taps + at), sum);
        out[index] = {total(hn::OddEven(all(0.f), sum)), total(hn::OddEven(sum, all(0.f)))};
    }
}

void pulse_lanes(const FilterBank& bank, const Sample* symbols, const Instants& instants,
                 Sample* out)
{
    // Neighbours overlap, and a load stalls behind a store that it overlaps in part.
    constexpr int kStride = 32;
    for (int first = 0; first < kStride; ++first)
        for (int index = first; index < instants.count; index += kStride) {
            if (symbols[index] == Sample())
                continue;
            const auto [start, taps] = place(bank, instants[index]);
            float* const parts = reinterpret_cast<float*>(out + start);
            const Real symbol = hn::OddEven(all(symbols[index].imag()), all(symbols[index].real()));
            for (int at = 0; at < 2 * bank.length; at += kLanes)
                store(hn::MulAdd(symbol, load(taps + at), load(parts + at)), parts + at);
        }
}

void turning_lanes(const Sample* in, Complex gain, double frequency, int count, Sample* out)
{
    const Complex turn = std::polar(1., frequency);
    Sample ramp[kLanes];
    Complex stride = 1;
    for (int lane = 0; lane < kLanes; ++lane, stride *= turn)
        ramp[lane] = Sample(stride);
    const Pair step = all(Sample(stride));
    for (int first = 0; first < count; first += kExactEvery) {
        Pair phasor = times(load(ramp), all(Sample(gain * std::polar(1., frequency * first))));
        for (int at = first; at < std::min(count, first + kExactEvery); at += kLanes) {
            Pair sum = load(out + at);
            add_product(sum, load(in + at), phasor);
            store(sum, out + at);
            phasor = times(phasor, step);
        }
    }
}

} // namespace amlss::shaped::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::shaped
{
HWY_EXPORT(filter_lanes);
HWY_EXPORT(pulse_lanes);
HWY_EXPORT(turning_lanes);

void filter_at(const FilterBank& bank, const Sample* in, const Instants& instants, Sample* out)
{
    HWY_DYNAMIC_DISPATCH(filter_lanes)(bank, in, instants, out);
}

void add_pulses(const FilterBank& bank, const Sample* symbols, const Instants& instants,
                Sample* out)
{
    HWY_DYNAMIC_DISPATCH(pulse_lanes)(bank, symbols, instants, out);
}

void add_turning(const Sample* in, Complex gain, double frequency, int count, Sample* out)
{
    HWY_DYNAMIC_DISPATCH(turning_lanes)(in, gain, frequency, count, out);
}
} // namespace amlss::shaped
#endif
