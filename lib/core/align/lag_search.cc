#include "core/align/lag_search.h"

#include <algorithm>
#include <optional>

namespace amlss::alignment
{

namespace
{
constexpr int kMostAnchors = 4;       // each costs an FFT for every antenna still in doubt
constexpr float kChancePeak = 32;     // noise passes it at about 1 lag in 10^12; so do no few tones
constexpr float kChancePerAnchor = 3; // keeps that rate as more correlations are summed
constexpr float kRivalShare = 0.7f;   // peaks this near the best are as good, given noise and taper
constexpr float kClearShare =
    0.2f;                 // a lone peak that explains this much is no remnant of one that cancelled
constexpr int kSeeds = 3; // first antennas to try, in case one hears nothing

/// The share of one antenna that the anchors explain, at each lag in a range.
class Profile
{
public:
    Profile(int size, int first, int last)
        : power_(Eigen::VectorXf::Zero(size)), first_(std::max(first, 2 - size / 2)),
          last_(std::min(last, size / 2 - 2))
    {
    }

    void add(Spectra& spectra, int antenna, const Sample* anchor)
    {
        chance_ = std::max(chance_, spectra.add_correlation(antenna, anchor, power_.data()));
        threshold_ = chance_ * (kChancePeak + kChancePerAnchor * anchors_++);
        best_ = first_;
        float highest = 0;
        for (int lag = first_; lag <= last_; ++lag)
            if (at(lag) > highest)
                highest = at(best_ = lag);
        // Taper and noise aside, a loop's peaks are all alike, and the nearest will do.
        const float overall = power_.maxCoeff();
        const bool peaks = best_ > first_ && best_ < last_;
        beyond_ = overall > threshold_ && (!peaks || highest < kRivalShare * overall);
        strength_ = peaks && !beyond_ && highest > threshold_ ? highest : 0;
        rivals_ = strength() > 0 ? rivals() : std::vector<int>();
    }

    /// Whether further anchors would add nothing.
    bool clear() const { return strength() > kClearShare && rivals_.size() == 1; }

    /// 0 unless a peak in the range stands out from chance.
    float strength() const { return strength_; }

    /// Whether the peak lies outside the range. A lesser one inside is then its echo or sidelobe.
    bool beyond() const { return beyond_; }

    double lag() const
    {
        const std::vector<int>& peaks = rivals_;
        // An echo makes equal peaks either side of the true lag, and can cancel the one there.
        const double middle = (peaks.front() + peaks.back()) / 2.0;
        const int whole = std::lround(middle);
        if (peaks.size() == 2 && (at(whole) > threshold_ || std::abs(middle) <= 1))
            return middle;
        if (peaks.size() == 3 && std::abs(peaks[1] - middle) <= 1)
            return between_samples(peaks[1]);
        return between_samples(*std::min_element(
            peaks.begin(), peaks.end(), [](int a, int b) { return std::abs(a) < std::abs(b); }));
    }

private:
    float at(int lag) const { return power_[lag & (power_.size() - 1)]; }

    /// A narrow peak between two samples is as high in this as one on a sample.
    float around(int lag) const { return at(lag - 1) + at(lag) + at(lag + 1); }

    /// The highest lag of each stretch that comes near the best.
    std::vector<int> rivals() const
    {
        const float least = kRivalShare * around(best_);
        std::vector<int> peaks;
        bool inside = false;
        for (int lag = first_; lag <= last_; ++lag) {
            const bool high = around(lag) >= least;
            if (high && !inside)
                peaks.push_back(lag);
            if (high && at(lag) > at(peaks.back()))
                peaks.back() = lag;
            inside = high;
        }
        return peaks;
    }

    double between_samples(int lag) const
    {
        const double before = std::sqrt(at(lag - 1)), after = std::sqrt(at(lag + 1));
        const double bend = 2 * std::sqrt(at(lag)) - before - after;
        return lag + (bend > 0 ? std::clamp((after - before) / (2 * bend), -0.5, 0.5) : 0);
    }

    Eigen::VectorXf power_;
    std::vector<int> rivals_;
    int first_, last_, best_ = 0, anchors_ = 0;
    float chance_ = 0, threshold_ = 0, strength_ = 0;
    bool beyond_ = false;
};

Placement grow_from(int seed, Spectra& spectra, const std::vector<int>& shifts, int max_delay)
{
    const int count = spectra.num_antennas(), reach = (seed == 0 ? 1 : 2) * max_delay + 2;
    std::vector<std::optional<Profile>> waiting(count);
    for (int antenna = 0; antenna < count; ++antenna) {
        const int centre = shifts[seed] - shifts[antenna];
        if (antenna != seed && spectra.live(antenna))
            waiting[antenna].emplace(spectra.size(), centre - reach, centre + reach);
    }
    const auto in_doubt = [](const auto& profile) { return profile && !profile->clear(); };
    Placement placed{{}, std::vector<double>(count), std::vector<bool>(count)};
    for (int next = seed; next >= 0;) {
        waiting[next].reset();
        const int rank = placed.antennas.size();
        placed.antennas.push_back(next);
        if (rank < kMostAnchors && std::any_of(waiting.begin(), waiting.end(), in_doubt)) {
            const Sample* anchor = spectra.add_to_basis(rank, next, placed.lags[next]);
            for (int antenna = 0; antenna < count; ++antenna)
                if (in_doubt(waiting[antenna]))
                    waiting[antenna]->add(spectra, antenna, anchor);
        }
        next = -1;
        float strongest = 0;
        for (int antenna = 0; antenna < count; ++antenna)
            if (waiting[antenna] && waiting[antenna]->strength() > strongest)
                strongest = waiting[next = antenna]->strength();
        if (next >= 0)
            placed.lags[next] = waiting[next]->lag();
    }
    for (int antenna = 0; antenna < count; ++antenna)
        placed.beyond[antenna] = waiting[antenna] && waiting[antenna]->beyond();
    std::sort(placed.antennas.begin(), placed.antennas.end());
    return placed;
}
} // namespace

Placement search_lags(Spectra& spectra, const std::vector<int>& shifts, int max_delay,
                      unsigned turn)
{
    std::vector<int> live;
    for (int antenna = 0; antenna < spectra.num_antennas(); ++antenna)
        if (spectra.live(antenna))
            live.push_back(antenna);
    const int others = int(live.size()) - 1, seeds = std::min(kSeeds, others);
    Placement none{{}, {}, std::vector<bool>(spectra.num_antennas())};
    for (int attempt = 0; attempt < seeds; ++attempt) {
        const int seed = live[(turn + attempt * others / seeds) % live.size()];
        const Placement placed = grow_from(seed, spectra, shifts, max_delay);
        if (placed.antennas.size() > 1)
            return placed;
        for (const int antenna : live)
            if (placed.beyond[antenna])
                none.beyond[antenna] = none.beyond[seed] = true;
    }
    return none;
}

} // namespace amlss::alignment
