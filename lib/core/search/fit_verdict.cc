// What a fit concludes: each output's proven error and role, the noise, and the likelihood.

#include "core/numerics/chance.h"
#include "core/search/dependence.h"
#include "core/search/fit.h"
#include "core/search/subspace.h"
#include "core/sources/clock.h"
#include "core/sources/rings.h"

#include <Eigen/LU>

#include <utility>

namespace amlss::linear
{

namespace
{
using Role = Source::Role;

/// The least SINR in its band for a port: -5 dB, or 4 dB if only its power shows the source.
constexpr double kLeastSinr = 0.3, kLeastGaussianSinr = 2.5;
} // namespace

/// Sets what each output's own structure proves of its error.
void Fit::prove(bool with_clocks)
{
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        const kernels::Plane y = meter_.outputs()[i];
        double error = 1;
        if (source.has_shape) {
            const double overfit = 1 + 2.0 * scene_.live() * source.score_span / window_.count();
            const Rings rings(y, window_.length(), window_.layout().real);
            error = std::max(overfit * std::min(source.score.noise_bound, rings.error_by_edges()),
                             rings.least_error());
        }
        if (source.varies)
            error = std::min(error, meter_.time_cells(scene_).lowest(i, source.span));
        if (source.prefix)
            error = std::min(error, meter_.gate(i, *source.prefix).error);
        if (with_clocks && source.has_shape && error > 4 * kNegligible && source.span > 1.5)
            error = std::min(error, error_proven_by_clock(y, window_.length(), transforms_));
        source.proven_error = std::min(error, 1.0);
    }
}

/// With no floor, the noise is the least that any output allows. Returns whether that is news.
bool Fit::bound_noise(const NoiseBounds& bounds)
{
    prove(true);
    double sharp = HUGE_VAL, vague = HUGE_VAL;
    for (int i = 0; i < scene_.size(); ++i) {
        const Source& source = scene_.sources[i];
        const double lowest = source.coloured ? meter_.bands(scene_, transforms_).lowest(i, 1) : 1;
        const double error = std::min(source.proven_error, lowest);
        double& bound = error < 2 * kSharpError ? sharp : vague;
        if (source.has_structure() || source.coloured)
            bound = std::min(bound, scene_.noise * error / source.noise);
    }
    // Too little noise in the model costs far less than too much, so a vague bound counts less.
    double noise = sharp < HUGE_VAL ? std::min(sharp, vague) : vague * kSharpError;
    if (noise == HUGE_VAL)
        return false;
    // Sources that take turns leak less than the model has it, so outputs may prove too much.
    const bool take_turns = scene_.count(&Source::varies) > 1;
    if (take_turns && noise > kUnknown * bounds.measured)
        noise = bounds.measured;
    noise = std::min({noise, bounds.measured, bounds.most});
    noise = std::max(noise, kLoading * scene_.columns.squaredNorm() / scene_.live());
    noise_doubt_ = std::max(std::min({sharp, vague, bounds.measured, bounds.most}) / noise, 1.0);
    const bool is_news =
        std::abs(std::log(noise / std::exchange(scene_.noise, noise))) > std::log(kNoiseMismatch);
    listen();
    return is_news;
}

void Fit::assign_roles()
{
    int heard = 0;
    double vouched = 0; // the most, among the sharp outputs, of their proven over their noise
    meter_.bands(scene_, transforms_);
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        const Occupancy found = find_occupancy(meter_.spectra()[i], power_of_two(window_.length()),
                                               source.noise, scene_.crop);
        source.proven_kurtosis = kurtosis(source.history);
        source.band = found.band;
        source.band_share = found.share;
        source.outside_band = found.outside;
        const double sinr = (1 - source.noise) / (source.noise * found.share);
        const double least =
            source.has_structure()
                ? kLeastSinr
                : kLeastGaussianSinr * noise_doubt_ *
                      chance_spread(scene_.floor_size() + 1, window_.count() / scene_.noise_span);
        if (!source.is_copy())
            source.role =
                sinr > least || (source.held && sinr > kLeastSinr) ? Role::sender : Role::faint;
        heard += source.role != Role::faint;
        if (source.proven_error < kSharpError)
            vouched = std::max(vouched, source.proven_error / source.noise);
    }
    scene_.has_floor = heard < scene_.live();
    // A Gaussian proves nothing of itself, so the other outputs vouch for the noise in it.
    for (Source& source : scene_.sources)
        if (!source.has_structure() && vouched > 0)
            source.proven_error = std::min(vouched * source.noise, 1.0);
}

/// Whether a strong copy is a filtered form of a sender.
bool Fit::is_entangled()
{
    const auto is_strong_copy = [](const Source& source) {
        return source.role == Role::copy && source.noise < 0.5;
    };
    if (!scene_.count(is_strong_copy))
        return false;
    const Dependences dependences(window_, scene_, meter_, transforms_);
    for (int i = 0; i < scene_.size(); ++i)
        for (int j = 0; j < scene_.size(); ++j)
            if (is_strong_copy(scene_.sources[i]) && scene_.sources[j].is_sender() &&
                dependences.filtered_share(i, j) > kCopyShare / 2)
                return true;
    return false;
}

/// Sets the leaks that the window leaves. Returns what a step of all columns would still gain.
double Fit::settle_leaks()
{
    const Evidence& evidence = meter_.weigh(scene_, transforms_);
    double headroom = 0;
    tally_leaks(scene_, [&](int i, int j) {
        const Eigen::Vector2d known(scene_.sources[j].held, scene_.sources[i].held);
        Eigen::Matrix2d stiffness = evidence.stiffness_of(i, j);
        stiffness.diagonal().array() += 1 / kUnknown;
        headroom += evidence.pull_on(i, j).dot(stiffness.inverse() * evidence.pull_on(i, j)).real();
        stiffness.diagonal() += known / kNegligible;
        return Eigen::Matrix2d(stiffness.inverse());
    });
    return headroom;
}

Candidate Fit::result(bool is_proven)
{
    choose_models(kernels::kMaxDegree);
    scene_.is_entangled |= is_entangled();
    if (!is_proven && (scene_.floor_size() <= 2 || scene_.is_entangled))
        prove(scene_.floor_size() <= 1 || scene_.is_entangled);
    assign_roles();
    if (scene_.floor_size() <= 1)
        measure_sharing(window_, meter_.outputs(), scene_);
    scene_.unevenness = meter_.floor_unevenness();
    const double headroom = settle_leaks();
    scene_.is_crowded =
        scene_.floor_size() <= 1 && is_crowded(scene_, meter_.time_cells(scene_), meter_);
    RealVector structures(scene_.size()), spectra(scene_.size());
    for (int i = 0; i < scene_.size(); ++i) {
        structures[i] = structure_gain(i);
        spectra[i] = meter_.bands(scene_, transforms_).gain(i, 1) / window_.count();
    }
    Candidate candidate{scene_, meter_.gaussian_likelihood(scene_) + meter_.joint_gain(structures),
                        meter_.joint_gain(spectra), headroom};
    if (scene_.count(&Source::varies) > 1)
        candidate.likelihood += meter_.shared_noise_gain(meter_.time_cells(scene_));
    if ((spectra.array() > 0).count() > 1)
        candidate.spectral_gain += meter_.shared_noise_gain(meter_.bands(scene_, transforms_));
    return candidate;
}

/// What the models of source i add to a sample's log-likelihood, beyond a white Gaussian's.
double Fit::structure_gain(int i)
{
    const Source& source = scene_.sources[i];
    if (source.role == Role::trail) // at least half of it is another's signal
        return -std::log((1 + source.noise) / 2);
    double gain = source.varies ? meter_.time_cells(scene_).gain(i, source.span) : 0;
    if (source.prefix)
        gain += meter_.gate(i, *source.prefix).gain;
    gain /= window_.count();
    if (!source.has_shape)
        return gain;
    const Rings rings(meter_.outputs()[i], window_.length(), window_.layout().real);
    gain = std::max(gain, rings.gain(source.score_span));
    if (source.score.shape.off_line != 0 && !window_.layout().real) {
        const double on_line = source.history.on_line / source.history.energy();
        // Any signal stays on a line for as long as its span.
        const double chance = std::min(source.span / kernels::kLineBlock, 1.0);
        gain += std::max(std::log((1 - chance) / (1 + kNegligible - on_line * on_line)), 0.0) / 2;
    }
    return gain;
}

} // namespace amlss::linear
