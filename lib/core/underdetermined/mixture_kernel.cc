#include "core/underdetermined/mixture_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/mixture_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
namespace
{

/// Vectors that are taken together, so that each component's factors and sums are loaded once.
constexpr int kTile = kRun / kMaxLanes;

/// `Antennas` is their number, or 0 for any.
template <int Antennas, bool IsReal>
class MixturePosterior
{
public:
    HWY_INLINE MixturePosterior(const MixtureProblem& problem, const Span& span, float* scratch)
        : problem_(problem), span_(span), components_(problem.components), odds_(scratch),
          log_priors_(odds_ + components_ * kTile * kLanes),
          feature_sums_(log_priors_ + components_ * kLanes)
    {
    }

    void run(const MixturePass& pass)
    {
        if (pass.sums)
            clear_sums();
        for (int run = pass.first_run * kRun; run < span_.count; run += pass.run_stride * kRun) {
            for (at_ = run; at_ < std::min(run + kRun, span_.count); at_ += kTile * kLanes) {
                vectors_ = std::min(kTile, (span_.count - at_ + kLanes - 1) / kLanes);
                load_tile(pass.weights);
                score();
                exponentiate();
                if (pass.sums)
                    add_sums();
                if (pass.out)
                    estimate(pass.out);
                for (int t = 0; pass.occupancy && t < vectors_; ++t)
                    add_occupancy(t, pass.occupancy[start(t) / kBlock]);
            }
        }
        if (pass.sums)
            reduce(*pass.sums);
    }

private:
    static constexpr int kRoom = Antennas ? Antennas : kMostMixtureAntennas;

    HWY_INLINE int antennas() const { return Antennas ? Antennas : span_.antennas; }
    HWY_INLINE int features() const { return num_features(antennas(), IsReal); }
    HWY_INLINE int start(int vector) const { return at_ + vector * kLanes; }

    /// Vectors past the span's end repeat the last one, and have no usable lane.
    HWY_INLINE void load_tile(const PerState* weights)
    {
        for (int t = 0; t < kTile; ++t) {
            const int at = start(std::min(t, vectors_ - 1));
            if (t * kLanes % kBlock == 0)
                spread_priors(weights[at / kBlock], log_priors(t));
            usable_[t] = hn::And(load_antennas(span_, at, problem_.gains, x_[t]),
                                 hn::FirstN(kTag, t < vectors_ ? kLanes : 0));
            int feature = 0;
            const auto append = [&](const Pair& value) HWY_ATTR {
                features_[feature++][t] = value.re;
                if (!IsReal)
                    features_[feature++][t] = value.im;
            };
            features_[feature++][t] = all(1.f);
            for (int a = 0; a < antennas(); ++a) {
                append(x_[t][a]);
                for (int b = 0; b < a; ++b)
                    append(times(x_[t][a], conjugate(x_[t][b])));
                features_[feature++][t] = power(x_[t][a]);
            }
        }
    }

    HWY_INLINE float* log_priors(int vector) const
    {
        return log_priors_ + vector * kLanes / kBlock * components_;
    }

    HWY_INLINE void spread_priors(const PerState& weights, float* log_priors) const
    {
        PerState logs;
        for (int at = 0; at < problem_.sources * kMostStates; at += kLanes)
            store(logarithm(load(weights[0].data() + at) + all(kLeastFloat)), logs[0].data() + at);
        log_priors[0] = 0;
        for (int i = 0, filled = 1; i < problem_.sources; ++i, filled *= problem_.states) {
            for (int state = problem_.states - 1; state >= 0; --state) {
                float* const extended = log_priors + state * filled;
                int k = 0;
                for (; k + kLanes <= filled; k += kLanes)
                    store(load(log_priors + k) + all(logs[i][state]), extended + k);
                for (; k < filled; ++k)
                    extended[k] = log_priors[k] + logs[i][state];
            }
        }
    }

    HWY_INLINE void score()
    {
        Real best[kTile], sum[kTile];
        std::fill_n(best, kTile, all(kImpossible));
        const float* factors = problem_.log_density.data();
        float* next = odds_;
        for (int k = 0; k < components_; ++k, factors += features()) {
            for (int t = 0; t < kTile; ++t)
                sum[t] = all(log_priors(t)[k]) + all(factors[0]);
            for (int f = 1; f < features(); ++f)
                for (int t = 0; t < kTile; ++t)
                    sum[t] = hn::MulAdd(all(factors[f]), features_[f][t], sum[t]);
            for (int t = 0; t < kTile; ++t, next += kLanes) {
                store(sum[t], next);
                best[t] = hn::Max(best[t], sum[t]);
            }
        }
        std::copy_n(best, kTile, best_);
    }

    HWY_INLINE void exponentiate()
    {
        Real best[kTile], sum[kTile];
        std::copy_n(best_, kTile, best);
        std::fill_n(sum, kTile, all(0.f));
        for (float *next = odds_, *end = log_priors_; next < end;) {
            for (int t = 0; t < kTile; ++t, next += kLanes) {
                const Real odds = relative_odds(load(next) - best[t]);
                store(odds, next);
                sum[t] = sum[t] + odds;
            }
        }
        for (int t = 0; t < kTile; ++t) {
            const Real shortfall = all(problem_.outlier_level) - best[t];
            weight_[t] =
                robust_weight(usable_[t], outlier_distance(antennas()) + shortfall, antennas());
            total_odds_[t] = sum[t];
        }
    }

    HWY_INLINE void clear_sums()
    {
        count_ = kept_ = log_likelihood_ = all(0.f);
        std::fill_n(recovered_, problem_.sources, all(0.f));
        std::fill_n(feature_sums_, components_ * features() * kLanes, 0.f);
    }

    HWY_INLINE void add_sums()
    {
        Real share[kTile], weight[kTile];
        for (int t = 0; t < kTile; ++t) {
            const Real peak = hn::Max(best_[t], all(problem_.outlier_level));
            count_ = count_ + one_if(usable_[t]);
            kept_ = kept_ + weight_[t];
            log_likelihood_ =
                log_likelihood_ + hn::IfThenElseZero(usable_[t], peak + logarithm(total_odds_[t]));
            share[t] = weight_[t] / total_odds_[t];
        }
        float* next = feature_sums_;
        for (const float *odds = odds_, *end = log_priors_; odds < end;) {
            for (int t = 0; t < kTile; ++t, odds += kLanes)
                weight[t] = load(odds) * share[t];
            for (int f = 0; f < features(); ++f, next += kLanes) {
                Real sum = load(next);
                for (int t = 0; t < kTile; ++t)
                    sum = hn::MulAdd(weight[t], features_[f][t], sum);
                store(sum, next);
            }
        }
    }

    HWY_INLINE void reduce(MixtureSums& sums) const
    {
        sums.count = total(count_);
        sums.weight = total(kept_);
        sums.log_likelihood = total(log_likelihood_);
        for (int entry = 0; entry < components_ * features(); ++entry)
            sums.features[entry] = total(load(feature_sums_ + entry * kLanes));
        for (int i = 0; i < problem_.sources; ++i)
            sums.recovered[i] = total(recovered_[i]);
    }

    /// The sum of one factor of each component, weighted by their odds.
    HWY_INLINE void blend(const Sample* factors, Pair* blended) const
    {
        for (int t = 0; t < kTile; ++t)
            blended[t] = zero_pair();
        const float* odds = odds_;
        for (int k = 0; k < components_; ++k) {
            const Pair factor = all(factors[k]);
            for (int t = 0; t < kTile; ++t, odds += kLanes) {
                if (IsReal)
                    blended[t].re = hn::MulAdd(factor.re, load(odds), blended[t].re);
                else
                    add_product(blended[t], factor, load(odds));
            }
        }
    }

    HWY_INLINE void estimate(Outputs out)
    {
        const Sample* factors = problem_.estimators.data();
        for (int i = 0; i < problem_.sources; ++i) {
            Pair sum[kTile], factor[kTile];
            for (int a = -1; a < antennas(); ++a, factors += components_) {
                blend(factors, factor);
                for (int t = 0; t < kTile; ++t)
                    sum[t] = a < 0 ? factor[t] : plus(sum[t], times(factor[t], x_[t][a]));
            }
            for (int t = 0; t < vectors_; ++t) {
                const Pair mean = times(sum[t], one_if(usable_[t]) / total_odds_[t]);
                store(mean, out[i] + start(t));
                recovered_[i] = hn::MulAdd(power(mean), weight_[t], recovered_[i]);
            }
        }
    }

    /// Sums out one source after another, from the last, which uses up the odds.
    HWY_INLINE void add_occupancy(int vector, PerState& occupancy)
    {
        if (start(vector) % kBlock == 0)
            occupancy = {};
        constexpr int kStride = kTile * kLanes;
        const Real share = weight_[vector] / total_odds_[vector];
        float* const first = odds_ + vector * kLanes;
        for (int i = problem_.sources - 1, size = components_; i >= 0; --i) {
            size /= problem_.states;
            Real sums[kMostStates];
            std::fill_n(sums, kMostStates, all(0.f));
            for (int k = 0; k < size; ++k) {
                Real merged = all(0.f);
                for (int state = 0; state < kMostStates && state < problem_.states; ++state) {
                    const Real odds = load(first + (state * size + k) * kStride);
                    sums[state] = sums[state] + odds;
                    merged = merged + odds;
                }
                store(merged, first + k * kStride);
            }
            for (int state = 0; state < kMostStates; ++state)
                occupancy[i][state] += total(sums[state] * share);
        }
    }

    const MixtureProblem& problem_;
    const Span& span_;
    const int components_;
    float* const odds_;         ///< Components x the tile's vectors.
    float* const log_priors_;   ///< The tile's blocks x components.
    float* const feature_sums_; ///< Components x features.

    int at_, vectors_; ///< Where the tile starts, and how much of it lies in the span.
    Mask usable_[kTile];
    Pair x_[kTile][kRoom];
    Real features_[num_features(kRoom, IsReal)][kTile];
    Real best_[kTile], total_odds_[kTile], weight_[kTile];

    Real count_, kept_, log_likelihood_, recovered_[kMostSources];
};

template <bool IsReal>
void infer(const MixtureProblem& problem, const Span& span, const MixturePass& pass, float* scratch)
{
    if (span.antennas == 2)
        MixturePosterior<2, IsReal>(problem, span, scratch).run(pass);
    else
        MixturePosterior<0, IsReal>(problem, span, scratch).run(pass);
}

} // namespace

void infer_mixture_lanes(const MixtureProblem& problem, const Span& span, const MixturePass& pass,
                         float* scratch)
{
    (problem.real ? infer<true> : infer<false>)(problem, span, pass, scratch);
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(infer_mixture_lanes);

size_t mixture_scratch_size(const MixtureProblem& problem)
{
    return problem.components * (kRun + kMaxLanes) + problem.log_density.size() * kMaxLanes;
}

void infer_mixture(const MixtureProblem& problem, const Span& span, const MixturePass& pass,
                   float* scratch)
{
    HWY_DYNAMIC_DISPATCH(infer_mixture_lanes)(problem, span, pass, scratch);
}
} // namespace amlss::underdetermined
#endif
