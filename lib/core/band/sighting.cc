#include "core/band/sighting.h"

#include "core/numerics/chance.h"

namespace amlss::wideband
{

namespace
{
/// The share of the power that lies beyond each end of the band.
constexpr double kOutside = 0.005;

/// A bin counts for what it has beyond this many times the noise, so that noise adds up to less
/// than nothing.
constexpr double kNoiseMargin = 1.5;

/// A source is whole if some of its band is this many times as dense as either edge.
constexpr float kAboveEdges = 2;

/// With no edges to show it, a source must prove this SINR.
constexpr float kLeastSinrDb = 1;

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

bool stands_out(const Eigen::ArrayXf& density, float edge, double frames)
{
    const Eigen::ArrayXf excess = density - kAboveEdges * edge;
    const auto [first, end] = best_run(excess);
    return excess.segment(first, end - first).sum() >
           edge * (kCell + 2 * linear::kSurprise / frames);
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
    if (has_edges)
        is_cut = !stands_out(density, std::max(low_edge, high_edge), frames);
    else // the separator's noise looks no different
        is_cut = settled.band_sinr_db < kLeastSinrDb;
}

} // namespace amlss::wideband
