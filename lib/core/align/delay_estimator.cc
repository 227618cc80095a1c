#include "core/align/delay_estimator.h"

#include "core/align/asymmetry.h"
#include "core/align/lag_fit.h"
#include "core/align/lag_search.h"
#include "core/align/repeats.h"

#include <algorithm>

namespace amlss::alignment
{

namespace
{
constexpr int kShortestWindow = 4096; // finds a signal 8 dB below the noise
constexpr int kWindowsPerDelay = 8;   // two antennas at opposite limits still overlap by most
constexpr int kFewestSamples = 128;   // no peak in fewer stands out from chance
constexpr int kOddBands = 2;          // those where three sources meet
constexpr double kLossWeight = 3;     // an echo's ripple then sums to a loss
constexpr double kSmallMove = 0.25;   // samples; too little to turn one source onto another
constexpr double kCellReach = 0.1;    // samples; a fit is exact enough this far from its centre
constexpr double kSnapCost = 4;       // nats: about three deviations of one delay
constexpr double kSnapReach = 1;      // samples; a lag further off is another peak
constexpr double kSameSample = 0.5;   // samples; a rough lag this near says nothing new
constexpr double kSupport = 4; // nats from most parts; sources at two frequencies stay below it
constexpr double kPairsShare = 0.02; // of the whole gain: a third of what a true delay gives them
constexpr double kWorthwhile = 0.15; // nats per sample: mending less would gain under 0.7 dB
constexpr double kLargeMove = 1.5;   // samples; beyond it, the windows are cut anew to match

// Gains in log likelihood, in nats, for so many antennas.
/// An estimate from other samples does this much better by chance less than once in a million.
double convincing_gain(int antennas)
{
    return 24 + 2.5 * antennas;
}
/// The best lags beat the true ones by less than this all but once in a thousand.
double chance_gain(int antennas)
{
    return 4 + antennas;
}

/// A true delay helps in every band. Where two sources meet, or an echo ripples, some gain from a
/// false one, so the best bands are left out and a loss counts more than a gain.
double broad_gain(RealVector gains)
{
    std::sort(gains.begin(), gains.end());
    return gains.cwiseMin(kLossWeight * gains).head(gains.size() - kOddBands).sum();
}

int window_for(int max_delay)
{
    int window = kShortestWindow;
    while (window < kWindowsPerDelay * max_delay)
        window *= 2;
    return window;
}

/// Gives each lag its present value or a whole one, if that fits as well. A whole delay is exact.
RealVector snapped(const LagFit& fit, RealVector lags, const RealVector& present, Parts parts)
{
    double cost = fit.cost(lags, parts);
    for (int k = 1; k < lags.size(); ++k)
        for (const double simpler : {present[k], std::round(lags[k] - lags[0]) + lags[0]}) {
            RealVector tried = lags;
            tried[k] = simpler;
            if (std::abs(simpler - lags[k]) > kSnapReach)
                continue;
            if (const double tried_cost = fit.cost(tried, parts); tried_cost < cost + kSnapCost) {
                lags = tried, cost = tried_cost;
                break;
            }
        }
    return lags;
}

double distance(const RealVector& lags, const RealVector& others)
{
    return (lags - others).cwiseAbs().maxCoeff();
}

/// The best lags, and the fit that found them.
struct Proposal {
    LagFit fit;
    RealVector lags;
    bool bands_agree; ///< With the whole band, whose more precise lags these then are.
};

/// `start` is fitted to rough lags.
Proposal propose(Spectra& spectra, const std::vector<int>& antennas, LagFit start,
                 const RealVector& present)
{
    RealVector unbiased = start.minimise(start.centre(), Parts::bands);
    const bool near_start = distance(unbiased, start.centre()) < kCellReach;
    LagFit fit = near_start ? std::move(start) : LagFit(spectra, antennas, unbiased);
    if (!near_start)
        unbiased = fit.minimise(unbiased, Parts::bands);
    const RealVector precise = fit.minimise(unbiased, Parts::whole);
    const RealVector dissent = fit.costs(precise, Parts::bands) - fit.costs(unbiased, Parts::bands);
    const bool agree = (fit.whole_band_has_room() ? broad_gain(dissent) : dissent.sum()) <
                       chance_gain(antennas.size());
    RealVector lags =
        snapped(fit, agree ? precise : unbiased, present, agree ? Parts::whole : Parts::bands);
    return {std::move(fit), std::move(lags), agree};
}

/// `staying` is fitted to the `present` lags, perhaps in another window.
bool convinces(const Proposal& proposal, LagFit staying, const RealVector& present)
{
    const LagFit& fit = proposal.fit;
    if (!proposal.lags.allFinite())
        return false;
    staying.adopt_scale(fit);
    const auto gains = [&](Parts parts) -> RealVector {
        return staying.costs(staying.centre(), parts) - fit.costs(proposal.lags, parts);
    };
    const double in_bands = broad_gain(gains(Parts::bands)), in_whole = gains(Parts::whole).sum();
    const double enough = convincing_gain(present.size());
    const bool room = fit.whole_band_has_room();
    if (in_bands > enough && (in_whole > 0 || !room))
        return true;
    if (!proposal.bands_agree || !(in_whole > enough))
        return false;
    // The whole band would also gain by merging sources at different frequencies. A true delay
    // turns the phase steadily: within each band, and more plainly from each band to the next.
    // So the parts must bear out a share of the gain, or else a small move must free much power.
    if (room && distance(proposal.lags, present) < kSmallMove &&
        in_whole > kWorthwhile * fit.samples())
        return true;
    return in_bands > kSupport ||
           broad_gain(gains(Parts::pairs)) > std::max(kSupport, kPairsShare * in_whole);
}
} // namespace

DelayEstimator::DelayEstimator(int num_antennas, int max_delay)
    : max_delay_(max_delay), spectra_(num_antennas, window_for(max_delay))
{
    reset();
}

void DelayEstimator::reset()
{
    updates_ = 0;
    delays_.assign(spectra_.num_antennas(), 0);
    locked_.assign(spectra_.num_antennas(), false);
}

bool DelayEstimator::analyse(Inputs in, int count, const std::vector<int>& shifts)
{
    const auto [earliest, latest] = std::minmax_element(shifts.begin(), shifts.end());
    const int length = std::min(window(), count - (*latest - *earliest));
    if (length < kFewestSamples)
        return false;
    std::vector<const Sample*> windows;
    for (size_t antenna = 0; antenna < shifts.size(); ++antenna)
        windows.push_back(in[antenna] + count - length - (*latest - shifts[antenna]));
    spectra_.analyse(windows.data(), length);
    return true;
}

Finding DelayEstimator::update(Inputs in, int count)
{
    std::vector<int> shifts;
    for (const double delay : delays_)
        shifts.push_back(std::lround(delay));
    if (!analyse(in, count, shifts))
        return Finding::nothing_shared;
    const Placement placed = search_lags(spectra_, shifts, max_delay_, updates_++);
    const std::vector<int>& antennas = placed.antennas;
    if (antennas.empty()) {
        for (size_t antenna = 0; antenna < locked_.size(); ++antenna)
            locked_[antenna] = locked_[antenna] && !placed.beyond[antenna];
        return Finding::nothing_shared;
    }

    RealVector present(antennas.size()), rough(antennas.size());
    for (size_t k = 0; k < antennas.size(); ++k) {
        present[k] = delays_[antennas[k]] - shifts[antennas[k]];
        rough[k] = present[0] + placed.lags[antennas[k]] - placed.lags[antennas[0]];
    }
    LagFit staying(spectra_, antennas, present);
    // A leap goes to another peak of the correlation, which a signal that repeats also makes.
    RealVector leaps = rough - present;
    leaps = (leaps.array().abs() > std::max(staying.coherence_time(), kLargeMove)).select(leaps, 0);
    const bool repeats = !leaps.isZero(0) && !shows_delay(spectra_, antennas, present, leaps);
    if (repeats)
        rough -= leaps;
    if (distance(rough, present) > kLargeMove) {
        for (size_t k = 0; k < antennas.size(); ++k) {
            int& shift = shifts[antennas[k]];
            const int step =
                std::clamp<int>(shift + std::lround(rough[k]), -max_delay_, max_delay_) - shift;
            shift += step, present[k] -= step, rough[k] -= step;
        }
        if (!analyse(in, count, shifts))
            return Finding::nothing_shared;
    }
    const Proposal proposal = propose(
        spectra_, antennas,
        distance(rough, present) < kSameSample ? staying : LagFit(spectra_, antennas, rough),
        present);
    const bool moving = convinces(proposal, std::move(staying), present);
    const std::vector<bool> is_open =
        leaves_repeats(spectra_, antennas, moving ? proposal.lags : present);
    locked_.assign(locked_.size(), false);
    for (size_t k = 0; k < antennas.size(); ++k) {
        const double delay = shifts[antennas[k]] + proposal.lags[k];
        const bool in_range = std::abs(delay) < max_delay_ + kSmallMove;
        // Where repeats leave the delay open, their few lines can feign a small one.
        const bool is_feigned = is_open[k] && std::abs(delay - delays_[antennas[k]]) < kSmallMove;
        if (moving && in_range && !is_feigned)
            delays_[antennas[k]] = std::clamp<double>(delay, -max_delay_, max_delay_);
        // The delays count from the first antenna, so all are out of range if that is.
        locked_[antennas[k]] =
            in_range && (leaps[k] == 0 || (moving && !repeats)) && !placed.beyond[0] && !is_open[k];
    }
    return moving ? Finding::new_delays : Finding::same_delays;
}

} // namespace amlss::alignment
