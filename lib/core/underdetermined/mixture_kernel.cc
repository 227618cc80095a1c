#include "core/underdetermined/mixture_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/mixture_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
namespace
{

/// `Coordinates` is their number in a sample, or 0 for any.
template <int Coordinates>
class MixturePass
{
public:
    HWY_INLINE MixturePass(const MixtureProblem& problem, int antennas, float* scratch)
        : problem_(problem), antennas_(antennas), odds_(scratch),
          log_priors_(odds_ + problem.components * kLanes),
          feature_sums_(log_priors_ + problem.components * kLanes)
    {
    }

    void run(const Span& span, const PerState* weights, PerState* occupancy, MixtureSums* sums,
             Outputs out)
    {
        Real count = all(0.f), kept = all(0.f), log_likelihood = all(0.f);
        if (sums)
            std::fill_n(feature_sums_, problem_.components * features() * kLanes, 0.f);
        for (int i = 0; i < problem_.sources; ++i)
            recovered_[i] = missed_[i] = all(0.f);
        for (int at = 0; at < span.count; at += kLanes) {
            if (at % kBlock == 0) {
                spread_priors(weights[at / kBlock]);
                occupancy[at / kBlock] = {};
            }
            const Mask usable = load_features(span, at);
            const Real best = score();
            const Real odds = exponentiate(best), level = all(problem_.outlier_level);
            const Real distance = outlier_distance(antennas_) + level - best;
            const Real weight = robust_weight(usable, distance, antennas_);
            count = count + hn::IfThenElseZero(usable, all(1.f));
            kept = kept + weight;
            log_likelihood =
                log_likelihood + hn::IfThenElseZero(usable, hn::Max(best, level) + logarithm(odds));
            if (sums)
                add_features(weight / odds);
            if (out)
                estimate(hn::IfThenElseZero(usable, all(1.f) / odds), weight, out, at);
            add_occupancy(weight / odds, occupancy[at / kBlock]);
        }
        if (!sums)
            return;
        sums->count = total(count);
        sums->weight = total(kept);
        sums->log_likelihood = total(log_likelihood);
        for (int entry = 0; entry < problem_.components * features(); ++entry)
            sums->features[entry] = total(load(feature_sums_ + entry * kLanes));
        for (int i = 0; i < problem_.sources; ++i) {
            sums->recovered[i] = total(recovered_[i]);
            sums->missed[i] = total(missed_[i]);
        }
    }

private:
    HWY_INLINE int parts() const { return problem_.real ? 1 : 2; }
    HWY_INLINE int coordinates() const { return Coordinates ? Coordinates : parts() * antennas_; }
    HWY_INLINE int features() const { return num_features(coordinates()); }

    HWY_INLINE void spread_priors(const PerState& weights)
    {
        PerState log_weights;
        for (int at = 0; at < problem_.sources * kMostStates; at += kLanes)
            store(logarithm(load(weights[0].data() + at) + all(1e-30f)),
                  log_weights[0].data() + at);
        log_priors_[0] = 0;
        for (int i = 0, filled = 1; i < problem_.sources; ++i, filled *= problem_.states)
            for (int state = problem_.states - 1; state >= 0; --state)
                for (int k = 0; k < filled; ++k)
                    log_priors_[state * filled + k] = log_priors_[k] + log_weights[i][state];
    }

    HWY_INLINE Mask load_features(const Span& span, int at)
    {
        Pair x[kMostAntennas];
        const Mask usable = load_antennas(span, at, problem_.gains, x);
        Real* next = features_;
        *next++ = all(1.f);
        for (int c = 0; c < coordinates(); ++c)
            *next++ = c < antennas_ ? x[c].re : x[c - antennas_].im;
        for (int i = 1; i <= coordinates(); ++i)
            for (int j = 1; j <= i; ++j)
                *next++ = features_[i] * features_[j];
        return usable;
    }

    HWY_INLINE Real score()
    {
        Real best = all(-3e38f);
        const float* factors = problem_.log_density.data();
        for (int k = 0; k < problem_.components; ++k, factors += features()) {
            Real sum = all(factors[0] + log_priors_[k]);
            for (int f = 1; f < features(); ++f)
                sum = hn::MulAdd(all(factors[f]), features_[f], sum);
            store(sum, odds_ + k * kLanes);
            best = hn::Max(best, sum);
        }
        return best;
    }

    HWY_INLINE Real exponentiate(Real best)
    {
        Real sum = all(0.f);
        for (int k = 0; k < problem_.components; ++k) {
            const Real odds = relative_odds(load(odds_ + k * kLanes) - best);
            store(odds, odds_ + k * kLanes);
            sum = sum + odds;
        }
        return sum;
    }

    HWY_INLINE void add_features(Real share)
    {
        float* next = feature_sums_;
        for (int k = 0; k < problem_.components; ++k) {
            const Real weight = load(odds_ + k * kLanes) * share;
            for (int f = 0; f < features(); ++f, next += kLanes)
                store(hn::MulAdd(weight, features_[f], load(next)), next);
        }
    }

    HWY_INLINE Real apply(const float* factors) const
    {
        Real sum = all(factors[0]);
        for (int c = 1; c <= coordinates(); ++c)
            sum = hn::MulAdd(all(factors[c]), features_[c], sum);
        return sum;
    }

    HWY_INLINE void estimate(Real share, Real weight, Outputs out, int at)
    {
        const int sources = problem_.sources, row = 1 + coordinates();
        for (int i = 0; i < sources; ++i) {
            Pair mean = zero_pair();
            Real energy = all(0.f);
            const float* factors = problem_.estimators.data() + i * parts() * row;
            for (int k = 0; k < problem_.components; ++k, factors += sources * parts() * row) {
                const Real odds = load(odds_ + k * kLanes);
                const Pair given = {apply(factors),
                                    problem_.real ? all(0.f) : apply(factors + row)};
                add_product(mean, given, odds);
                energy = hn::MulAdd(dot(given, given) + all(problem_.doubts[k * sources + i]), odds,
                                    energy);
            }
            mean = times(mean, share);
            store(mean, out[i] + at);
            recovered_[i] = hn::MulAdd(dot(mean, mean), weight, recovered_[i]);
            missed_[i] =
                hn::MulAdd(hn::Max(energy * share - dot(mean, mean), all(0.f)), weight, missed_[i]);
        }
    }

    /// Sums out one source after another, from the last, which uses up the odds.
    HWY_INLINE void add_occupancy(Real share, PerState& occupancy)
    {
        int size = problem_.components;
        for (int i = problem_.sources - 1; i >= 0; --i) {
            size /= problem_.states;
            for (int state = 0; state < problem_.states; ++state) {
                Real sum = all(0.f);
                for (int k = 0; k < size; ++k) {
                    const Real odds = load(odds_ + (state * size + k) * kLanes);
                    sum = sum + odds;
                    if (state)
                        store(load(odds_ + k * kLanes) + odds, odds_ + k * kLanes);
                }
                occupancy[i][state] += total(sum * share);
            }
        }
    }

    const MixtureProblem& problem_;
    const int antennas_;
    float *const odds_, *const log_priors_, *const feature_sums_;
    Real features_[num_features(Coordinates ? Coordinates : 2 * kMostMixtureAntennas)];
    Real recovered_[kMostSources], missed_[kMostSources];
};

} // namespace

void infer_mixture_lanes(const MixtureProblem& problem, const Span& span, const PerState* weights,
                         PerState* occupancy, MixtureSums* sums, Outputs out, float* scratch)
{
    const int coordinates = span.antennas * (problem.real ? 1 : 2);
    if (coordinates == 2)
        MixturePass<2>(problem, span.antennas, scratch).run(span, weights, occupancy, sums, out);
    else if (coordinates == 4)
        MixturePass<4>(problem, span.antennas, scratch).run(span, weights, occupancy, sums, out);
    else
        MixturePass<0>(problem, span.antennas, scratch).run(span, weights, occupancy, sums, out);
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(infer_mixture_lanes);

size_t mixture_scratch_size(int components, int coordinates)
{
    return size_t(components) * (2 + num_features(coordinates)) * kMaxLanes;
}

void infer_mixture(const MixtureProblem& problem, const Span& span, const PerState* weights,
                   PerState* occupancy, MixtureSums* sums, Outputs out, float* scratch)
{
    HWY_DYNAMIC_DISPATCH(infer_mixture_lanes)(problem, span, weights, occupancy, sums, out,
                                              scratch);
}
} // namespace amlss::underdetermined
#endif
