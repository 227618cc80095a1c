// Each sample depends on the last, so vectors run across the antennas, and each scalar fills one.
#include "core/rules/rule_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/rules/rule_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
namespace hn = hwy::HWY_NAMESPACE;

constexpr float kLargestStep = 0.5f;   // no sample more than halves the state in any direction
constexpr float kLeastPower = 1e-12f;  // below it, starting again is quicker than learning
constexpr float kGreatestPower = 1e8f; // likewise above it
constexpr float kScoreKnee = 0.1f;     // rounds the Laplacian score's jump at zero
constexpr size_t kBatch = 32;          // transposed early enough for the stores to have landed

/// The rule for at most `Lanes` x `MostChunks` antennas and, unless it is 0, `Sources` sources.
template <Rule Kind, size_t Lanes, int MostChunks, int Sources>
class Learner
{
    static constexpr hn::CappedTag<float, Lanes> d{};
    static constexpr int kLanes = hn::MaxLanes(d), kWidth = Lanes * MostChunks;
    static constexpr int kChunks = kWidth / kLanes, kRows = Sources ? Sources : kWidth;
    static constexpr bool kTracks = Kind == Rule::tracking_amlss;
    using V = hn::Vec<decltype(d)>;
    struct C {
        V re, im;
    };

    static HWY_INLINE V all(float value) { return hn::Set(d, value); }
    static HWY_INLINE C zero() { return {hn::Zero(d), hn::Zero(d)}; }
    static HWY_INLINE C scaled(V a, C b) { return {hn::Mul(a, b.re), hn::Mul(a, b.im)}; }
    static HWY_INLINE V norm(C a) { return hn::MulAdd(a.re, a.re, hn::Mul(a.im, a.im)); }
    static HWY_INLINE V total(V a) { return hn::SumOfLanes(d, a); }
    static HWY_INLINE C total(C a) { return {total(a.re), total(a.im)}; }
    /// sum + a b
    static HWY_INLINE C plus(C sum, V a, C b)
    {
        return {hn::MulAdd(a, b.re, sum.re), hn::MulAdd(a, b.im, sum.im)};
    }
    static HWY_INLINE C plus(C sum, C a, C b)
    {
        const C half = plus(sum, a.re, b);
        return {hn::NegMulAdd(a.im, b.im, half.re), hn::MulAdd(a.im, b.re, half.im)};
    }
    /// sum + conj(a) b
    static HWY_INLINE C plus_conjugate(C sum, C a, C b)
    {
        const C half = plus(sum, a.re, b);
        return {hn::MulAdd(a.im, b.im, half.re), hn::NegMulAdd(a.im, b.re, half.im)};
    }
    static HWY_INLINE C load(const float* real, const float* imag, int chunk)
    {
        return {hn::LoadU(d, real + chunk * kLanes), hn::LoadU(d, imag + chunk * kLanes)};
    }
    static HWY_INLINE void store(C value, SplitRows& rows, int row, int chunk)
    {
        hn::StoreU(value.re, d, rows.real[row] + chunk * kLanes);
        hn::StoreU(value.im, d, rows.imag[row] + chunk * kLanes);
    }

    const int sources_, chunks_;
    C w_[kRows][kChunks], a_[kTracks ? kRows : 1][kChunks], x_[kChunks], y_[kRows];
    V energy_[kChunks], weight_[kRows]; // the score is weight_ * y_

    HWY_INLINE int sources() const { return Sources ? Sources : sources_; }
    HWY_INLINE int chunks() const { return MostChunks == 1 ? kChunks : chunks_; }

    /// Returns the outputs' power.
    HWY_INLINE V estimate()
    {
        V power = hn::Zero(d);
        for (int i = 0; i < sources(); ++i) {
            C sum = zero();
            for (int c = 0; c < chunks(); ++c)
                sum = plus(sum, w_[i][c], x_[c]);
            y_[i] = total(sum);
            weight_[i] = norm(y_[i]);
            power = i ? hn::Add(power, weight_[i]) : weight_[i];
        }
        return power;
    }

    HWY_INLINE void learn(Score score, float rate, V power)
    {
        V fit = hn::Zero(d); // y^H score(y)
        for (int i = 0; i < sources(); ++i) {
            const V own = weight_[i];
            if (score == Score::super_gaussian)
                weight_[i] = hn::Div(all(1), hn::Sqrt(hn::Add(own, all(kScoreKnee))));
            fit = hn::MulAdd(own, weight_[i], fit);
        }
        const float size = 1 + hn::GetLane(Kind == Rule::easi ? hn::Add(fit, power) : fit);
        // Two calls, so that ordinary steps do not wait for `size`.
        if (HWY_LIKELY(rate * size <= kLargestStep))
            step(all(rate), fit, all(rate));
        else
            step(all(kLargestStep / size), fit,
                 all(std::min(rate, kLargestStep / (1 + hn::GetLane(power)))));
    }

    /// EASI's whitening has a bound of its own, or the growth from large turns would outrun it.
    HWY_INLINE void step(V rate, V fit, V whitening_rate)
    {
        C u[kChunks]; // y^H W
        for (int c = 0; c < chunks(); ++c) {
            u[c] = zero();
            for (int i = 0; i < sources(); ++i)
                u[c] = plus_conjugate(u[c], y_[i], w_[i][c]);
        }
        if constexpr (Kind == Rule::natural_gradient)
            descend(hn::Add(all(1), rate), rate, u);
        else if constexpr (Kind == Rule::easi)
            step_easi(rate, whitening_rate, u);
        else { // A's step is a rank-one change, so Sherman and Morrison give W's exactly.
            const V keep = hn::Sub(all(1), rate), grow = hn::Div(all(1), keep);
            const V gain = hn::Div(rate, hn::MulAdd(rate, fit, keep));
            if constexpr (kTracks)
                track(rate, keep, gain, u);
            descend(grow, hn::Mul(grow, gain), u);
        }
    }

    /// W = grow W - rate score(y) u
    HWY_INLINE void descend(V grow, V rate, const C* u)
    {
        for (int i = 0; i < sources(); ++i) {
            const C pull = scaled(hn::Mul(hn::Neg(rate), weight_[i]), y_[i]);
            for (int c = 0; c < chunks(); ++c)
                w_[i][c] = plus(scaled(grow, w_[i][c]), pull, u[c]);
        }
    }

    HWY_INLINE void step_easi(V rate, V whitening_rate, const C* u)
    {
        for (int c = 0; c < chunks(); ++c) {
            C shared = scaled(hn::Neg(whitening_rate), u[c]); // and rate score(y)^H W
            for (int i = 0; i < sources(); ++i)
                shared = plus_conjugate(shared, scaled(hn::Mul(rate, weight_[i]), y_[i]), w_[i][c]);
            for (int i = 0; i < sources(); ++i)
                w_[i][c] = plus(scaled(hn::Add(all(1), whitening_rate), w_[i][c]), y_[i],
                                plus(shared, hn::Mul(hn::Neg(rate), weight_[i]), u[c]));
        }
    }

    /// Steps A. With the residual r = x - A y, it makes W the pseudo-inverse of A + gain r y^H,
    /// and `u` that W's y^H W, from which `descend` takes the rest of the step.
    HWY_INLINE void track(V rate, V keep, V gain, C* u)
    {
        C r[kChunks], p[kRows]; // p = W u^H
        V r_norm = hn::Zero(d), u_norm = hn::Zero(d);
        for (int c = 0; c < chunks(); ++c) {
            C explained = zero(), scored = zero();
            for (int i = 0; i < sources(); ++i) {
                const C part = plus(zero(), y_[i], a_[i][c]);
                explained = {hn::Add(explained.re, part.re), hn::Add(explained.im, part.im)};
                scored = plus(scored, weight_[i], part);
            }
            r[c] = {hn::Sub(x_[c].re, explained.re), hn::Sub(x_[c].im, explained.im)};
            const C push = plus(scaled(rate, scored), rate, r[c]);
            for (int i = 0; i < sources(); ++i)
                a_[i][c] = plus_conjugate(scaled(keep, a_[i][c]), y_[i], push);
            r_norm = hn::Add(r_norm, norm(r[c]));
            u_norm = hn::Add(u_norm, norm(u[c]));
        }
        for (int i = 0; i < sources(); ++i) {
            C sum = zero();
            for (int c = 0; c < chunks(); ++c)
                sum = plus_conjugate(sum, u[c], w_[i][c]);
            p[i] = total(sum);
        }
        u_norm = total(u_norm);
        const V reach = hn::Mul(gain, total(r_norm));
        const V share = hn::Div(gain, hn::MulAdd(reach, hn::Mul(gain, u_norm), all(1)));
        for (int c = 0; c < chunks(); ++c) {
            const C q = scaled(share, plus({r[c].re, hn::Neg(r[c].im)}, hn::Neg(reach), u[c]));
            for (int i = 0; i < sources(); ++i)
                w_[i][c] = plus(w_[i][c], p[i], q);
            u[c] = plus(u[c], u_norm, q);
        }
    }

    static HWY_INLINE float limited(V part)
    {
        return hn::GetLane(hn::Min(hn::Max(part, all(-kOutputLimit)), all(kOutputLimit)));
    }

    static bool holds_signal(Inputs in, int antennas, size_t time)
    {
        double power = 0;
        for (int antenna = 0; antenna < antennas; ++antenna)
            power += std::norm(Complex(in[antenna][time]));
        return power > 0 && std::isfinite(power);
    }

    HWY_INLINE explicit Learner(const RuleState& state)
        : sources_(state.num_sources), chunks_((state.num_antennas + kLanes - 1) / kLanes)
    {
        for (int c = 0; c < chunks(); ++c) {
            energy_[c] = hn::LoadU(d, state.energy + c * kLanes);
            for (int i = 0; i < sources(); ++i) {
                w_[i][c] = load(state.demixing.real[i], state.demixing.imag[i], c);
                if constexpr (kTracks)
                    a_[i][c] = load(state.mixing.real[i], state.mixing.imag[i], c);
            }
        }
    }

    HWY_INLINE void save(RuleState& state) const
    {
        for (int c = 0; c < chunks(); ++c) {
            hn::StoreU(energy_[c], d, state.energy + c * kLanes);
            for (int i = 0; i < sources(); ++i) {
                store(w_[i][c], state.demixing, i, c);
                if constexpr (kTracks)
                    store(a_[i][c], state.mixing, i, c);
            }
        }
    }

    HWY_INLINE void take(RuleState& state, bool learning, const float* snapshot, Inputs in,
                         Outputs out, size_t time)
    {
        for (int c = 0; c < chunks(); ++c)
            x_[c] = scaled(all(state.input_scale), load(snapshot, snapshot + kWidth, c));
        const V power = estimate();
        const float level = hn::GetLane(power);
        const bool bounded = level < kGreatestPower;
        if (HWY_LIKELY(bounded))
            for (int i = 0; i < sources(); ++i)
                out[i][time] = {limited(y_[i].re), limited(y_[i].im)};
        else
            for (int i = 0; i < sources(); ++i)
                out[i][time] = 0;
        if (!learning)
            return;
        if (HWY_UNLIKELY(!bounded || level < kLeastPower)) {
            state.misfits += holds_signal(in, state.num_antennas, time);
            return;
        }
        state.misfits = 0;
        ++state.learned;
        for (int c = 0; c < chunks(); ++c)
            energy_[c] = hn::Add(energy_[c], norm(x_[c]));
        learn(state.score, state.learning_rate, power);
    }

public:
    static HWY_NOINLINE size_t run(RuleState& state, bool learning, Inputs in, Outputs out,
                                   size_t count)
    {
        Learner learner(state);
        alignas(64) float snapshots[kBatch][2 * kWidth] = {};
        size_t time = 0;
        while (time < count && state.misfits < kMostMisfits) {
            const size_t length = std::min(kBatch, count - time);
            for (int antenna = 0; antenna < state.num_antennas; ++antenna)
                for (size_t k = 0; k < length; ++k) {
                    snapshots[k][antenna] = in[antenna][time + k].real();
                    snapshots[k][kWidth + antenna] = in[antenna][time + k].imag();
                }
            for (size_t k = 0; k < length && state.misfits < kMostMisfits; ++k, ++time)
                learner.take(state, learning, snapshots[k], in, out, time);
        }
        learner.save(state);
        return time;
    }
};

template <Rule Kind>
auto learner_for(const RuleState& state)
{
    if (state.num_antennas > 8)
        return Learner<Kind, 16, kMaxAntennas / 16, 0>::run;
    if (state.num_antennas <= 4 && state.num_sources == 2)
        return Learner<Kind, 4, 1, 2>::run;
    return Learner<Kind, 8, 1, 0>::run;
}

size_t run_rule(RuleState& state, bool learn, Inputs in, Outputs out, size_t count)
{
    const auto run = state.rule == Rule::amlss            ? learner_for<Rule::amlss>(state)
                     : state.rule == Rule::tracking_amlss ? learner_for<Rule::tracking_amlss>(state)
                     : state.rule == Rule::easi           ? learner_for<Rule::easi>(state)
                                                : learner_for<Rule::natural_gradient>(state);
    return run(state, learn, in, out, count);
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(run_rule);

size_t run_rule(RuleState& state, bool learn, Inputs in, Outputs out, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(run_rule)(state, learn, in, out, count);
}
} // namespace amlss
#endif
