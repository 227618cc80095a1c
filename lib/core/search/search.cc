#include "core/search/search.h"

#include "core/numerics/chance.h"
#include "core/samples/front_end.h"
#include "core/scene/claims.h"
#include "core/search/noise_gains.h"
#include "core/search/pulses.h"
#include "core/search/starts.h"

namespace amlss::linear
{

namespace
{
/// Columns that were right go on serving until others gain this much a sample: 0.4 dB on a ring.
constexpr double kWorthChanging = 0.05;

/// Each step towards the likeliest gains corrects a noise power by up to 6 dB.
constexpr int kMostGainSteps = 4;

/// Nothing in it could be a source that was misjudged.
bool is_plain(const Scene& scene)
{
    return scene.has_floor &&
           std::all_of(scene.sources.begin(), scene.sources.end(), [](const Source& source) {
               return source.is_sender() && (source.quiet || !source.varies);
           });
}

bool all_senders(const Scene& scene, bool (*holds)(const Source&))
{
    return std::any_of(scene.sources.begin(), scene.sources.end(),
                       std::mem_fn(&Source::is_sender)) &&
           std::all_of(scene.sources.begin(), scene.sources.end(),
                       [&](const Source& source) { return !source.is_sender() || holds(source); });
}

int count_senders(const Scene& scene)
{
    return std::count_if(scene.sources.begin(), scene.sources.end(),
                         std::mem_fn(&Source::is_sender));
}

int count_structured(const Scene& scene)
{
    return std::count_if(scene.sources.begin(), scene.sources.end(), [](const Source& source) {
        return source.is_sender() && source.has_structure();
    });
}

/// DC outlasts every source, so a new mean that lies along a slow source's column is that source's.
bool is_known_carrier(const Vector& mean, const Prior& prior)
{
    return prior.scene && prior.scene->dc.size() == 0 && mean.size() > 1 &&
           std::any_of(prior.sources.begin(), prior.sources.end(), [&](const Remembered& known) {
               return known.source.established && known.source.span > kShortestWindow / 2 &&
                      std::norm(known.column.normalized().dot(mean.normalized())) >
                          1 - kSharpError / 4;
           });
}

/// A known column needs only its level. Noise that has changed costs as much as a newcomer.
int count_parameters(const Scene& scene, double known_noise)
{
    int count = scene.noise > 2 * known_noise ? scene.live() : 0;
    for (const Source& source : scene.sources)
        count += source.held ? 1 : scene.live();
    return count;
}
} // namespace

Search::Search(const Layout& layout, Meter& meter, Transforms& transforms)
    : window_(layout), meter_(meter), transforms_(transforms)
{
}

std::optional<Scene> Search::run(Inputs in, size_t length, const Prior& prior, Decision& decision)
{
    decision_ = &decision;
    for (const bool may_have_dc : {true, false}) {
        window_.load(in, length);
        window_.drop_outages();
        window_.drop_impulses();
        pulses_ = find_pulses(window_);
        // A burst drowns what follows it in rounding. And while a filter fills, a window has few
        // independent samples, however long it is.
        const double late = window_.late_share();
        is_void_ = window_.count() == 0 || (late > 0 && late < kLoading);
        if (is_void_ || !window_.usable() || (!prior.scene && !prior.is_last && late > 0.5))
            return {};
        Scene frame;
        frame.mirrored = window_.drop_mirrored_inputs();
        if (prior.keeps_dc)
            frame.dc = prior.scene->dc;
        else if (may_have_dc && !is_known_carrier(window_.mean(), prior) &&
                 has_line_at_zero(window_, scratch_))
            frame.dc = window_.mean();
        if (frame.dc.size())
            window_.subtract(frame.dc);
        std::optional<Scene> scene = explain(frame, prior);
        if (!scene || prior.keeps_dc || !frame.dc.size() || !mean_is_carriers(*scene, frame.dc))
            return scene;
    }
    return {};
}

/// `frame` has only its DC yet.
std::optional<Scene> Search::explain(Scene frame, const Prior& prior)
{
    std::vector<Band> bands;
    for (int i = 0; prior.scene && !prior.is_stale && i < prior.scene->size(); ++i)
        if (const Source& source = prior.scene->sources[i];
            source.established && source.is_sender() &&
            (source.band_share < 1 || source.quiet || (source.span < 2 && source.noise < kUnknown)))
            bands.push_back(source.band);
    const Matrix raw_moments = window_.moments();
    frame.crop = find_crop(window_, bands, scratch_, transforms_);
    const bool is_cropped = frame.crop.decimation > 1;
    if (is_cropped) {
        window_.crop(frame.crop, transforms_);
        window_.drop_impulses();
    }
    frame.noise_span = window_.noise_span();
    const Matrix outside = raw_moments - window_.moments();
    silence_ = window_.drop_silence() * frame.noise_span * frame.crop.decimation;
    P("   count=%.0f of %zu silence=%.2e known=%.2e nspan=%.1f", window_.count(), window_.length(),
    bool is_any_live = false;
    for (int input = 0; input < window_.layout().inputs(); ++input)
        is_any_live |= !window_.is_faulty(input);
    // Where no direction is white, too few samples make the weakest look whiter than it is.
    const double span =
        frame.noise_span > 2 ? std::max(frame.noise_span, window_.signal_span()) : frame.noise_span;
    if (!window_.usable() || !is_any_live ||
        (window_.count() < 4 * (window_.layout().antennas + 1) * span && !prior.is_last))
        return {};

    Subspace subspace(
        window_, prior.scene && prior.scene->has_fitted_gains ? prior.scene->gains : RealVector(),
        prior.scene ? prior.scene->noise * prior.scene->crop.decimation / frame.crop.decimation
                    : 0);
    has_narrow_signals_ = subspace.add_narrow_signals(scratch_, transforms_);
    // What a crop leaves out shows the noise too, unless a filter has taken that away.
    if (is_cropped && subspace.floor_size() == 1 && subspace.rank > 0) {
        const Vector beam = subspace.whitening(subspace.rank, 1);
        const double share = beam.dot(outside * beam).real() / (frame.crop.decimation - 1);
        if (share * kLoudest > 1)
            silence_ = std::min(silence_, share * subspace.floor_power() * frame.crop.decimation *
                                              subspace.live() / subspace.gains.squaredNorm());
    }
    if (prior.is_survey && is_plain(*prior.scene) && subspace.floor_size() > 1 &&
        subspace.rank + subspace.floor_is_uneven() <= prior.scene->size() &&
        frame.dc.size() == prior.scene->dc.size() &&
        frame.crop.decimation == prior.scene->crop.decimation &&
        !(!subspace.floor_is_rounding() && subspace.floor_has_shape(scratch_)) &&
        (prior.is_moving || !likelier_gains(window_, *prior.scene, meter_).size()))
        return {};
    frame.has_fitted_gains =
        prior.scene && prior.scene->has_fitted_gains && subspace.gains == prior.scene->gains;
    Candidate best = best_of(subspace, frame, prior);
    const auto try_gains = [&](const RealVector& gains, int most_rank, double least_gain) {
        if (gains.size() == 0 || (prior.is_moving && window_.count() < kSamplesForSpectra))
            return false;
        Subspace evened(window_, gains);
        if (evened.rank > most_rank)
            return false;
        has_narrow_signals_ = evened.add_narrow_signals(scratch_, transforms_);
        Candidate tried = best_of(evened, frame, prior);
        if (!(tried.likelihood > best.likelihood + least_gain))
            return false;
        best = std::move(tried);
        best.scene.has_fitted_gains = true;
        return true;
    };
    try_gains(gains_without_gaussians(subspace, best.scene), best.scene.size() - 1, -HUGE_VAL);
    for (int step = 0;
         step < kMostGainSteps &&
         try_gains(likelier_gains(window_, best.scene, meter_), best.scene.size(), 0);)
        ++step;
    Scene scene = std::move(best.scene);
    for (int i = scene.size() - 1; i >= 0; --i)
        if (scene.sources[i].role == Source::Role::trail)
            scene.remove(i);
    if (is_cropped)
        scene.outside = scene.gains.asDiagonal() * outside * scene.gains.asDiagonal();
    return scene;
}

/// The eigenvalues give the least rank. Structure may show more sources: in the floor's first axes,
/// or, if the floor is small or unlike noise, in all of it.
Candidate Search::best_of(const Subspace& subspace, const Scene& frame, const Prior& prior)
{
    if (prior.is_survey && !prior.scene->has_floor) {
        Candidate full = propose(subspace.with_rank(subspace.live()), frame, prior);
        if (!full.scene.has_floor && all_senders(full.scene, [](const Source& source) {
                return source.held && source.is_sharp();
            }))
            return full;
    }
    Candidate best = propose(subspace, frame, prior);
    if (subspace.floor_is_rounding())
        return best;
    const bool is_confirmed = all_senders(best.scene, [](const Source& source) {
        return source.is_thin_ring() && source.noise < 2 * source.proven_error;
    });
    if ((subspace.floor_size() <= 2 && !is_confirmed) || subspace.floor_has_shape(scratch_))
        return against_full(std::move(best), subspace, frame, prior);
    for (Subspace wider = subspace; !is_confirmed && wider.floor_is_uneven();) {
        ++wider.rank;
        Candidate richer = propose(wider, frame, prior);
        if (count_structured(richer.scene) <= count_structured(best.scene) ||
            !beats(richer, best, 0))
            break;
        best = std::move(richer);
    }
    return best;
}

/// The better of `best` and a scene with no floor.
Candidate Search::against_full(Candidate best, const Subspace& subspace, const Scene& frame,
                               const Prior& prior)
{
    const Candidate full = propose(subspace.with_rank(subspace.live()), frame, prior);
    if (full.uses_spectra() || best.uses_spectra())
        best.spectral_gain += spectral_gain_of_floor(subspace);
    const int senders = count_senders(full.scene);
    const bool hears_more = senders > count_senders(best.scene);
    // Among Gaussians, only the noise that was measured before tells a floor from a source.
    if (hears_more && is_all_gaussian(best.scene) && best.scene.raw_noise() > 4 * prior.noise)
        return full;
    if (hears_more && best.scene.raw_noise() > 2 * silence_)
        return full;
    if (beats(full, best, hears_more ? 0 : kWorthChanging)) {
        if (hears_more && !full.scene.has_floor)
            return full;
        // Its senders are the better start for a scene that leaves the floor to the noise.
        Prior found = prior;
        found.sources.clear();
        for (int i = 0; i < full.scene.size(); ++i)
            if (full.scene.sources[i].is_sender())
                found.sources.push_back({full.scene.sources[i], full.scene.raw_column(i)});
        const double spectral_gain = best.spectral_gain;
        best = propose(subspace.with_rank(std::max(subspace.rank, senders)), frame, found);
        best.spectral_gain = std::max(best.spectral_gain, spectral_gain);
        if (count_senders(best.scene) < senders && hears_more)
            return full;
    }
    if (full.scene.is_entangled && !best.scene.is_entangled) { // with its floor
        Scene entangled = frame;
        entangled.is_entangled = true;
        return propose(subspace, entangled, prior);
    }
    return best;
}

double Search::spectral_gain_of_floor(const Subspace& subspace)
{
    const int floor = subspace.floor_size();
    kernels::Planes spectra;
    Cells bands;
    window_.project(subspace.whitening(subspace.rank, floor), scratch_);
    bands.cut_spectra(spectra, floor, take_spectra(scratch_, floor, window_, transforms_, spectra),
                      window_.count());
    double gain = 0;
    for (int axis = 0; axis < floor; ++axis)
        gain += bands.gain(axis, 1);
    return gain / window_.count();
}

/// The better of two fits on the signals' axes: from what is remembered, and from nothing.
Candidate Search::propose(const Subspace& subspace, Scene frame, const Prior& prior)
{
    const int rank = subspace.rank;
    const double lowest = subspace.powers[subspace.live() - 1];
    frame.gains = subspace.gains;
    frame.columns.resize(frame.gains.size(), 0);
    frame.noise = 1;
    if (rank == subspace.live()) // the weakest direction has a signal's span
        frame.noise_span =
            std::clamp(prior.noise_span / frame.crop.decimation, 1.0, frame.noise_span);
    const double known = std::min(prior.noise, silence_) / frame.raw_noise();
    const double last = prior.scene && !prior.scene->has_floor
                            ? prior.scene->raw_noise() / frame.raw_noise()
                            : known;
    frame.noise = rank < subspace.live() ? subspace.floor_power()
                  : last < lowest        ? last
                                         : lowest * kSharpError;
    const auto fit = [&](const char* name, Scene start) {
        add_fresh(window_, subspace, rank, scratch_, start);
        Candidate candidate = Fit(window_, meter_, transforms_)
                                  .run(start, {0.9 * lowest, known}, has_narrow_signals_);
        candidate.parameters = count_parameters(candidate.scene, known);
        note(name, candidate);
        return candidate;
    };
    Scene remembered = frame;
    add_remembered(subspace, rank, prior.sources, remembered);
    if (remembered.size() == 0)
        return fit("afresh", frame);
    const Candidate recalled = fit("remembered", remembered);
    const bool is_sound =
        all_senders(recalled.scene, [](const Source& source) { return source.is_resolved(); });
    // Other filters would shift the outputs in time.
    if (is_sound && window_.layout().taps > 1 &&
        all_senders(recalled.scene,
                    [](const Source& source) { return source.held && source.has_shape; }))
        return recalled;
    if (all_senders(recalled.scene, [](const Source& source) {
            return source.is_ring_in_noise() &&
                   (!source.held || source.noise * 4 > kurtosis(source.history) - 1);
        }))
        return recalled;
    // Levels that change leave only one peak. A fit to shapes may join two turns into one ring.
    if (is_sound &&
        recalled.headroom <
            chance_gain(std::pow(remembered.size(), 2)) + kWorthChanging * window_.count() &&
        all_senders(
            recalled.scene,
            [](const Source& source) {
                return source.held &&
                       (source.varies || source.is_ring_in_noise() || source.is_sharp());
            }))
        return recalled;
    const Candidate fresh = fit("afresh", frame);
    // An I and a Q would be likelier than a source and its image, whose likeness is not counted.
    if (std::any_of(fresh.scene.sources.begin(), fresh.scene.sources.end(),
                    std::mem_fn(&Source::is_image)))
        return fresh;
    return beats(fresh, recalled, is_sound ? kWorthChanging : 0) ? fresh : recalled;
}

bool Search::beats(const Candidate& richer, const Candidate& simpler, double least) const
{
    double gain = richer.likelihood - simpler.likelihood;
    if (richer.uses_spectra() || simpler.uses_spectra())
        gain += richer.spectral_gain - simpler.spectral_gain;
    double span = HUGE_VAL;
    for (const Source& source : richer.scene.sources)
        span = std::min(span, source.has_shape ? source.score_span : source.span);
    span = std::max(richer.scene.size() ? span : 1, richer.scene.noise_span);
    const int more = richer.parameters - simpler.parameters;
    return gain > least + (more > 0 ? chance_gain(more) : 1 + more) * span / window_.count();
}

/// A mean is the sources' own if it lies among them, and each is the simpler for it: on a line
/// through the origin, or on a ring around it. It is asked of the window without the mean.
bool Search::mean_is_carriers(Scene scene, const Vector& mean)
{
    if (window_.layout().real || scene.size() == 0)
        return false;
    Combiner combiner;
    combiner.aim(scene);
    const Vector offset = scene.gains.cwiseProduct(mean),
                 shares = combiner.weights.adjoint() * offset;
    const double beyond = offset.squaredNorm() - (combiner.basis.adjoint() * offset).squaredNorm();
    const double count = window_.count() / scene.noise_span;
    if (beyond * count > scene.noise * chance_gain(scene.floor_size()) * (1 + shares.squaredNorm()))
        return false;
    window_.subtract(-mean);
    meter_.listen(window_, scene, combiner);
    window_.subtract(mean);
    for (int i = 0; i < scene.size(); ++i) {
        const RadialSums& sums = meter_.radial_sums(i);
        const double share = std::norm(shares[i]) / meter_.power(i);
        const double noise = combiner.signal(i) * scene.sources[i].noise / meter_.power(i);
        const bool is_owned = 1 - sums.on_line / sums.energy() < (1 - share) / 2 ||
                              kurtosis(sums) - 1 < share * (1 - share + noise);
        if (scene.sources[i].is_sender() && !is_owned &&
            share * window_.count() > chance_gain(1) * scene.sources[i].span)
            return false;
    }
    return true;
}

void Search::note(const char* name, const Candidate& candidate)
{
    decision_->candidates.push_back({name, candidate.scene.size(), candidate.likelihood});
}

} // namespace amlss::linear
