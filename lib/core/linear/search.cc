#include "core/linear/search.h"

#include "core/kernels/second_order.h"
#include "core/linear/copies.h"
#include "core/linear/extraction.h"
#include "core/linear/noise_bounds.h"
#include "core/linear/sharing.h"

namespace amlss::linear
{

namespace
{
/// Only its power shows a Gaussian source, so it must stand this far above the noise.
constexpr double kGaussianPower = 3;

/// Impulsive noise is spiky too, so a spiky source must stand this far above it.
constexpr double kSpikyPower = 2;

/// Below this, at an SINR of about -5 dB, any output would be amplified noise.
constexpr double kLeastPower = 1.3;

/// Standard deviations by which the floor's kurtosis must differ from that of noise.
constexpr double kFloorSigmas = 3;

/// A floor this many times above the noise that the sources allow must be a signal.
constexpr double kFloorIsSignal = 3;

/// With fewer samples, unequal noise could explain away a real source.
constexpr double kSamplesToFitNoise = 200;

/// Impulses leave noise smoother than this merit, which keying and deep silences exceed.
constexpr double kSharp = 1.5;

/// More Gaussian sources than this are not tried beside unequal noise.
constexpr int kMostGaussians = 3;

/// A known source whose leak is below this share of its noise is in use, and keeps its delay.
constexpr double kSettledLeak = 0.3;

/// A mean with this share of an output, or this many times what chance gives, is no sign of DC.
constexpr double kHarmlessMean = 0.001, kChanceMean = 12;

bool is_spiky(const Source& source, const Layout& layout)
{
    return kurtosis(source.history) > layout.gaussian_kurtosis() && source.score.merit < kSharp;
}

Sources non_gaussian(Sources sources)
{
    sources.erase(std::remove_if(sources.begin(), sources.end(),
                                 [](const Source& source) { return source.gaussian; }),
                  sources.end());
    return sources;
}

class Search
{
public:
    Search(const Window& window, Meter& meter, Scene& scene)
        : window_(window), meter_(meter), subspace_(scene.subspace), sources_(scene.sources),
          extraction_(window, scene.subspace, meter)
    {
    }

    void run(const Sources& earlier, Structure& structure)
    {
        for (const bool mean_is_dc : {false, true}) {
            subspace_.analyse(window_.moments(), window_.count() / window_.noise_colour(),
                              mean_is_dc);
            sources_ = extraction_.separate(subspace_.rank());
            if (subspace_.floor_size() > 0)
                search_floor(earlier.size() == size_t(subspace_.live()));
            if (!subspace_.has_carrier() || mean_is_carrier())
                break;
        }
        extraction_.compare_with(earlier, sources_);
        subspace_.set_rank(std::max<int>(subspace_.rank(), sources_.size()));
        sort_out_gaussians();
        extraction_.separate_by_spectra(sources_);
        bound_noise(sources_);
        drop_faint();
        structure.impose(subspace_, sources_);
        const size_t with_copies = sources_.size();
        drop_copies(window_, meter_, sources_);
        const bool filters = window_.layout().taps > 1;
        for (Source& source : sources_)
            if (filters && (source.identity < 0 || source.leak > kSettledLeak * source.noise))
                extraction_.centre_in_time(source);
        const bool is_full = subspace_.floor_size() == 0 && !filters;
        if (is_full)
            measure_sharing(window_, meter_, sources_);
        if (filters || is_full || sources_.size() < with_copies)
            structure.impose(subspace_, sources_);
    }

private:
    /// A mean among the signals is a source's own if a floor shows that it lies there, and if that
    /// source is the simpler for it: on a line through the origin, or on a ring around it.
    bool mean_is_carrier() const
    {
        const auto owns_its_mean = [&](const Source& source) {
            const double mean = std::norm(source.weights.dot(window_.moments().col(0)));
            const double off_line = 1 - source.history.on_line / source.history.energy();
            return mean < kHarmlessMean + kChanceMean * source.colour / window_.count() ||
                   (!window_.layout().real && off_line < (1 - mean) / 2) ||
                   kurtosis(source.history) - 1 < mean * (1 - mean);
        };
        return subspace_.floor_size() > 0 &&
               std::all_of(sources_.begin(), sources_.end(), owns_its_mean);
    }

    /// One axis of floor may yet turn out to be a source.
    void bound_noise(Sources& sources)
    {
        if (subspace_.floor_size() > 1)
            return;
        meter_.listen(window_, sources);
        for (size_t i = 0; i < sources.size(); ++i) {
            sources[i].ring_noise = ring_noise(window_, meter_.output(i));
            if (subspace_.floor_size() == 0)
                sources[i].spectral_floor = spectral_floor(window_, meter_.output(i));
        }
    }

    bool floor_is_even() const
    {
        return subspace_.powers()[1 + subspace_.rank()] <
               subspace_.chance_spread(subspace_.floor_size()) * subspace_.floor_level();
    }

    /// Sources of opposite kurtosis hide from floor_kurtosis(). This is dearer, so it is kept for
    /// floors that are small or uneven.
    bool floor_has_structure()
    {
        const int first = 1 + subspace_.rank(), size = subspace_.floor_size();
        if (size > (floor_is_even() ? 2 : 4))
            return false;
        const Sources axes = extraction_.rotate(first, size);
        return std::any_of(axes.begin(), axes.end(), [&](const Source& axis) {
            return !axis.gaussian && !is_spiky(axis, window_.layout());
        });
    }

    size_t count_non_gaussian() const
    {
        return std::count_if(sources_.begin(), sources_.end(),
                             [](const Source& source) { return !source.gaussian; });
    }

    bool any_leans_on_floor() const
    {
        return std::any_of(sources_.begin(), sources_.end(),
                           [&](const Source& source) { return leans_on_floor(subspace_, source); });
    }

    /// Mardia's kurtosis of the floor's axes, in standard deviations from that of noise.
    double floor_kurtosis()
    {
        const double size = subspace_.floor_size(), spread = window_.layout().real ? 2 : 1;
        kernels::Planes& z = meter_.scratch();
        window_.project(subspace_.whitening().middleCols(1 + subspace_.rank(), size), size, z);
        const double squared = kernels::drop_above(1e30f, z, size, z, 0, window_.padded()).squared;
        const double expected = size * (size + spread);
        return (squared / window_.count() - expected * (1 - 2 / window_.count())) /
               std::sqrt(2 * spread * spread * expected / subspace_.count());
    }

    /// With as many sources as inputs, the lowest axes are no floor. Searches them too if there
    /// is any sign of that.
    void search_floor(bool was_full)
    {
        const size_t before = count_non_gaussian();
        const int size = subspace_.floor_size();
        bound_noise(sources_);
        const bool is_signal = any_leans_on_floor() || noise_level_bound(subspace_, sources_) <
                                                           subspace_.floor_level() / kFloorIsSignal;
        // A thin ring measures the noise itself. If that is the floor, the floor is noise.
        const bool confirmed =
            std::any_of(sources_.begin(), sources_.end(),
                        [](const Source& source) { return source.is_thin_ring(); });
        if (confirmed && !is_signal && !was_full && before == sources_.size() && size > 1 &&
            floor_is_even())
            return;
        const bool allow_spiky = is_signal || before == 0;
        const double sigmas = floor_kurtosis();
        // One axis has no other to show that it is a floor.
        if (!(is_signal || was_full || (size == 1 && !confirmed) || sigmas < -kFloorSigmas ||
              (allow_spiky && sigmas > kFloorSigmas) || (size <= 2 && before < sources_.size()) ||
              floor_has_structure()))
            return;
        Sources found = non_gaussian(extraction_.separate(subspace_.live()));
        found.erase(std::remove_if(found.begin(), found.end(),
                                   [&](const Source& source) {
                                       return !allow_spiky && is_faint(source, kSpikyPower) &&
                                              is_spiky(source, window_.layout());
                                   }),
                    found.end());
        bound_noise(found);
        if (found.size() > before || (found.size() == before && is_signal && size == 1))
            adopt_with_remainder(std::move(found));
    }

    /// The principal axes of what some sources leave, strongest first.
    struct Remainder {
        Matrix axes; // whitened
        RealVector powers;
    };

    Remainder remainder(const Sources& sources) const
    {
        const int live = subspace_.live(), size = live - sources.size();
        Remainder rest{Matrix::Zero(window_.layout().rows(), size), RealVector(size)};
        if (size == 0)
            return rest;
        const Matrix basis =
            orthogonal_complement(whitened(subspace_, sources).middleRows(1, live));
        Eigenvectors noise_gains(size);
        noise_gains.compute(
            basis.adjoint() *
            (subspace_.powers().segment(1, live).cwiseInverse().asDiagonal() * basis));
        rest.axes.middleRows(1, live) = basis * Matrix(noise_gains.vectors().rowwise().reverse());
        rest.powers = noise_gains.values().reverse().cwiseInverse();
        return rest;
    }

    int count_strong(const Remainder& rest, double level) const
    {
        const double least = kGaussianPower * subspace_.chance_spread(rest.powers.size()) * level;
        return (rest.powers.array() > least).count();
    }

    void adopt(Sources certain, const Matrix& gaussian_axes)
    {
        sources_ = std::move(certain);
        for (Source& source : extraction_.measure(gaussian_axes))
            sources_.push_back(std::move(source));
    }

    /// Takes these sources, and as Gaussian ones the axes of the rest that stand out.
    void adopt_with_remainder(Sources found)
    {
        const Remainder rest = remainder(found);
        const double level = std::min(rest.powers.size() ? rest.powers.minCoeff() : 0,
                                      noise_level_bound(subspace_, found));
        adopt(std::move(found), rest.axes.leftCols(count_strong(rest, level)));
        subspace_.set_rank(sources_.size());
    }

    /// Gaussian outputs may be noise of unequal power, or mix such noise with a source.
    void sort_out_gaussians()
    {
        const int count = sources_.size() - count_non_gaussian();
        if (count == 0 && !any_leans_on_floor())
            return;
        const Sources certain = non_gaussian(sources_);
        const Remainder rest = remainder(certain);
        const int strong = count_strong(rest, noise_level(subspace_, sources_));
        if (subspace_.count() >= kSamplesToFitNoise)
            for (int kept = 0; kept <= std::clamp(count - 1, 0, std::min(strong, kMostGaussians));
                 ++kept) {
                Sources tried = certain;
                for (Source& source : extraction_.measure(rest.axes.leftCols(kept)))
                    tried.push_back(std::move(source));
                if (subspace_.explain_rest_as_noise(whitened(subspace_, tried))) {
                    sources_ = std::move(tried);
                    return;
                }
            }
        if (strong < count)
            adopt(certain, rest.axes.leftCols(strong));
    }

    bool is_faint(const Source& source, double least_power) const
    {
        return least_power * noise_level(subspace_, sources_) * noise_gain(subspace_, source) > 1;
    }

    void drop_faint()
    {
        const double chance = subspace_.chance_spread(subspace_.floor_size() + 1);
        Sources kept;
        for (const Source& source : sources_) {
            const bool spiky = subspace_.floor_size() && is_spiky(source, window_.layout());
            if (!is_faint(source, source.gaussian ? kGaussianPower * chance
                                  : spiky         ? kSpikyPower
                                                  : kLeastPower))
                kept.push_back(source);
        }
        if (subspace_.floor_size() == 0 && kept.size() < sources_.size())
            subspace_.set_rank(subspace_.live() - 1);
        sources_ = std::move(kept);
    }

    const Window& window_;
    Meter& meter_;
    Subspace& subspace_;
    Sources& sources_;
    Extraction extraction_;
};
} // namespace

void search(const Window& window, const Sources& earlier, Meter& meter, Structure& structure,
            Scene& scene)
{
    Search(window, meter, scene).run(earlier, structure);
}

} // namespace amlss::linear
