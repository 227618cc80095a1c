#include "core/linear/noise_bounds.h"

#include "core/linear/eigenvectors.h"
#include "core/linear/lagged_moments.h"

namespace amlss::linear
{

namespace
{
/// Enough taps to find the empty band beside a signal at two samples per symbol.
constexpr int kFloorOrder = 12;

/// Amplitudes from 0 to 2, in bins that resolve noise 36 dB down.
constexpr int kBins = 256;
constexpr double kBinWidth = 2.0 / kBins;

/// Near zero, noise has an amplitude distribution narrower than it gives to a ring.
constexpr double kLeastRadius = 0.3;

/// A shift must change the distribution at least this much, for the bound to mean anything.
constexpr double kLeastDistance = 0.2;

Eigen::Array<float, kBins, 1> count_radii(kernels::Plane y, size_t length)
{
    constexpr size_t kRun = kernels::Planes::kPadding;
    Eigen::Array<int, kBins + 1, 1> counts = decltype(counts)::Zero(); // the last for all beyond
    for (size_t first = 0; first < length; first += kRun) {
        const Eigen::Map<const Eigen::Array<float, kRun, 1>> re(y.re + first), im(y.im + first);
        const Eigen::Array<float, kRun, 1> bins = (re * re + im * im).sqrt() * float(1 / kBinWidth);
        for (size_t t = 0; t < std::min(kRun, length - first); ++t)
            ++counts[bins[t] < kBins ? int(bins[t]) : kBins];
    }
    return counts.head<kBins>().cast<float>();
}
} // namespace

double spectral_floor(const Window& window, kernels::Plane y)
{
    // The floor is where the lowest eigenvalues of the covariance of successive samples lie.
    using Toeplitz = Eigen::Matrix<Complex, kFloorOrder, kFloorOrder>;
    const size_t last = window.padded() - kernels::Planes::kPadding;
    if (last < 16 * kFloorOrder || window.count() < window.length())
        return 1;
    Toeplitz sums;
    lagged_moments(y, 0, last, sums);
    const double energy = sums(0, 0).real();
    sums.diagonal().array() += 1e-6 * energy;
    Toeplitz root = Toeplitz::Zero();
    whiten(sums, root);
    // The sum of 1 / eigenvalue over that of 1 / eigenvalue^2: a mean of the lowest.
    double squares = 0;
    for (int i = 0; i < kFloorOrder; ++i)
        for (int j = i; j < kFloorOrder; ++j)
            squares +=
                (i == j ? 1 : 2) * std::norm(root.col(i).head(i + 1).dot(root.col(j).head(i + 1)));
    if (!(squares > 0))
        return 1;
    const double floor = root.squaredNorm() / squares;
    return std::min(floor / energy, 1.0);
}

double ring_noise(const Window& window, kernels::Plane y)
{
    Eigen::Array<float, kBins, 1> counts = count_radii(y, window.length()), roots;
    // Shifted by d, a density blurred by noise of variance s keeps a Bhattacharyya overlap with
    // itself of at least exp(-d^2 / 8 s). The smallest shift that moves it gives the best bound.
    for (int bins = kBins; bins >= 16; bins /= 2) {
        const double width = 2.0 / bins, shift = 2 * width;
        const int first = std::ceil(kLeastRadius / width), size = bins - first - 2;
        roots.head(bins) = counts.head(bins).sqrt();
        const auto both = counts.segment(first + 2, size) + counts.segment(first, size);
        const double mass = both.sum(), occupied = both.min(1.f).sum();
        const double distance =
            (roots.segment(first + 2, size) - roots.segment(first, size)).square().sum();
        const double chance = 0.5 * occupied, moved = (distance - chance) / mass;
        if (moved > kLeastDistance && distance > 3 * chance + 20) {
            const double variance = shift * shift / (-8 * std::log(1 - std::min(moved, 0.99)));
            const double binning = width * width / 12;
            return (window.layout().real ? 1 : 2) * std::max(variance - binning, binning);
        }
        for (int bin = 0; bin < bins / 2; ++bin)
            counts[bin] = counts[2 * bin] + counts[2 * bin + 1];
    }
    return 1;
}

} // namespace amlss::linear
