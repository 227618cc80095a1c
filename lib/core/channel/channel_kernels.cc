#include "core/channel/channel_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/channel/channel_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
constexpr hn::RebindToUnsigned<Tag> kWordTag;
constexpr hn::RebindToSigned<Tag> kIntegerTag;
using Words = hn::Vec<decltype(kWordTag)>;

HWY_INLINE Words next_word(Words (&state)[4])
{
    const Words word = hn::Add(state[0], state[3]), shifted = hn::ShiftLeft<9>(state[1]);
    state[2] = hn::Xor(state[2], state[0]);
    state[3] = hn::Xor(state[3], state[1]);
    state[1] = hn::Xor(state[1], state[2]);
    state[0] = hn::Xor(state[0], state[3]);
    state[2] = hn::Xor(state[2], shifted);
    state[3] = hn::RotateRight<21>(state[3]);
    return word;
}

/// The coefficients run from the constant up.
template <typename... Higher>
HWY_INLINE Real polynomial(Real x, float constant, Higher... higher)
{
    if constexpr (sizeof...(higher) == 0)
        return all(constant);
    else
        return hn::MulAdd(polynomial(x, higher...), x, all(constant));
}

/// For angles within a quarter of a turn.
HWY_INLINE Pair phasor(Real angle)
{
    const Real square = hn::Mul(angle, angle);
    return {polynomial(square, 1, -1.f / 2, 1.f / 24, -1.f / 720, 1.f / 40320, -1.f / 3628800),
            hn::Mul(angle, polynomial(square, 1, -1.f / 6, 1.f / 120, -1.f / 5040, 1.f / 362880))};
}

/// sqrt(-ln u), for u from the top 31 bits. Small u, which make the tails, convert exactly.
HWY_INLINE Real rayleigh(Words word)
{
    constexpr int32_t kRootHalfBits = 0x3f3504f3;
    const Real count = hn::ConvertTo(kTag, hn::BitCast(kIntegerTag, hn::ShiftRight<1>(word)));
    const auto bits = hn::BitCast(kIntegerTag, hn::MulAdd(count, all(0x1p-31f), all(0x1p-32f)));
    const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(kIntegerTag, kRootHalfBits)));
    const Real mantissa = hn::BitCast(kTag, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    const Real one = all(1.f), z = hn::Div(hn::Sub(one, mantissa), hn::Add(one, mantissa));
    const Real twice_atanh = hn::Mul(z, polynomial(hn::Mul(z, z), 2, 2.f / 3, 2.f / 5, 2.f / 7));
    return hn::Sqrt(hn::NegMulAdd(hn::ConvertTo(kTag, exponent), all(float(M_LN2)), twice_atanh));
}

/// Box and Muller's method. Its two results are independent, so they need not be neighbours.
void draw_noise(NoiseState& saved, float* out, size_t size)
{
    constexpr size_t kStreams = NoiseState::kStreams;
    for (size_t stream = 0; stream < kStreams; stream += kLanes) {
        Words state[4];
        for (int k = 0; k < 4; ++k)
            state[k] = hn::LoadU(kWordTag, saved.words[k] + stream);
        for (size_t at = stream; at < size; at += 2 * kStreams) {
            const Real radius = rayleigh(next_word(state));
            const Words word = next_word(state); // the top bit picks a half of the circle
            const Real angle =
                hn::Mul(hn::ConvertTo(kTag, hn::BitCast(kIntegerTag, hn::ShiftLeft<1>(word))),
                        all(float(M_PI * 0x1p-32)));
            const Pair turn = phasor(angle);
            const Real side = hn::CopySignToAbs(radius, hn::BitCast(kTag, word));
            store(radius * turn.im, out + at);
            store(side * turn.re, out + at + kStreams);
        }
        for (int k = 0; k < 4; ++k)
            hn::StoreU(state[k], kWordTag, saved.words[k] + stream);
    }
}

/// Mixing keeps the two parts of a sample side by side, since parting them would cost as much as
/// the products.
HWY_INLINE Real load_interleaved(const Sample* samples)
{
    return load(reinterpret_cast<const float*>(samples));
}

HWY_INLINE Real repeated(Sample value)
{
    return hn::OddEven(all(value.imag()), all(value.real()));
}

HWY_INLINE Real times_j(Real samples)
{
    return hn::Reverse2(kTag, samples) * repeated({-1, 1});
}

template <bool Moving>
HWY_INLINE void mix_paths(const Mixture mixture, Sample* out, size_t count)
{
    constexpr size_t kSums = 4, kEach = kLanes / 2, kStep = kSums * kEach;
    const Real ramp = hn::Mul(hn::DupEven(hn::Iota(kTag, 0)), all(0.5f));
    for (size_t at = 0; at < count; at += kStep) {
        // The paths times their gains' real parts, and times their imaginary parts.
        Real direct[kSums], crossed[kSums];
        for (size_t k = 0; k < kSums; ++k) {
            direct[k] = hn::MulAdd(load_interleaved(mixture.noise + at + k * kEach),
                                   all(mixture.noise_gain), repeated(mixture.offset));
            crossed[k] = all(0.f);
        }
        for (size_t path = 0; path < mixture.num_paths; ++path)
            for (size_t k = 0; k < kSums; ++k) {
                const auto& [start, slope, bend] = mixture.gains[path];
                Real real = all(start.real()), imag = all(start.imag());
                if constexpr (Moving) {
                    const Real time =
                        hn::Add(ramp, all(float(int(mixture.first + at + k * kEach))));
                    real = polynomial(time, start.real(), slope.real(), bend.real());
                    imag = polynomial(time, start.imag(), slope.imag(), bend.imag());
                }
                const Real samples = load_interleaved(mixture.paths[path] + at + k * kEach);
                direct[k] = hn::MulAdd(real, samples, direct[k]);
                crossed[k] = hn::MulAdd(imag, samples, crossed[k]);
            }
        float tail[2 * kStep];
        float* const target = reinterpret_cast<float*>(out + at);
        const bool whole = at + kStep <= count;
        for (size_t k = 0; k < kSums; ++k)
            store(direct[k] + times_j(crossed[k]), (whole ? target : tail) + k * kLanes);
        if (!whole)
            std::copy_n(tail, 2 * (count - at), target);
    }
}

void mix(const Mixture& mixture, Sample* out, size_t count)
{
    mixture.moving ? mix_paths<true>(mixture, out, count) : mix_paths<false>(mixture, out, count);
}

Complex sum_rays(const Rays& rays, const Arrivals& arrivals, Complex place, double travelled)
{
    constexpr hn::ScalableTag<double> kWide; // whole turns go first, and would swamp a float
    constexpr hn::Rebind<float, decltype(kWide)> kNarrow;
    float fractions[kRays];
    for (size_t ray = 0; ray < kRays; ray += hn::Lanes(kWide)) {
        auto turns = hn::LoadU(kWide, rays.phases + ray);
        turns = hn::MulAdd(hn::LoadU(kWide, arrivals.cosines + ray), hn::Set(kWide, place.real()),
                           turns);
        turns =
            hn::MulAdd(hn::LoadU(kWide, arrivals.sines + ray), hn::Set(kWide, place.imag()), turns);
        turns = hn::MulAdd(hn::LoadU(kWide, rays.shifts + ray), hn::Set(kWide, travelled), turns);
        hn::StoreU(hn::DemoteTo(kNarrow, hn::Sub(turns, hn::Round(turns))), kNarrow,
                   fractions + ray);
    }
    Pair sum = zero_pair();
    for (size_t ray = 0; ray < kRays; ray += kLanes) {
        const Pair half_way = phasor(load(fractions + ray) * all(float(M_PI)));
        add_product(sum, half_way, half_way);
    }
    return Complex(total(sum)) / std::sqrt(double(kRays));
}

void convert(const Converter converter, Sample* samples, size_t count)
{
    const float step = std::ldexp(converter.full_scale, 1 - converter.bits);
    const Real limit = all(converter.full_scale - (converter.bits ? step / 2 : 0));
    const Real own = repeated({1, converter.quadrature.real()});
    const Real other = repeated({0, -converter.quadrature.imag()});
    float* const parts = reinterpret_cast<float*>(samples);
    for (size_t at = 0; at < 2 * count; at += kLanes) {
        float tail[kLanes] = {};
        const size_t left = 2 * count - at;
        if (left < kLanes)
            std::copy_n(parts + at, left, tail);
        float* const place = left < kLanes ? tail : parts + at;
        Real value = hn::MulAdd(hn::Reverse2(kTag, load(place)), other, load(place) * own);
        if (converter.bits)
            value = (hn::Floor(value * all(1 / step)) + all(0.5f)) * all(step);
        store(hn::Min(hn::Max(value, hn::Neg(limit)), limit), place);
        if (left < kLanes)
            std::copy_n(tail, left, parts + at);
    }
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(draw_noise);
HWY_EXPORT(mix);
HWY_EXPORT(sum_rays);
HWY_EXPORT(convert);

void draw_noise(NoiseState& state, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(draw_noise)(state, reinterpret_cast<float*>(out), 2 * count);
}

void mix(const Mixture& mixture, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(mix)(mixture, out, count);
}

Complex sum_rays(const Rays& rays, const Arrivals& arrivals, Complex place, double travelled)
{
    return HWY_DYNAMIC_DISPATCH(sum_rays)(rays, arrivals, place, travelled);
}

void convert(const Converter& converter, Sample* samples, size_t count)
{
    HWY_DYNAMIC_DISPATCH(convert)(converter, samples, count);
}
} // namespace amlss
#endif
