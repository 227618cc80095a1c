#include "core/search/search.h"

#include "core/samples/front_end.h"
#include "core/search/carriers.h"
#include "core/search/noise_gains.h"
#include "core/search/pulses.h"

namespace amlss::linear
{

namespace
{
/// Each step towards the likeliest gains corrects a noise power by up to 6 dB.
constexpr int kMostGainSteps = 4;

/// The bands of the known sources. One that seems white may only be narrow and under the noise.
std::vector<Band> bands_to_keep(const Prior& prior)
{
    std::vector<Band> bands;
    for (int i = 0; prior.scene && !prior.is_stale && i < prior.scene->size(); ++i)
        if (const Source& source = prior.scene->sources[i];
            source.established && source.is_sender() &&
            (source.band_share < 1 || source.quiet || (source.span < 2 && source.noise < kUnknown)))
            bands.push_back(source.band);
    return bands;
}

/// The density of the noise in what a crop leaves out, along a floor of one direction. It is
/// infinite where a filter has taken that noise away.
double noise_outside(const Subspace& subspace, const Matrix& outside, int decimation)
{
    if (decimation == 1 || subspace.floor_size() != 1 || subspace.rank == 0)
        return HUGE_VAL;
    const Vector beam = subspace.whitening(subspace.rank, 1);
    const double share = beam.dot(outside * beam).real() / (decimation - 1);
    return share * kLoudest > 1 ? share * subspace.floor_power() * decimation * subspace.live() /
                                      subspace.gains.squaredNorm()
                                : HUGE_VAL;
}
} // namespace

Search::Search(const Layout& layout, Meter& meter, Transforms& transforms)
    : window_(layout), meter_(meter), transforms_(transforms)
{
}

std::optional<Scene> Search::run(Inputs in, size_t length, const Prior& prior, Decision& decision)
{
    for (const bool may_have_dc : {true, false}) {
        if (!load(in, length, prior))
            return {};
        Scene frame;
        frame.fitted_on = length;
        frame.mirrored = window_.drop_mirrored_inputs();
        if (prior.keeps_dc)
            frame.dc = prior.scene->dc;
        else if (may_have_dc && !is_known_carrier(window_.mean(), prior) &&
                 has_line_at_zero(window_, scratch_))
            frame.dc = window_.mean();
        if (frame.dc.size())
            window_.subtract(frame.dc);
        std::optional<Scene> scene = explain(frame, prior, decision);
        if (!scene || prior.keeps_dc || !frame.dc.size() ||
            !is_carriers(frame.dc, *scene, window_, meter_))
            return scene;
    }
    return {};
}

/// Returns whether the samples are of any use.
bool Search::load(Inputs in, size_t length, const Prior& prior)
{
    window_.load(in, length);
    window_.drop_outages();
    window_.drop_impulses();
    pulses_ = find_pulses(window_);
    // A burst drowns what follows it in rounding.
    const double late = window_.late_share();
    is_void_ = window_.count() == 0 || (late > 0 && late < kLoading);
    // While a filter fills, a window has few independent samples, however long it is.
    const bool is_still_rising = !prior.scene && !prior.is_last && late > 0.5;
    return !is_void_ && window_.usable() && !is_still_rising;
}

/// `frame` has only its DC yet.
std::optional<Scene> Search::explain(Scene frame, const Prior& prior, Decision& decision)
{
    Matrix outside = window_.moments();
    frame.crop = find_crop(window_, bands_to_keep(prior), scratch_, transforms_);
    const int decimation = frame.crop.decimation;
    if (decimation > 1) {
        window_.crop(frame.crop, transforms_);
        window_.drop_impulses();
    }
    outside -= window_.moments();
    frame.noise_span = window_.noise_span();
    const double silence = window_.drop_silence() * frame.noise_span * decimation;
    if (!has_enough_samples(prior))
        return {};

    const Scene* const old = prior.scene;
    Subspace subspace(window_, old && old->has_fitted_gains ? old->gains : RealVector(),
                      old ? old->noise * old->crop.decimation / decimation : 0);
    subspace.add_narrow_signals(scratch_, transforms_);
    if (prior.is_survey && shows_nothing_new(subspace, frame, prior))
        return {};
    frame.has_fitted_gains = old && old->has_fitted_gains && subspace.gains == old->gains;
    const double bare_noise = std::min(silence, noise_outside(subspace, outside, decimation));
    const Contest contest{window_, frame,       prior,    bare_noise,
                          meter_,  transforms_, scratch_, decision};
    Scene scene = best_under_any_gains(contest, subspace).scene;
    for (int i = scene.size() - 1; i >= 0; --i)
        if (scene.sources[i].role == Source::Role::trail)
            scene.remove(i);
    if (decimation > 1)
        scene.outside = scene.gains.asDiagonal() * outside * scene.gains.asDiagonal();
    return scene;
}

bool Search::has_enough_samples(const Prior& prior) const
{
    bool is_any_live = false;
    for (int input = 0; input < window_.layout().inputs(); ++input)
        is_any_live |= !window_.is_faulty(input);
    // Where no direction is white, too few samples make the weakest look whiter than it is.
    const double span =
        std::max(window_.noise_span(), window_.noise_span() > 2 ? window_.signal_span() : 1);
    return window_.usable() && is_any_live &&
           (prior.is_last || window_.count() >= 4 * (window_.layout().antennas + 1) * span);
}

/// Whether the floor is still ample and bare, beside sources that cannot have been misjudged.
bool Search::shows_nothing_new(const Subspace& subspace, const Scene& frame, const Prior& prior)
{
    const Scene& old = *prior.scene;
    for (int i = 0; i < old.size(); ++i)
        if (const Source& source = old.sources[i];
            !source.is_sender() || (source.varies && !source.quiet) || old.may_be_noise(i) ||
            (old.fitted_on < frame.fitted_on && !source.quiet && !source.is_ring_in_noise()))
            return false;
    return old.has_floor && subspace.floor_size() > 1 &&
           subspace.rank + subspace.floor_is_uneven() <= old.size() &&
           frame.dc.size() == old.dc.size() && frame.crop.decimation == 1 &&
           old.crop.decimation == 1 &&
           (subspace.floor_is_rounding() || !subspace.floor_has_shape(scratch_)) &&
           (prior.is_moving || !likelier_gains(window_, old, meter_).size());
}

/// Unequal noise may explain away a Gaussian source, or only fit better.
Candidate Search::best_under_any_gains(const Contest& contest, const Subspace& subspace)
{
    Candidate best = contest.best_of(subspace);
    if (contest.prior.is_moving && window_.count() < kSamplesForSpectra)
        return best;
    const auto adopts = [&](const RealVector& gains, int most_rank, double least_gain) {
        if (gains.size() == 0)
            return false;
        Subspace evened(window_, gains);
        if (evened.rank > most_rank)
            return false;
        evened.add_narrow_signals(scratch_, transforms_);
        // A scene with no floor is as likely under any gains, so it need not lose twice.
        const bool has_same_rank =
            evened.rank == subspace.rank && best.scene.size() == subspace.rank;
        Candidate tried = has_same_rank ? contest.refit(evened) : contest.best_of(evened);
        if (!(tried.likelihood > best.likelihood + least_gain))
            return false;
        best = std::move(tried);
        best.scene.has_fitted_gains = true;
        return true;
    };
    adopts(gains_without_gaussians(subspace, best.scene), best.scene.size() - 1, -HUGE_VAL);
    for (int step = 0; step < kMostGainSteps; ++step)
        if (!adopts(likelier_gains(window_, best.scene, meter_), best.scene.size(), 0))
            break;
    return best;
}

} // namespace amlss::linear
