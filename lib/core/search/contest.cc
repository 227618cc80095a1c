#include "core/search/contest.h"

#include "core/numerics/chance.h"
#include "core/search/starts.h"

namespace amlss::linear
{

namespace
{
/// Columns that were right go on serving until others gain this much a sample: 0.4 dB on a ring.
constexpr double kWorthChanging = 0.05;

bool is_structured_sender(const Source& source)
{
    return source.is_sender() && source.has_structure();
}

std::vector<Remembered> senders_of(const Scene& scene)
{
    std::vector<Remembered> senders;
    for (int i = 0; i < scene.size(); ++i)
        if (scene.sources[i].is_sender())
            senders.push_back({scene.sources[i], scene.raw_column(i)});
    return senders;
}

/// A known column needs only its level. Noise that has changed costs as much as a newcomer.
int count_parameters(const Scene& scene, double known_noise)
{
    const int held = scene.count(&Source::held);
    return held + scene.live() * (scene.size() - held + (scene.noise > 2 * known_noise));
}
} // namespace

/// The eigenvalues give the least rank. Structure may show more sources: in the floor's first axes,
/// or, if the floor is small, new or unlike noise, in all of it.
Candidate Contest::best_of(const Subspace& subspace) const
{
    if (prior.is_survey && !prior.scene->has_floor) {
        Candidate full = propose(subspace.with_rank(subspace.live()), prior.sources);
        if (!full.scene.has_floor && full.scene.all_senders(&Source::held) &&
            full.scene.all_senders(&Source::is_sharp))
            return full;
    }
    Candidate best = propose(subspace, prior.sources);
    if (subspace.floor_is_rounding())
        return best;
    // A ring measures the noise, and may find it to be the floor's.
    const bool is_confirmed = best.scene.all_senders([](const Source& source) {
        return source.is_thin_ring() && source.noise < 2 * source.proven_error;
    });
    const bool was_full = prior.scene && !prior.scene->has_floor;
    // Two axes that ample samples have shown to be noise would hardly stay equal under a newcomer.
    const bool is_flat =
        subspace.rank > 0 && prior.scene && prior.scene->floor_size() >= 2 &&
        prior.scene->fitted_on > 4 * kSamplesForSpectra * prior.scene->crop.decimation &&
        !subspace.floor_is_uneven();
    if (((subspace.floor_size() <= (is_flat ? 1 : 2) || was_full) && !is_confirmed) ||
        subspace.floor_has_shape(scratch))
        return against_full(std::move(best), subspace);
    for (Subspace wider = subspace; !is_confirmed && wider.floor_is_uneven();) {
        ++wider.rank;
        Candidate richer = propose(wider, prior.sources);
        if (richer.scene.count(is_structured_sender) <= best.scene.count(is_structured_sender) ||
            !beats(richer, best, 0))
            break;
        best = std::move(richer);
    }
    return best;
}

/// The better of `best` and a scene with no floor.
Candidate Contest::against_full(Candidate best, const Subspace& subspace) const
{
    const Candidate full = propose(subspace.with_rank(subspace.live()), prior.sources);
    if (full.uses_spectra() || best.uses_spectra())
        best.spectral_gain += spectral_gain_of_floor(subspace);
    const int senders = full.scene.count(&Source::is_sender);
    const bool hears_more = senders > best.scene.count(&Source::is_sender);
    // A floor far above the noise is a source. Among Gaussians nothing else shows that, so there
    // the noise of earlier windows counts too.
    const double most_noise =
        std::min(2 * bare_noise, is_all_gaussian(best.scene) ? 4 * prior.noise : HUGE_VAL);
    if (hears_more && best.scene.raw_noise() > most_noise)
        return full;
    if (beats(full, best, hears_more ? 0 : kWorthChanging)) {
        if (hears_more && !full.scene.has_floor)
            return full;
        // Its senders are the better start for a scene that leaves the floor to the noise.
        best =
            propose(subspace.with_rank(std::max(subspace.rank, senders)), senders_of(full.scene));
        if (hears_more && best.scene.count(&Source::is_sender) < senders)
            return full;
    }
    if (full.scene.is_entangled && !best.scene.is_entangled) // so is the floor
        return propose(subspace, prior.sources, true);
    return best;
}

/// The better of two fits on the signals' axes: from the known columns, and from nothing.
Candidate Contest::propose(const Subspace& subspace, const std::vector<Remembered>& known,
                           bool is_entangled) const
{
    Scene empty = empty_scene(subspace);
    empty.is_entangled = is_entangled;
    Scene remembered = empty;
    add_remembered(subspace, known, remembered);
    if (remembered.size() == 0)
        return fit("afresh", subspace, empty);
    const Candidate recalled = fit("remembered", subspace, remembered);
    if (is_at_the_peak(recalled))
        return recalled;
    const Candidate fresh = fit("afresh", subspace, empty);
    // An I and a Q would be likelier than a source and its image, whose likeness is not counted.
    if (fresh.scene.count(&Source::is_image))
        return fresh;
    const bool is_sound =
        recalled.scene.all_senders(&Source::is_resolved) &&
        recalled.scene.count(is_structured_sender) == fresh.scene.count(is_structured_sender);
    return beats(fresh, recalled, is_sound ? kWorthChanging : 0) ? fresh : recalled;
}

/// A scene with no source yet. With no floor, its noise is a first guess.
Scene Contest::empty_scene(const Subspace& subspace) const
{
    Scene scene = frame;
    scene.gains = subspace.gains;
    scene.columns.resize(scene.gains.size(), 0);
    if (subspace.floor_size() > 0) {
        scene.noise = subspace.floor_power();
        return scene;
    }
    // The window's span is that of its weakest direction, which is now a signal.
    scene.noise_span = std::clamp(prior.noise_span / scene.crop.decimation, 1.0, scene.noise_span);
    const double last = prior.scene && !prior.scene->has_floor
                            ? scene.noise * prior.scene->raw_noise() / scene.raw_noise()
                            : known_noise(scene);
    scene.noise = last < subspace.lowest() ? last : subspace.lowest() * kSharpError;
    return scene;
}

/// In the scene's own units.
double Contest::known_noise(const Scene& scene) const
{
    return scene.noise * std::min(prior.noise, bare_noise) / scene.raw_noise();
}

Candidate Contest::fit(const char* name, const Subspace& subspace, Scene start) const
{
    const double known = known_noise(start);
    add_fresh(window, subspace, scratch, start);
    Candidate candidate =
        Fit(window, meter, transforms)
            .run(start, {0.9 * subspace.lowest(), known}, subspace.has_narrow_signals);
    candidate.parameters = count_parameters(candidate.scene, known);
    decision.candidates.push_back({name, candidate.scene.size(), candidate.likelihood});
    return candidate;
}

/// Whether a fit from nothing could not do better.
bool Contest::is_at_the_peak(const Candidate& recalled) const
{
    const Scene& scene = recalled.scene;
    if (scene.is_entangled) // as a wrong column makes it
        return false;
    if (scene.all_senders([](const Source& source) {
            return source.is_ring_in_noise() &&
                   (!source.held || source.noise * 4 > kurtosis(source.history) - 1);
        }))
        return true;
    if (!scene.all_senders(&Source::is_resolved) || !scene.all_senders(&Source::held))
        return false;
    // Levels and sharp shapes leave only one peak, and the held columns are at it.
    return recalled.headroom <
               chance_gain(std::pow(scene.size(), 2)) + kWorthChanging * window.count() &&
           scene.all_senders([](const Source& source) {
               return source.varies || source.is_ring_in_noise() || source.is_sharp();
           });
}

/// By `least` a sample, beyond what chance gives to its further parameters.
bool Contest::beats(const Candidate& richer, const Candidate& simpler, double least) const
{
    double gain = richer.likelihood - simpler.likelihood;
    if (richer.uses_spectra() || simpler.uses_spectra())
        gain += richer.spectral_gain - simpler.spectral_gain;
    double span = HUGE_VAL;
    for (const Source& source : richer.scene.sources)
        span = std::min(span, source.has_shape ? source.score_span : source.span);
    span = std::max(richer.scene.size() ? span : 1, richer.scene.noise_span);
    const int more = richer.parameters - simpler.parameters;
    return gain > least + (more > 0 ? chance_gain(more) : 1 + more) * span / window.count();
}

/// Noise may have any spectrum too.
double Contest::spectral_gain_of_floor(const Subspace& subspace) const
{
    const int floor = subspace.floor_size();
    kernels::Planes spectra;
    Cells bands;
    window.project(subspace.whitening(subspace.rank, floor), scratch);
    bands.cut_spectra(spectra, floor, take_spectra(scratch, floor, window, transforms, spectra),
                      window.count());
    double gain = 0;
    for (int axis = 0; axis < floor; ++axis)
        gain += bands.gain(axis, 1);
    return gain / window.count();
}

} // namespace amlss::linear
