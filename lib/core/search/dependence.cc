#include "core/search/dependence.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"

namespace amlss::linear
{

namespace
{
/// What two envelopes have in common this far apart, and up to twice as far, is the ripple of a
/// symbol rate or of taking turns.
constexpr int kRippleLags = 16;

/// Where an output has this share of another's density, that may be the other leaking into it.
constexpr double kLeakShare = 0.05;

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

void measure_sharing(const Window& window, const kernels::Planes& outputs, Scene& scene)
{
    const Eigen::Index length = window.length() - 2 * kRippleLags;
    for (Source& source : scene.sources)
        source.shared = 0;
    if (length < 8 * kRippleLags)
        return;
    Eigen::ArrayXXf envelopes(window.length(), scene.size());
    for (int i = 0; i < scene.size(); ++i) {
        const Eigen::Map<const Eigen::ArrayXf> re(outputs[i].re, window.length()),
            im(outputs[i].im, window.length()), present(window.present(), window.length());
        envelopes.col(i) = re.square() + im.square() - present;
    }
    for (int j = 1; j < scene.size(); ++j)
        for (int i = 0; i < j; ++i) {
            Source &a = scene.sources[i], &b = scene.sources[j];
            const auto covariance = [&](int first, int second, int lag) {
                return (envelopes.col(first).head(length) *
                        envelopes.col(second).segment(lag, length))
                    .mean();
            };
            const double count = length / std::min(a.span, b.span);
            const double chance =
                std::sqrt(kSurprise * covariance(i, i, 0) * covariance(j, j, 0) / count) +
                kSurprise / count;
            const Complex correlation =
                kernels::lagged_correlation(outputs[i], outputs[j], 0, 0, window.padded()) /
                window.count();
            const double opposed = std::norm(correlation) - covariance(i, j, 0) - chance;
            double ripple = 0;
            for (int lag = kRippleLags; lag < 2 * kRippleLags && opposed > ripple; ++lag)
                ripple = std::max<double>(ripple, std::abs(covariance(i, j, lag)));
            const double share = std::sqrt(std::max(opposed - ripple, 0.0));
            a.shared = std::max(a.shared, share);
            b.shared = std::max(b.shared, share);
        }
}

bool is_crowded(const Scene& scene, const Cells& cells, const Meter& meter)
{
    for (int j = 1; j < scene.size(); ++j)
        for (int i = 0; i < j; ++i) {
            const Source &a = scene.sources[i], &b = scene.sources[j];
            double gain = 0;
            for (int k = 0; k < cells.size() && a.varies && b.varies; ++k) {
                const double first = cells.power(k, i) + kLoading,
                             second = cells.power(k, j) + kLoading;
                const double noises =
                    a.noise * b.noise / (first * meter.power(i) * second * meter.power(j));
                gain += one_signal_gain(std::norm(cells.moments(k)(i, j)) / (first * second),
                                        noises, cells.count(k) / std::min(a.span, b.span));
            }
            if (gain > chance_gain(std::log(cells.size()) + 1) * 2)
                return true;
        }
    return false;
}

Dependences::Dependences(const Window& window, const Scene& scene, Meter& meter,
                         Transforms& transforms)
    : window_(window), scene_(scene), meter_(meter), bands_(meter.bands(scene, transforms))
{
    const size_t quarter =
        window.padded() / 4 / kernels::Planes::kPadding * kernels::Planes::kPadding;
    quarters_.cut(meter.outputs(), scene.size(), window.padded(),
                  std::max(quarter, kernels::Planes::kPadding));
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
        const double scale =
            1 /
            ((bands_.power(k, j) + kLeakShare * std::max(bands_.power(k, i), 1.0)) * bands_.size());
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
