#include "core/sources/score.h"

#include <Eigen/Cholesky>

namespace amlss::linear
{

namespace
{
using kernels::kMaxDegree;
using Coefficients = Eigen::Matrix<double, kMaxDegree, 1>;
using Gram = Eigen::Matrix<double, kMaxDegree, kMaxDegree>;

/// Pulls a score towards the Gaussian's with the weight of about one sample, and at least enough
/// to cover the rounding of the sums.
constexpr double kRidgeSamples = 0.1, kLeastRidge = 1e-6;

/// By degree: Gaussian samples reach a merit of this over their number once in several thousand
/// tries. A degree is worth using well before it is that certain.
constexpr double kChanceMerit[kMaxDegree] = {30, 70, 125, 200, 280};
constexpr double kWorthUsing = 0.4;

/// Above this |mean y^2| / mean |y|^2, a signal may lie on a line; above the second it does.
constexpr double kMaybeOnLine = 0.6, kOnLine = 0.85;

/// Above this kurtosis, a signal is often near zero.
constexpr double kDwellingKurtosis = 1.7;

/// No output is credited with an SINR above about 60 dB.
constexpr double kMostMerit = 1e6;

/// The moments of the basis (u^k - centre[k]) y, k = 1 to kMaxDegree, which is orthogonal to y.
struct Basis {
    explicit Basis(const RadialSums& sums)
    {
        const double scale = 1 / sums.count();
        for (int k = 1; k <= kMaxDegree; ++k) {
            centre[k - 1] = sums.weighted[k] / sums.energy();
            mean[k - 1] = sums.plain[k] * scale - centre[k - 1];
            derivative[k - 1] = 0.5 * k * (sums.plain[k - 1] - sums.plain[k + 1]) * scale;
        }
        for (int j = 1; j <= kMaxDegree; ++j)
            for (int k = 1; k <= kMaxDegree; ++k)
                gram(j - 1, k - 1) =
                    (sums.weighted[j + k] - sums.weighted[j] * centre[k - 1]) * scale;
        dwells_at_zero = kurtosis(sums) > kDwellingKurtosis;
        off_line_power = 2 * std::max(sums.energy() - sums.on_line, 0.0) * scale;
    }

    Coefficients centre, mean;
    Coefficients derivative; ///< The mean of p d(u^k)/dp.
    Gram gram;
    double off_line_power;
    bool dwells_at_zero;
};

/// On a line, the term off the line is weighted to make the score as stiff across the line as
/// along it. The Newton step is then right even for an interferer on the same carrier.
Score fit(const Basis& basis, bool on_line, int max_degree, double count, double chance)
{
    const Coefficients slopes = basis.mean + (on_line ? 2 : 1) * basis.derivative;
    Gram gram = basis.gram;
    if (on_line)
        gram += basis.off_line_power * basis.derivative * basis.derivative.transpose();
    const double ridge = kRidgeSamples / count + kLeastRidge;
    const Eigen::LLT<Gram> cholesky(gram + ridge * Gram::Identity());
    Coefficients gains = cholesky.matrixL().solve(slopes);

    Score score;
    double merit = 0, best = -1, best_cost = 0;
    for (int degree = 1; degree <= max_degree; ++degree) {
        merit += gains[degree - 1] * gains[degree - 1];
        score.evidence = std::max(score.evidence, merit / (kChanceMerit[degree - 1] * chance));
        const double cost = kWorthUsing * (kChanceMerit[degree - 1] - kChanceMerit[0]) * chance;
        const double net = merit - cost * (1 + gains[0] * gains[0]);
        if (net > best) {
            best = net;
            best_cost = cost;
            score.degree = degree;
        }
    }
    gains.tail(kMaxDegree - score.degree).setZero();
    Coefficients radial = cholesky.matrixU().solve(gains);
    const double slope = radial.dot(slopes);
    if (!(slope > 1e-12))
        return {};
    radial /= slope;
    score.merit = 1 / std::max(radial.dot(gram * radial), 1 / kMostMerit);
    score.sure_merit = std::max(score.merit - best_cost / 2, score.merit / 2);
    // The Fisher information of a signal in noise is at most that of the noise. A circular score
    // sees only the radial half of it, except near zero, where keyed and spiky signals dwell.
    score.noise_bound = 1 / (1 + (on_line || basis.dwells_at_zero ? 1 : 2) * score.merit);
    score.shape.radial[0] = -radial.dot(basis.centre);
    std::copy(radial.begin(), radial.end(), score.shape.radial.begin() + 1);
    score.shape.off_line = on_line ? radial.dot(basis.derivative) : 0;
    return score;
}
} // namespace

void accumulate(RadialSums& history, const RadialSums& frame, double memory)
{
    const double kept = history.count() > memory ? memory / history.count() : 1;
    for (size_t k = 0; k < history.plain.size(); ++k)
        history.plain[k] = kept * history.plain[k] + frame.plain[k];
    for (size_t k = 0; k < history.weighted.size(); ++k)
        history.weighted[k] = kept * history.weighted[k] + frame.weighted[k];
    history.squared_power = kept * history.squared_power + frame.squared_power;
    history.on_line = kept * history.on_line + frame.on_line;
}

double kurtosis(const RadialSums& sums)
{
    return std::max(1.0, sums.squared_power * sums.count() / (sums.energy() * sums.energy()));
}

Score fit_score(const RadialSums& sums, int max_degree, double span, bool real)
{
    if (!(sums.energy() > 1e-12))
        return {};
    const Basis basis(sums);
    const double chance = span / sums.count(), on_line = sums.on_line / sums.energy();
    if (real)
        return fit(basis, true, max_degree, sums.count(), 2 * chance);
    const Score circular = fit(basis, false, max_degree, sums.count(), chance);
    if (on_line < kMaybeOnLine)
        return circular;
    const Score linear = fit(basis, true, max_degree, sums.count(), 2 * chance);
    // A Gaussian on a line stands out only from circular signals.
    const bool informative = linear.sure_merit > 0.1 * circular.sure_merit;
    return linear.sure_merit > circular.sure_merit || (on_line > kOnLine && informative) ? linear
                                                                                         : circular;
}

} // namespace amlss::linear
