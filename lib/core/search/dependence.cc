#include "core/search/dependence.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"

namespace amlss::linear
{

namespace
{
/// A share that `parameters` explain on `count` independent samples, if chance does not.
double beyond_chance(double share, double parameters, double count)
{
    return share * count > chance_gain(parameters) ? share - parameters / count : 0;
}
} // namespace

double mirrored_share(kernels::Plane a, kernels::Plane b, const Window& window)
{
    return std::norm(kernels::lagged_correlation(a, {b.im, b.re}, 0, 0, window.padded()) /
                     window.count());
}

Dependences::Dependences(const Window& window, const Scene& scene, Meter& meter,
                         Transforms& transforms)
    : window_(window), scene_(scene), meter_(meter), bands_(meter.bands(scene, transforms))
{
    const size_t quarter = window.padded() / 4 / kernels::Planes::kPadding * kernels::Planes::kPadding;
    quarters_.cut(meter.outputs(), scene.size(), window.padded(), std::max(quarter, kernels::Planes::kPadding));
}

/// The coherence in each band, less that which a flat gain gives to noise.
double Dependences::filtered_share(int i, int j) const
{
    double share = 0, chance = 0;
    const size_t width = power_of_two(window_.length()) / bands_.size();
    for (int k = 0; k < bands_.size(); ++k) {
        const auto powers = [&](int row) {
            const kernels::Plane bins = meter_.spectra()[row];
            return Eigen::Map<Eigen::ArrayXf>(bins.re + k * width, width).square() +
                   Eigen::Map<Eigen::ArrayXf>(bins.im + k * width, width).square();
        };
        const double scale = 1 / ((bands_.power(k, j) + kLoading) * bands_.size());
        share += scale * std::norm(bands_.moments(k)(i, j));
        chance += scale * (powers(i) * powers(j)).sum() / (width * bands_.count(k));
    }
    const Source &a = scene_.sources[i], &b = scene_.sources[j];
    const double bands = std::max(bands_.size() / std::max(a.span, b.span), 1.0);
    return std::max(beyond_chance(share, bands, bands / (chance + 1e-12)) - a.noise * b.noise, 0.0);
}

double Dependences::trailing_share(int i, int j) const
{
    Complex slope = 0;
    double spread = 0;
    for (int k = 0; k < quarters_.size(); ++k) {
        const double time = k - (quarters_.size() - 1) / 2.0;
        slope += time * quarters_.moments(k)(i, j);
        spread += time * time * quarters_.power(k, j);
    }
    return std::norm(slope) / (spread * window_.count() + 1e-30);
}

Dependence Dependences::of(int i, const std::vector<int>& better) const
{
    Dependence found;
    for (const int j : better) {
        const double count =
            window_.count() / std::min(scene_.sources[i].span, scene_.sources[j].span);
        found.echo += filtered_share(i, j);
        if (!window_.layout().real)
            found.echo += beyond_chance(
                mirrored_share(meter_.outputs()[i], meter_.outputs()[j], window_), 1, count);
        if (count > kFewestIndependent / 2)
            found.trail += beyond_chance(trailing_share(i, j), 1, 2 * count);
    }
    return found;
}

} // namespace amlss::linear
