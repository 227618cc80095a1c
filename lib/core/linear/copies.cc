#include "core/linear/copies.h"

#include "core/kernels/second_order.h"

namespace amlss::linear
{

namespace
{
using kernels::Plane;

/// An echo that comes later than this, beyond the taps, counts as a source of its own.
constexpr size_t kLongestEcho = 16;

/// More samples than this add little, and fewer than the second show nothing.
constexpr size_t kMostSamples = 1024, kFewestSamples = 96;

/// A copy shares at least this much of its power, and this many times what chance gives.
constexpr double kCopyShare = 0.1, kCopyEvidence = 12;

/// The trail of a moving source is that source times a ramp, which raises its kurtosis past this.
constexpr double kTrailKurtosis = 1.5;
constexpr size_t kTrailPieces = 4;

/// How two outputs resemble each other over samples [first, first + length).
class Comparison
{
public:
    Comparison(Plane a, Plane b, size_t first, size_t length)
        : a_(a), b_(b), first_(first), last_(first + length), length_(length)
    {
        const double energy_a = sum(a, a, 0).real() + 1e-9, energy_b = sum(b, b, 0).real() + 1e-9;
        scale_ = 1 / (energy_a * energy_b);
        chance_ = colour_of(std::abs(sum(a, a, 1) * sum(b, b, 1)) * scale_) / length;
        direct_ = std::norm(sum(a, b, 0)) * scale_;
    }

    /// The share of power in common at the best lag, or with the conjugate; 0 within chance.
    double echo(size_t longest_lag) const
    {
        double most = std::norm(sum(a_, {b_.im, b_.re}, 0));
        for (size_t lag = 1; lag <= longest_lag; ++lag)
            most = std::max({most, std::norm(sum(a_, b_, lag)), std::norm(sum(b_, a_, lag))});
        return beyond_chance(most * scale_, chance_);
    }

    /// The share in common when the gain between them may drift.
    double trail() const
    {
        const size_t piece = length_ / kTrailPieces;
        double total = 0;
        for (size_t start = first_; start + piece <= last_; start += piece)
            total += std::norm(kernels::lagged_correlation(a_, b_, 0, start, start + piece));
        return beyond_chance(total * scale_ * kTrailPieces, 2 * chance_);
    }

private:
    Complex sum(Plane a, Plane b, size_t lag) const
    {
        return kernels::lagged_correlation(a, b, lag, first_, last_);
    }

    /// Close sources in noise leak into each other, which shows at lag 0 and is no copy.
    double beyond_chance(double share, double chance) const
    {
        return share > kCopyEvidence * chance + 2 * direct_ ? share : 0;
    }

    const Plane a_, b_;
    const size_t first_, last_, length_;
    double scale_, chance_, direct_;
};
} // namespace

void drop_copies(const Window& window, Meter& meter, Sources& sources)
{
    std::stable_sort(sources.begin(), sources.end(), [](const Source& a, const Source& b) {
        return std::pair(a.gaussian, a.noise + a.leak) < std::pair(b.gaussian, b.noise + b.leak);
    });
    const size_t lags = kLongestEcho + window.layout().taps - 1;
    if (sources.size() < 2 || window.length() < kFewestSamples + lags)
        return;
    const size_t usable = window.length() - lags, length = std::min(usable, kMostSamples);
    const size_t first = (usable - length) / 2;

    Matrix weights(window.layout().rows(), sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
        weights.col(i) = sources[i].weights;
    const kernels::Planes& y = meter.scratch();
    window.project(weights, weights.cols(), meter.scratch());

    Sources distinct;
    std::vector<int> seen; // copies stay here: a copy of a copy is one too
    for (size_t i = 0; i < sources.size(); ++i) {
        double shared = 0;
        for (size_t k = 0; k < seen.size() && shared < kCopyShare; ++k) {
            shared += Comparison(y[i], y[seen[k]], first, length).echo(lags);
            if (kurtosis(sources[i].history) > kTrailKurtosis)
                shared += Comparison(y[i], y[seen[k]], 0, usable).trail();
        }
        seen.push_back(i);
        if (shared < kCopyShare)
            distinct.push_back(std::move(sources[i]));
    }
    sources = std::move(distinct);
}

} // namespace amlss::linear
