#include "core/linear/copies.h"

#include "core/kernels/second_order.h"
#include "core/linear/eigenvectors.h"
#include "core/linear/lagged_moments.h"
#include "core/linear/mirror_images.h"

namespace amlss::linear
{

namespace
{
using kernels::Plane;

/// An echo that comes later than this, beyond the taps, counts as a source of its own.
constexpr size_t kLongestEcho = 16;

/// Fewer samples show nothing. More add little, unless a whole filter must be fitted.
constexpr size_t kFewestSamples = 64, kMostSamples = 1024, kMostFilteredSamples = 4096;

/// Samples that show a copy of a steady signal, if not with certainty.
constexpr size_t kGlimpse = 256;

/// A copy shares this many times the power that chance gives.
constexpr double kCopyEvidence = 12;

/// An output that shares this much with a copy is one too. Less may be a mixture's doing.
constexpr double kCopyOfCopy = 0.6;

/// A change to another copy would shift the output in time, so a known source's error counts less.
constexpr double kKnownAdvantage = 0.6;

/// The trail of a moving source is that source times a ramp, which raises its kurtosis past this.
constexpr double kTrailKurtosis = 1.5;
constexpr size_t kTrailPieces = 4;

/// A glimpse is unsure, so this part of a copy's share already calls for a full look.
constexpr double kGlimpsedPart = 1 / 3.0;

/// An output that shares this much with a better one hands its identity on to it.
constexpr double kSameTransmitter = 1 / 3.0;

/// With taps, two distinct outputs can each hold traces of the other, so coherence counts less.
constexpr double kCoherenceWeight = 0.5;

/// A vague output, if it is as spiky as this, is likely a receiver's distortion.
constexpr double kDistortionKurtosis = 2.2, kDistortionShare = 0.05;

/// For other outputs, the share that makes a copy grows with the merit, between two bounds.
constexpr double kSharePerMerit = 0.08, kLeastShare = 0.1, kMostShare = 0.3;

bool is_vague(const Source& source)
{
    return source.score.merit < 1;
}

/// The share of its power that makes an output a copy.
double copy_share(const Source& source)
{
    if (is_vague(source) && kurtosis(source.history) > kDistortionKurtosis)
        return kDistortionShare;
    return std::clamp(kSharePerMerit * source.score.merit, kLeastShare, kMostShare);
}

/// Correlations between outputs, over samples [first, first + length).
class Comparer
{
public:
    Comparer(const kernels::Planes& y, int count, size_t lags, size_t first, size_t length)
        : y_(y), first_(first), length_(length - length % kernels::Planes::kPadding),
          own_(lags + 1, count), inverses_(count)
    {
        own_.setZero();
    }

    /// The share of output a's power that is in b at another lag, or in b's conjugate. `explained`
    /// is the share that noise can make them have in common. It is 0 unless `evidence` times
    /// chance.
    double echo(int a, int b, double explained, double evidence)
    {
        // Narrowband signals that are correlated by chance at lag 0 are so at every lag.
        const Complex direct = sum(y_[a], y_[b], 0);
        const bool correlated = std::norm(direct) * scale(a, b) > kCopyEvidence / length_;
        const Complex gain = correlated ? direct / own(0, b) : 0;
        double most = std::norm(sum(y_[a], mirrored(y_[b]), 0));
        for (int lag = 1; lag < own_.rows(); ++lag) {
            const Complex expected = correlated ? own(lag, b) : 0;
            most = std::max({most, std::norm(sum(y_[a], y_[b], lag) - gain * expected),
                             std::norm(sum(y_[b], y_[a], lag) - std::conj(gain) * expected)});
        }
        const double at_lag_0 = std::min(std::norm(direct) * scale(a, b), 0.9);
        const double share = most * scale(a, b) / (1 - at_lag_0);
        return share > evidence * chance(a, b) + std::min(explained, at_lag_0) ? share : 0;
    }

    /// The share of output a's power that any filter of b over these lags explains, beyond chance.
    double coherence(int a, int b)
    {
        const int lags = own_.rows() - 1, size = 2 * lags + 1;
        Matrix& inverse = inverses_[b];
        if (inverse.size() == 0) {
            Matrix moments(size, size);
            lagged_moments(y_[b], first_ - lags, first_ - lags + length_, moments);
            moments.diagonal() *= 1 + 1e-4;
            inverse = solve_positive(moments, Matrix::Identity(size, size));
        }
        Vector cross(size);
        for (int k = 0; k < size; ++k)
            cross[k] = sum({y_[b].re - lags, y_[b].im - lags}, y_[a], k);
        const double share = cross.dot(inverse * cross).real() / own(0, a).real();
        return std::max(share - 2.0 * size * std::sqrt(chance(a, b) / length_), 0.0);
    }

    /// The share in common when the gain between them may drift.
    double trail(int a, int b, double explained)
    {
        const size_t piece = length_ / kTrailPieces;
        double total = 0;
        for (size_t start = first_; start + piece <= first_ + length_; start += piece)
            total += std::norm(kernels::lagged_correlation(y_[a], y_[b], 0, start, start + piece));
        const double share = total * scale(a, b) * kTrailPieces;
        return share > 2 * (kCopyEvidence * chance(a, b) + explained) ? share : 0;
    }

private:
    Complex sum(Plane a, Plane b, size_t lag) const
    {
        return kernels::lagged_correlation(a, b, lag, first_, first_ + length_);
    }

    Complex own(int lag, int output)
    {
        if (own_(lag, output) == 0.0)
            own_(lag, output) = sum(y_[output], y_[output], lag) + 1e-9;
        return own_(lag, output);
    }

    double scale(int a, int b) { return 1 / (own(0, a).real() * own(0, b).real()); }

    double chance(int a, int b)
    {
        return colour_of(std::sqrt(std::norm(own(1, a) * own(1, b))) * scale(a, b)) / length_;
    }

    const kernels::Planes& y_;
    const size_t first_, length_;
    Matrix own_; // lags x outputs, filled as needed
    std::vector<Matrix> inverses_;
};

void sort_best_first(Sources& sources)
{
    const auto rank = [](const Source& source) {
        return std::pair(source.gaussian, (source.noise + source.leak) *
                                              (source.identity < 0 ? 1 : kKnownAdvantage));
    };
    std::stable_sort(sources.begin(), sources.end(),
                     [&](const Source& a, const Source& b) { return rank(a) < rank(b); });
}
} // namespace

void drop_copies(const Window& window, Meter& meter, Sources& sources)
{
    sort_best_first(sources);
    const int count = sources.size();
    const bool filters = window.layout().taps > 1;
    const size_t lags = kLongestEcho + window.layout().taps - 1;
    if (count < 2 || window.length() < kFewestSamples + 2 * lags)
        return;
    const size_t usable = window.length() - 2 * lags;
    const size_t length = std::min(usable, filters ? kMostFilteredSamples : kMostSamples);
    const size_t first = lags + (usable - length) / 2;

    kernels::Planes& y = meter.scratch();
    window.project(weights_of(sources, window.layout().rows()), count, y);
    Comparer middle(y, count, lags, first, length), whole(y, count, 1, 0, usable);
    Comparer glimpse(y, count, lags, first, std::min(length, kGlimpse));
    std::vector<bool> is_copy(count);

    const auto share_in = [&](int i, int better) {
        const Source& source = sources[i];
        const double explained = 2 * source.noise_odds() * sources[better].noise_odds();
        // Between steady, sharp outputs, a glimpse rules most copies out.
        const bool steady = source.is_thin_ring() && sources[better].is_thin_ring();
        const bool may_echo =
            !steady || glimpse.echo(i, better, 0, 0) > kGlimpsedPart * copy_share(source);
        double share = may_echo ? middle.echo(i, better, explained, kCopyEvidence) : 0;
        if (kurtosis(source.history) > kTrailKurtosis)
            share = std::max(share, whole.trail(i, better, explained));
        if (filters && !is_copy[better])
            share = std::max(share, kCoherenceWeight * middle.coherence(i, better));
        return share;
    };
    for (int i = 1; i < count; ++i) {
        double shared = 0;
        for (int better = 0; better < i && !is_copy[i]; ++better) {
            const double share = share_in(i, better);
            if (!is_copy[better] || share > kCopyOfCopy || is_vague(sources[i]))
                shared += share;
            is_copy[i] = shared > copy_share(sources[i]);
            if (!is_copy[better] && share > kSameTransmitter && sources[better].identity < 0)
                std::swap(sources[better].identity, sources[i].identity);
        }
    }
    Sources distinct;
    for (int i = 0; i < count; ++i)
        if (!is_copy[i])
            distinct.push_back(std::move(sources[i]));
    sources = std::move(distinct);
}

} // namespace amlss::linear
