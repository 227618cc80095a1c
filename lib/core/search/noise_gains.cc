#include "core/search/noise_gains.h"

#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"

namespace amlss::linear
{

namespace
{
/// With fewer independent samples, unequal noise could explain away a real source.
constexpr double kSamplesToFitNoise = 200;

/// The fit of unequal noise converges slowly, but need only come within kNoiseMismatch.
constexpr int kNoiseFitIterations = 30;

/// Gains under which all that these columns leave is noise; empty if there are none.
RealVector gains_that_leave_noise(const Subspace& subspace, const Matrix& columns)
{
    const RealVector& gains = subspace.gains;
    const int size = subspace.live() - columns.cols();
    if (size < 2)
        return {};
    // Beams that null the columns. Their outputs are white, which the noise must account for.
    const Matrix white = subspace.whitening(0, subspace.live());
    const RealVector amplitudes = (gains.array() > 0).select(gains.array().inverse(), 0);
    const Matrix beams =
        white * orthogonal_complement(
                    (white.adjoint() * amplitudes.asDiagonal() * columns).colwise().normalized());
    RealVector noise = amplitudes.cwiseAbs2();
    Matrix modelled;
    for (int iteration = 0;; ++iteration) {
        modelled = beams.adjoint() * noise.asDiagonal() * beams;
        if (iteration == kNoiseFitIterations)
            break;
        // The fixed point of the Gaussian likelihood.
        const Matrix solved = solve_positive(modelled, beams.adjoint());
        for (int input = 0; input < noise.size(); ++input)
            if (const double expected = (beams.row(input) * solved.col(input)).value().real();
                expected > 0)
                noise[input] *= std::sqrt(solved.col(input).squaredNorm() / expected);
    }
    Eigenvectors spread(size);
    spread.compute(modelled);
    const double allowed = kNoiseMismatch * std::pow(chance_spread(size, subspace.count), 2);
    if (!(spread.values()[0] < allowed * spread.values()[size - 1]))
        return {};
    const double most = noise.maxCoeff();
    return (gains.array() > 0).select((most / noise.array().max(most * 1e-12)).sqrt(), 0);
}

/// The inputs that `fitted` gains hold to be far noisier than the `guessed` ones did.
size_t count_noisy(const RealVector& fitted, const RealVector& guessed)
{
    const Eigen::ArrayXd quietness = (fitted.array() / (guessed.array() + 1e-200)).square();
    return (quietness > 0 && kLoudest * quietness < quietness.maxCoeff()).count();
}
} // namespace

RealVector gains_without_gaussians(const Subspace& subspace, const Scene& scene)
{
    std::vector<int> kept, gaussians;
    for (int i = 0; i < scene.size(); ++i) {
        const Source& source = scene.sources[i];
        (source.has_structure() || (source.held && !scene.may_be_noise(i)) || source.coloured ||
                 source.is_copy()
             ? kept
             : gaussians)
            .push_back(i);
    }
    std::sort(gaussians.begin(), gaussians.end(),
              [&](int a, int b) { return scene.sources[a].noise < scene.sources[b].noise; });
    for (size_t k = 0; k < gaussians.size() && subspace.count > kSamplesToFitNoise; ++k) {
        const Matrix columns = scene.columns(Eigen::seqN(0, scene.columns.rows()), kept);
        // A floor of two can fit almost anything, but a noisy input looks like just one source.
        if (const RealVector gains = gains_that_leave_noise(subspace, columns);
            gains.size() && count_noisy(gains, subspace.gains) <= gaussians.size() - k)
            return gains;
        kept.push_back(gaussians[k]);
    }
    return {};
}

RealVector likelier_gains(const Window& window, Scene scene, Meter& meter)
{
    const double count = window.count() / scene.noise_span / (window.layout().real ? 2 : 1);
    if (scene.floor_size() == 0 || scene.size() == 0 || count < kSamplesToFitNoise / 2)
        return {};
    Combiner combiner;
    combiner.aim(scene);
    meter.listen(window, scene, combiner);
    if (meter.floor_power() < 4 * kLoading * scene.columns.squaredNorm())
        return {};
    // The slope and curvature of a sample's log-likelihood in each input's share of extra noise.
    Matrix floor = -combiner.basis.lazyProduct(combiner.basis.adjoint());
    floor.diagonal().array() += (scene.gains.array() > 0).cast<Complex>();
    RealVector slope =
        (meter.floor_moments().diagonal() / meter.floor_power() - floor.diagonal()).real();
    RealMatrix curvature = floor.cwiseAbs2();
    for (int i = 0; i < scene.size(); ++i) {
        const Source& source = scene.sources[i];
        if (!source.has_shape || source.quiet)
            continue;
        kernels::ErrorSums sums;
        const Vector lean = floor * scene.gains.cwiseProduct(
                                        window.correlation_with(meter.scored(source, i, sums)));
        const Vector weights = combiner.weights.col(i) / std::sqrt(meter.power(i));
        const double merit = 2 * window.count() / sums.energy;
        slope += merit * weights.conjugate().cwiseProduct(lean).real();
        curvature += merit * meter.floor_power() *
                     (weights.conjugate().asDiagonal() * floor * weights.asDiagonal()).real();
    }
    curvature.diagonal().array() += 1 / count;
    const RealVector extra =
        solve_positive(curvature.cast<Complex>(), slope.cast<Complex>()).real();
    const RealVector factors = (1 + extra.array()).max(0.25).min(4);
    if (!(count * extra.dot(slope) > 2 * chance_gain(scene.live() / 2.0)) ||
        factors.maxCoeff() < kNoiseMismatch * factors.minCoeff())
        return {};
    return scene.gains.cwiseQuotient(factors.cwiseSqrt());
}

} // namespace amlss::linear
