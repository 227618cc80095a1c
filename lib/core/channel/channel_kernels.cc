#include "core/channel/channel_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/channel/channel_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> d;
constexpr hn::ScalableTag<uint32_t> du;
constexpr hn::ScalableTag<int32_t> di;
constexpr size_t kLanes = hn::MaxLanes(d);
using Floats = hn::Vec<decltype(d)>;
using Words = hn::Vec<decltype(du)>;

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
HWY_INLINE Floats polynomial(Floats x, float constant, Higher... higher)
{
    if constexpr (sizeof...(higher) == 0)
        return hn::Set(d, constant);
    else
        return hn::MulAdd(polynomial(x, higher...), x, hn::Set(d, constant));
}

/// sqrt(-ln u), for u from the top 31 bits. Small u, which make the tails, convert exactly.
HWY_INLINE Floats rayleigh(Words word)
{
    constexpr int32_t kRootHalfBits = 0x3f3504f3;
    const Floats count = hn::ConvertTo(d, hn::BitCast(di, hn::ShiftRight<1>(word)));
    const auto bits =
        hn::BitCast(di, hn::MulAdd(count, hn::Set(d, 0x1p-31f), hn::Set(d, 0x1p-32f)));
    const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(di, kRootHalfBits)));
    const Floats mantissa = hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    const Floats one = hn::Set(d, 1), z = hn::Div(hn::Sub(one, mantissa), hn::Add(one, mantissa));
    const Floats twice_atanh = hn::Mul(z, polynomial(hn::Mul(z, z), 2, 2.f / 3, 2.f / 5, 2.f / 7));
    return hn::Sqrt(hn::NegMulAdd(hn::ConvertTo(d, exponent), hn::Set(d, M_LN2), twice_atanh));
}

/// Box and Muller's method. Its two results are independent, so they need not be neighbours.
void draw_noise(NoiseState& saved, float* out, size_t size)
{
    constexpr size_t kStreams = NoiseState::kStreams;
    for (size_t stream = 0; stream < kStreams; stream += kLanes) {
        Words state[4];
        for (int k = 0; k < 4; ++k)
            state[k] = hn::LoadU(du, saved.words[k] + stream);
        for (size_t at = stream; at < size; at += 2 * kStreams) {
            const Floats radius = rayleigh(next_word(state));
            const Words word = next_word(state); // the top bit picks a half of the circle
            const Floats angle = hn::Mul(hn::ConvertTo(d, hn::BitCast(di, hn::ShiftLeft<1>(word))),
                                         hn::Set(d, M_PI * 0x1p-32));
            const Floats square = hn::Mul(angle, angle);
            const Floats sine = hn::Mul(
                angle, polynomial(square, 1, -1.f / 6, 1.f / 120, -1.f / 5040, 1.f / 362880));
            const Floats cosine =
                polynomial(square, 1, -1.f / 2, 1.f / 24, -1.f / 720, 1.f / 40320, -1.f / 3628800);
            const Floats side = hn::CopySignToAbs(radius, hn::BitCast(d, word));
            hn::StoreU(hn::Mul(radius, sine), d, out + at);
            hn::StoreU(hn::Mul(side, cosine), d, out + at + kStreams);
        }
        for (int k = 0; k < 4; ++k)
            hn::StoreU(state[k], du, saved.words[k] + stream);
    }
}

HWY_INLINE Floats load(const Sample* samples)
{
    return hn::LoadU(d, reinterpret_cast<const float*>(samples));
}

HWY_INLINE Floats times_j(Floats samples)
{
    return hn::Mul(hn::Reverse2(d, samples), hn::OddEven(hn::Set(d, 1), hn::Set(d, -1)));
}

HWY_INLINE Floats product(Floats a, Floats b)
{
    return hn::MulAdd(hn::DupEven(a), b, hn::Mul(hn::DupOdd(a), times_j(b)));
}

HWY_INLINE Floats repeated(Sample value)
{
    return hn::OddEven(hn::Set(d, value.imag()), hn::Set(d, value.real()));
}

void rotate(Sample* samples, Sample start, const Sample* turns, size_t count)
{
    for (size_t at = 0; at < count; at += kLanes / 2)
        hn::StoreU(product(product(repeated(start), load(turns + at)), load(samples + at)), d,
                   reinterpret_cast<float*>(samples + at));
}

template <bool Moving>
HWY_INLINE void mix_paths(const Mixture mixture, Sample* out, size_t count)
{
    constexpr size_t kSums = 4, kEach = kLanes / 2, kStep = kSums * kEach;
    const Floats ramp = hn::Mul(hn::DupEven(hn::Iota(d, 0)), hn::Set(d, 0.5f));
    for (size_t at = 0; at < count; at += kStep) {
        // The paths times their gains' real parts, and times their imaginary parts.
        Floats direct[kSums], crossed[kSums];
        for (size_t k = 0; k < kSums; ++k) {
            direct[k] = hn::MulAdd(load(mixture.noise + at + k * kEach),
                                   hn::Set(d, mixture.noise_gain), repeated(mixture.offset));
            crossed[k] = hn::Zero(d);
        }
        for (size_t path = 0; path < mixture.num_paths; ++path)
            for (size_t k = 0; k < kSums; ++k) {
                Floats real = hn::Set(d, mixture.gains[path].real());
                Floats imag = hn::Set(d, mixture.gains[path].imag());
                if constexpr (Moving) {
                    const Floats time =
                        hn::Add(ramp, hn::Set(d, int(mixture.first + at + k * kEach)));
                    real = hn::MulAdd(time, hn::Set(d, mixture.slopes[path].real()), real);
                    imag = hn::MulAdd(time, hn::Set(d, mixture.slopes[path].imag()), imag);
                }
                const Floats samples = load(mixture.paths[path] + at + k * kEach);
                direct[k] = hn::MulAdd(real, samples, direct[k]);
                crossed[k] = hn::MulAdd(imag, samples, crossed[k]);
            }
        float tail[2 * kStep];
        float* const target = reinterpret_cast<float*>(out + at);
        const bool whole = at + kStep <= count;
        for (size_t k = 0; k < kSums; ++k)
            hn::StoreU(hn::Add(direct[k], times_j(crossed[k])), d,
                       (whole ? target : tail) + k * kLanes);
        if (!whole)
            std::copy_n(tail, 2 * (count - at), target);
    }
}

void mix(const Mixture& mixture, Sample* out, size_t count)
{
    mixture.slopes ? mix_paths<true>(mixture, out, count) : mix_paths<false>(mixture, out, count);
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(draw_noise);
HWY_EXPORT(rotate);
HWY_EXPORT(mix);

void draw_noise(NoiseState& state, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(draw_noise)(state, reinterpret_cast<float*>(out), 2 * count);
}

void rotate(Sample* samples, Sample start, const Sample* turns, size_t count)
{
    HWY_DYNAMIC_DISPATCH(rotate)(samples, start, turns, count);
}

void mix(const Mixture& mixture, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(mix)(mixture, out, count);
}
} // namespace amlss
#endif
