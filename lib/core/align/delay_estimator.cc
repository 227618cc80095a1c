#include "core/align/delay_estimator.h"

#include "core/align/lag_fit.h"
#include "core/align/lag_search.h"

#include <algorithm>
#include <optional>

namespace amlss::alignment
{

namespace
{
constexpr int kShortestWindow = 4096; // finds a signal 8 dB below the noise
constexpr int kWindowsPerDelay = 8;   // two antennas at opposite limits still overlap by most
constexpr int kFewestSamples = 128;   // no peak in fewer stands out from chance
constexpr int kBands = LagFit::kBands;
constexpr int kOddBands = 2;        // those where three sources meet
constexpr double kLossWeight = 3;   // an echo's ripple then sums to a loss
constexpr double kSmallMove = 0.25; // samples; too little to turn one source onto another
constexpr double kCellReach = 0.1;  // samples; a fit is exact enough this far from its centre
constexpr double kSnapCost = 4;     // nats: about three deviations of one delay
constexpr double kLargeMove = 1.5;  // samples; beyond it, the windows are cut anew to match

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
    return gains.cwiseMin(kLossWeight * gains).head(kBands - kOddBands).sum();
}

int window_for(int max_delay)
{
    int window = kShortestWindow;
    while (window < kWindowsPerDelay * max_delay)
        window *= 2;
    return window;
}

/// Gives each lag its present value or a whole one, if that fits as well. A whole delay is exact.
RealVector snapped(const LagFit& fit, RealVector lags, const RealVector& present, int num_bands)
{
    double cost = fit.cost(lags, num_bands);
    for (int k = 1; k < lags.size(); ++k)
        for (const double simpler : {present[k], std::round(lags[k] - lags[0]) + lags[0]}) {
            RealVector tried = lags;
            tried[k] = simpler;
            if (std::abs(simpler - lags[k]) > 1)
                continue;
            if (const double tried_cost = fit.cost(tried, num_bands);
                tried_cost < cost + kSnapCost) {
                lags = tried, cost = tried_cost;
                break;
            }
        }
    return lags;
}

/// Lags better than the `present` ones, near the `rough` ones. `staying` is fitted to the present
/// delays, perhaps in another window.
std::optional<RealVector> improve(const Spectra& spectra, const std::vector<int>& antennas,
                                  const RealVector& present, const RealVector& rough,
                                  LagFit& staying)
{
    const auto fit_near = [&](const RealVector& lags) { return LagFit(spectra, antennas, lags); };
    const auto distance = [&](const RealVector& lags) {
        return (lags - present).cwiseAbs().maxCoeff();
    };
    const int count = antennas.size();
    const LagFit start = distance(rough) < 0.5 ? staying : fit_near(rough);
    RealVector unbiased = start.minimise(start.centre(), kBands);
    const bool near_start = (unbiased - start.centre()).cwiseAbs().maxCoeff() < kCellReach;
    const LagFit fit = near_start ? start : fit_near(unbiased);
    unbiased = fit.minimise(unbiased, kBands);
    const RealVector precise = fit.minimise(unbiased, 1);
    const RealVector dissent = fit.costs(precise, kBands) - fit.costs(unbiased, kBands);
    const bool agree =
        (fit.whole_band_has_room() ? broad_gain(dissent) : dissent.sum()) < chance_gain(count);
    const RealVector best = snapped(fit, agree ? precise : unbiased, present, agree ? 1 : kBands);

    staying.adopt_scale(fit);
    const double in_bands =
        broad_gain(staying.costs(staying.centre(), kBands) - fit.costs(best, kBands));
    const double in_whole = staying.cost(staying.centre(), 1) - fit.cost(best, 1);
    const bool bands_convince =
        in_bands > convincing_gain(count) && (in_whole > 0 || !fit.whole_band_has_room());
    const bool whole_convinces =
        agree && in_whole > convincing_gain(count) &&
        (in_bands > kSnapCost || (fit.whole_band_has_room() && distance(best) < kSmallMove));
    if (best.allFinite() && (bands_convince || whole_convinces))
        return best;
    return std::nullopt;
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
    if (antennas.empty())
        return Finding::nothing_shared;

    locked_.assign(locked_.size(), false);
    RealVector present(antennas.size()), rough(antennas.size());
    for (size_t k = 0; k < antennas.size(); ++k) {
        locked_[antennas[k]] = true;
        present[k] = delays_[antennas[k]] - shifts[antennas[k]];
        rough[k] = present[0] + placed.lags[antennas[k]] - placed.lags[antennas[0]];
    }
    LagFit staying(spectra_, antennas, present);
    if ((rough - present).cwiseAbs().maxCoeff() > kLargeMove) {
        for (size_t k = 0; k < antennas.size(); ++k) {
            int& shift = shifts[antennas[k]];
            const int step =
                std::clamp<int>(shift + std::lround(rough[k]), -max_delay_, max_delay_) - shift;
            shift += step, present[k] -= step, rough[k] -= step;
        }
        if (!analyse(in, count, shifts))
            return Finding::nothing_shared;
    }
    const auto better = improve(spectra_, antennas, present, rough, staying);
    for (size_t k = 0; better && k < antennas.size(); ++k) {
        const double delay = shifts[antennas[k]] + (*better)[k];
        delays_[antennas[k]] = std::clamp<double>(delay, -max_delay_, max_delay_);
        locked_[antennas[k]] = std::abs(delay) < max_delay_ + kSmallMove;
    }
    return better ? Finding::new_delays : Finding::same_delays;
}

} // namespace amlss::alignment
