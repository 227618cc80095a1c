#include "core/band/sighting.h"

namespace amlss::wideband
{

namespace
{
/// The share of the power that lies beyond each end of the band.
constexpr double kOutside = 0.005;

/// A bin counts for what it has beyond this many times the noise, so that noise adds up to less
/// than nothing.
constexpr double kNoiseMargin = 1.5;

/// A source is a piece of another if its density at an edge is this share of that in its band.
constexpr double kEdgeShare = 0.5;

/// The passband's margin on each side, as a share of its width, for what lies under the noise.
constexpr double kPassMargin = 0.1;

/// The run of bins with the greatest sum.
std::pair<int, int> best_run(const Eigen::ArrayXf& values)
{
    std::pair<int, int> best{0, values.size()};
    double sum = 0, most = 0;
    for (int bin = 0, first = 0; bin < values.size(); ++bin) {
        if (sum <= 0)
            sum = 0, first = bin;
        if ((sum += values[bin]) > most)
            most = sum, best = {first, bin + 1};
    }
    return best;
}

/// How many of the first bins add up to `sum`.
template <typename Values>
double bins_holding(const Values& values, double sum)
{
    for (int bin = 0; bin < values.size(); sum -= values[bin++])
        if (values[bin] > sum)
            return bin + sum / values[bin];
    return 0;
}
} // namespace

void Sighting::measure(bool has_edges)
{
    const int size = spectrum.size(), edge = std::max(kCell, size / 16);
    const Eigen::Map<const Eigen::ArrayXf> density(spectrum.data(), size);
    const float low_edge = density.head(edge).mean(), high_edge = density.tail(edge).mean();
    float noise = std::min(low_edge, high_edge);
    if (!has_edges)
        noise = std::min(noise, density.mean() / (2 + std::pow(10.f, settled.sinr_db / 10)));
    const Eigen::ArrayXf excess = density - float(kNoiseMargin) * noise;
    const auto [first, end] = best_run(excess);
    const auto run = excess.segment(first, end - first);
    const double outside = std::max(kOutside * run.sum(), 0.0);
    band = {first + bins_holding(run, outside), end - bins_holding(run.reverse(), outside)};
    const double margin = kCell + kPassMargin * (end - first);
    passband = {std::max(first - margin, 0.0), std::min<double>(end + margin, size)};
    const int low = band.low, count = std::max<int>(band.high - low, 1);
    const float usual = density.segment(std::min(low, size - count), count).mean();
    is_piece = !(has_edges ? std::max(low_edge, high_edge) < kEdgeShare * std::min(usual, 2 * density.mean())
                           : usual > 0);
}

} // namespace amlss::wideband
