#include "core/sources/rings.h"

#include "core/matrix.h"
#include "core/numerics/chance.h"

namespace amlss::linear
{

namespace
{
/// Near zero, noise has an amplitude distribution narrower than it gives to a ring.
constexpr double kLeastRadius = 0.3;

/// A shift must change the distribution at least this much, for the bound to mean anything.
constexpr double kLeastDistance = 0.2;

/// The variance of the power of 16-QAM is 0.32, and that of larger ones more.
constexpr double kLeastQamSpread = 0.27;

template <typename Counts>
void merge_neighbours(Counts& counts, int bins)
{
    for (int bin = 0; bin < bins / 2; ++bin)
        counts[bin] = counts[2 * bin] + counts[2 * bin + 1];
}
} // namespace

Rings::Rings(kernels::Plane y, size_t length, bool real) : real_(real)
{
    using Run = Eigen::Array<float, kernels::Planes::kPadding, 1>;
    for (size_t first = 0; first < length; first += Run::SizeAtCompileTime) {
        const Eigen::Map<const Run> re(y.re + first), im(y.im + first);
        const Run bins = (re * re + im * im).sqrt() * (kBins / 2.f);
        for (size_t t = 0; t < std::min<size_t>(bins.size(), length - first); ++t)
            counts_[bins[t] < kBins ? int(bins[t]) : kBins] += bins[t] > 0;
    }
    count_ = Eigen::Map<Eigen::ArrayXf>(counts_.data(), kBins + 1).sum();
}

double Rings::gain(double span) const
{
    using Table = Eigen::Array<float, kBins + 1, 1>;
    static const auto gaussian_shares = [] {
        std::array<Table, 2> shares;
        for (const bool real : {false, true}) {
            const auto beyond = [real](int bin) {
                const double radius = 2.0 * bin / kBins;
                return bin > kBins ? 0
                       : real      ? std::erfc(radius * M_SQRT1_2)
                                   : std::exp(-radius * radius);
            };
            for (int bin = 0; bin <= kBins; ++bin)
                shares[real][bin] = beyond(bin) - beyond(bin + 1);
        }
        return shares;
    }();
    Table shares = Eigen::Map<const Table>(counts_.data()) / float(count_ + 1e-9);
    Table expected = gaussian_shares[real_];
    const auto terms = [&](int first, int size) {
        const auto p = shares.segment(first, size);
        return (p * ((p + 1e-12f) / expected.segment(first, size)).log()).sum();
    };
    double best = 0;
    for (int bins = kBins; bins >= 4; bins /= 2) {
        const double occupied = (shares.head(bins) > 0).count();
        best = std::max(best, terms(0, bins) + terms(kBins, 1) - occupied * span / (count_ + 1));
        merge_neighbours(shares, bins);
        merge_neighbours(expected, bins);
    }
    return best;
}

double Rings::least_error() const
{
    using Table = Eigen::Array<float, kBins + 1, 1>;
    const Table powers = Table::LinSpaced(1.f / kBins, 2 + 1.f / kBins).square();
    const Eigen::Map<const Table> counts(counts_.data());
    const double spread =
        count_ * (counts * powers.square()).sum() / std::pow((counts * powers).sum(), 2) - 1;
    return spread < kLeastQamSpread && !real_ ? spread / 2 : 0;
}

double Rings::error_by_edges() const
{
    Eigen::Array<float, kBins, 1> counts = Eigen::Map<const decltype(counts)>(counts_.data()),
                                  roots;
    // Shifted by d, a density blurred by noise of variance s keeps a Bhattacharyya overlap with
    // itself of at least exp(-d^2 / 8 s). The smallest shift that moves it gives the best bound.
    for (int bins = kBins; bins >= 16; bins /= 2) {
        const double width = 2.0 / bins, shift = 2 * width;
        const int first = std::ceil(kLeastRadius / width), size = bins - first - 2;
        roots.head(bins) = counts.head(bins).sqrt();
        const auto both = counts.segment(first + 2, size) + counts.segment(first, size);
        const double occupied = both.min(1.f).sum();
        const double distance =
            (roots.segment(first + 2, size) - roots.segment(first, size)).square().sum();
        // Of all samples: the tail of the noise, taken alone, is as steep as a ring's edge.
        const double moved = (distance - occupied / 2) / (2 * count_);
        if (moved > kLeastDistance && distance > chance_gain(occupied)) {
            const double variance = shift * shift / (-8 * std::log(1 - std::min(moved, 0.99)));
            const double binning = width * width / 12;
            return (real_ ? 1 : 2) * std::max(variance - binning, binning);
        }
        merge_neighbours(counts, bins);
    }
    return 1;
}

} // namespace amlss::linear
