// Each sample depends on the last, so vectors run across the antennas, and each scalar fills one.
#include "core/rules/rule_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/rules/rule_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
constexpr float kLargestStep = 0.5f;   // no sample more than halves the state in any direction
constexpr float kLeastPower = 1e-12f;  // below it, starting again is quicker than learning
constexpr float kGreatestPower = 1e8f; // likewise above it
constexpr float kScoreKnee = 0.1f;     // rounds the Laplacian score's jump at zero
constexpr size_t kBatch = 32;          // transposed early enough for the stores to have landed

/// `batch` has kBatch samples, of which `count` go out.
HWY_INLINE void put_limited(Sample* batch, Sample* out, size_t count)
{
    float* const parts = reinterpret_cast<float*>(batch);
    for (size_t at = 0; at < 2 * kBatch; at += kLanes)
        store(hn::Min(hn::Max(load(parts + at), all(-kOutputLimit)), all(kOutputLimit)),
              parts + at);
    std::copy_n(batch, count, out);
}

/// The rule for at most `Width` antennas and, unless it is 0, `Sources` sources. Its vectors may be
/// narrower than those of complex-inl.h, since summing across a wide one takes longer.
template <Rule Kind, int Width, int Sources>
class Learner
{
    static constexpr hn::CappedTag<float, Width> d{};
    static constexpr int kLanes = hn::MaxLanes(d), kChunks = Width / kLanes;
    static constexpr int kRows = Sources ? Sources : Width;
    static constexpr bool kTracks = Kind == Rule::tracking_amlss;
    using V = hn::Vec<decltype(d)>;
    struct C {
        V re, im;
    };

    static HWY_INLINE V all(float value) { return hn::Set(d, value); }
    static HWY_INLINE C scaled(V a, C b) { return {hn::Mul(a, b.re), hn::Mul(a, b.im)}; }
    static HWY_INLINE V norm(C a) { return hn::MulAdd(a.re, a.re, hn::Mul(a.im, a.im)); }
    static HWY_INLINE V total(V a) { return hn::SumOfLanes(d, a); }
    static HWY_INLINE C total(C a) { return {total(a.re), total(a.im)}; }
    static HWY_INLINE C plus(C a, C b) { return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)}; }
    static HWY_INLINE C times(C a, C b)
    {
        const C half = scaled(a.re, b);
        return {hn::NegMulAdd(a.im, b.im, half.re), hn::MulAdd(a.im, b.re, half.im)};
    }
    static HWY_INLINE C conjugate_times(C a, C b) { return times({a.re, hn::Neg(a.im)}, b); }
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
    static HWY_INLINE void clear(C* row)
    {
        for (int c = 0; c < kChunks; ++c)
            row[c] = {hn::Zero(d), hn::Zero(d)};
    }
    static HWY_INLINE V squared_norm(const C* row)
    {
        V sum = norm(row[0]);
        for (int c = 1; c < kChunks; ++c)
            sum = hn::Add(sum, norm(row[c]));
        return total(sum);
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

    const int sources_;
    C w_[kRows][kChunks], a_[kTracks ? kRows : 1][kChunks], x_[kChunks], y_[kRows];
    V energy_[kChunks], weight_[kRows]; // the score is weight_ * y_

    HWY_INLINE int sources() const { return Sources ? Sources : sources_; }

    /// Returns the outputs' power.
    HWY_INLINE V estimate()
    {
        V power = hn::Zero(d);
        for (int i = 0; i < sources(); ++i) {
            C sum = times(w_[i][0], x_[0]);
            for (int c = 1; c < kChunks; ++c)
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
        if constexpr (Kind == Rule::easi)
            return step_easi(rate, whitening_rate);
        C u[kChunks]; // y^H W
        clear(u);
        for (int i = 0; i < sources(); ++i)
            for (int c = 0; c < kChunks; ++c)
                u[c] = plus_conjugate(u[c], y_[i], w_[i][c]);
        if constexpr (Kind == Rule::natural_gradient)
            descend(hn::Add(all(1), rate), rate, u);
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
            for (int c = 0; c < kChunks; ++c)
                w_[i][c] = plus(scaled(grow, w_[i][c]), pull, u[c]);
        }
    }

    HWY_INLINE void step_easi(V rate, V whitening_rate)
    {
        C u[kChunks], shared[kChunks]; // y^H W, and (rate score(y) - whitening_rate y)^H W
        clear(u), clear(shared);
        for (int i = 0; i < sources(); ++i) {
            const C y = y_[i];
            const V share = hn::MulSub(rate, weight_[i], whitening_rate);
            for (int c = 0; c < kChunks; ++c) {
                const C part = conjugate_times(y, w_[i][c]);
                u[c] = plus(u[c], part);
                shared[c] = plus(shared[c], share, part);
            }
        }
        const V grow = hn::Add(all(1), whitening_rate);
        for (int i = 0; i < sources(); ++i) {
            const C y = y_[i];
            const V pull = hn::Mul(hn::Neg(rate), weight_[i]);
            for (int c = 0; c < kChunks; ++c)
                w_[i][c] = plus(scaled(grow, w_[i][c]), y, plus(shared[c], pull, u[c]));
        }
    }

    /// Steps A, and gives the residual r = x - A y from before the step.
    HWY_INLINE void step_mixing(V rate, V keep, C* r)
    {
        C push[kChunks]; // rate (A score(y) + r)
        clear(push);
        for (int c = 0; c < kChunks; ++c)
            r[c] = x_[c];
        for (int i = 0; i < sources(); ++i)
            for (int c = 0; c < kChunks; ++c) {
                const C part = times(y_[i], a_[i][c]);
                r[c] = {hn::Sub(r[c].re, part.re), hn::Sub(r[c].im, part.im)};
                push[c] = plus(push[c], weight_[i], part);
            }
        for (int c = 0; c < kChunks; ++c)
            push[c] = scaled(rate, plus(push[c], r[c]));
        for (int i = 0; i < sources(); ++i) {
            const C y = y_[i];
            for (int c = 0; c < kChunks; ++c)
                a_[i][c] = plus_conjugate(scaled(keep, a_[i][c]), y, push[c]);
        }
    }

    /// Steps A. It makes W the pseudo-inverse of A + gain r y^H, and `u` that W's y^H W, from which
    /// `descend` takes the rest of the step.
    HWY_INLINE void track(V rate, V keep, V gain, C* u)
    {
        C r[kChunks], q[kChunks];
        step_mixing(rate, keep, r);
        const V u_norm = squared_norm(u), reach = hn::Mul(gain, squared_norm(r));
        const V share = hn::Div(gain, hn::MulAdd(reach, hn::Mul(gain, u_norm), all(1)));
        for (int c = 0; c < kChunks; ++c)
            q[c] = scaled(share, plus({r[c].re, hn::Neg(r[c].im)}, hn::Neg(reach), u[c]));
        for (int i = 0; i < sources(); ++i) {
            C sum = conjugate_times(u[0], w_[i][0]);
            for (int c = 1; c < kChunks; ++c)
                sum = plus_conjugate(sum, u[c], w_[i][c]);
            const C p = total(sum); // of W u^H
            for (int c = 0; c < kChunks; ++c)
                w_[i][c] = plus(w_[i][c], p, q[c]);
        }
        for (int c = 0; c < kChunks; ++c)
            u[c] = plus(u[c], u_norm, q[c]);
    }

    HWY_INLINE explicit Learner(const RuleState& state) : sources_(state.num_sources)
    {
        for (int c = 0; c < kChunks; ++c) {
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
        for (int c = 0; c < kChunks; ++c) {
            hn::StoreU(energy_[c], d, state.energy + c * kLanes);
            for (int i = 0; i < sources(); ++i) {
                store(w_[i][c], state.demixing, i, c);
                if constexpr (kTracks)
                    store(a_[i][c], state.mixing, i, c);
            }
        }
    }

    /// Returns false if it should have learned, but the level did not allow it.
    HWY_INLINE bool take(RuleState& state, bool learning, const Sample* snapshot,
                         Sample (*estimates)[kBatch], size_t k)
    {
        for (int c = 0; c < kChunks; ++c) {
            C raw;
            hn::LoadInterleaved2(d, reinterpret_cast<const float*>(snapshot + c * kLanes), raw.re,
                                 raw.im);
            x_[c] = scaled(all(state.input_scale), raw);
        }
        const V power = estimate();
        const float level = hn::GetLane(power);
        const bool bounded = level < kGreatestPower;
        for (int i = 0; i < sources(); ++i)
            estimates[i][k] =
                HWY_LIKELY(bounded) ? Sample(hn::GetLane(y_[i].re), hn::GetLane(y_[i].im)) : 0;
        if (!learning)
            return true;
        if (HWY_UNLIKELY(!bounded || level < kLeastPower))
            return false;
        state.misfits = 0;
        ++state.learned;
        for (int c = 0; c < kChunks; ++c)
            energy_[c] = hn::Add(energy_[c], norm(x_[c]));
        learn(state.score, state.learning_rate, power);
        return true;
    }

public:
    static HWY_NOINLINE size_t run(RuleState& state, bool learning, Inputs in, Outputs out,
                                   size_t count)
    {
        Learner learner(state);
        alignas(64) Sample snapshots[kBatch][Width], estimates[kRows][kBatch];
        size_t time = 0;
        while (time < count && state.misfits < kMostMisfits) {
            const size_t length = std::min(kBatch, count - time);
            for (int antenna = 0; antenna < state.num_antennas; ++antenna)
                for (size_t k = 0; k < length; ++k)
                    hwy::CopyBytes<sizeof(Sample)>(
                        in[antenna] + time + k, reinterpret_cast<float*>(&snapshots[k][antenna]));
            size_t done = 0;
            for (; done < length && state.misfits < kMostMisfits; ++done)
                if (!learner.take(state, learning, snapshots[done], estimates, done))
                    state.misfits += holds_signal(in, state.num_antennas, time + done);
            for (int i = 0; i < learner.sources(); ++i)
                put_limited(estimates[i], out[i] + time, done);
            time += done;
        }
        learner.save(state);
        return time;
    }
};

template <Rule Kind>
auto learner_for(const RuleState& state)
{
    if (state.num_antennas > 16)
        return Learner<Kind, kMaxAntennas, 0>::run;
    if (state.num_antennas > 8)
        return Learner<Kind, 16, 0>::run;
    if (state.num_antennas <= 4 && state.num_sources == 2)
        return Learner<Kind, 4, 2>::run;
    return Learner<Kind, 8, 0>::run;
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

bool holds_signal(Inputs in, int num_antennas, size_t time)
{
    double power = 0;
    for (int antenna = 0; antenna < num_antennas; ++antenna)
        power += std::norm(Complex(in[antenna][time]));
    return power > 0 && std::isfinite(power);
}

size_t run_rule(RuleState& state, bool learn, Inputs in, Outputs out, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(run_rule)(state, learn, in, out, count);
}
} // namespace amlss
#endif
