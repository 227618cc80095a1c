#include "core/linear/search.h"

#include "core/kernels/second_order.h"
#include "core/linear/copies.h"
#include "core/linear/extraction.h"

namespace amlss::linear
{

namespace
{
/// Only its power shows a Gaussian source, so it must stand this far above the noise.
constexpr double kGaussianPower = 3;

/// Impulsive noise is spiky too, so a spiky source must stand this far above it.
constexpr double kSpikyPower = 2;

/// Standard deviations by which the floor's kurtosis must differ from that of noise.
constexpr double kFloorSigmas = 3;

/// With fewer samples, unequal noise could explain away a real source.
constexpr double kSamplesToFitNoise = 200;

bool is_spiky(const Source& source, bool real)
{
    return kurtosis(source.history) > (real ? 3 : 2);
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

    void run(Structure& structure)
    {
        subspace_.analyse(window_.moments(), window_.count() / window_.noise_colour());
        sources_ = extraction_.separate(subspace_.rank());
        if (subspace_.floor_size() > 0)
            search_floor();
        fit_noise();
        extraction_.separate_by_spectra(sources_);
        drop_faint();
        if (subspace_.floor_size() == 0) {
            meter_.listen(window_, sources_);
            for (size_t i = 0; i < sources_.size(); ++i)
                sources_[i].spectral_floor = meter_.spectral_floor(window_, i);
        }
        structure.impose(subspace_, sources_);
        const size_t with_copies = sources_.size();
        drop_copies(window_, meter_, sources_);
        if (sources_.size() < with_copies)
            structure.impose(subspace_, sources_);
    }

private:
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
    void search_floor()
    {
        const size_t before = count_non_gaussian();
        const int size = subspace_.floor_size();
        const bool is_signal = any_leans_on_floor() ||
                               noise_level_bound(subspace_, sources_) < subspace_.floor_level() / 3;
        const bool allow_spiky = is_signal || before == 0;
        const double sigmas = floor_kurtosis();
        if (!(is_signal || sigmas < -kFloorSigmas || (allow_spiky && sigmas > kFloorSigmas) ||
              (before < sources_.size() && size <= 2)))
            return;
        Sources found = non_gaussian(extraction_.separate(subspace_.live()));
        found.erase(std::remove_if(found.begin(), found.end(),
                                   [&](const Source& source) {
                                       return !allow_spiky && is_faint(source, kSpikyPower) &&
                                              is_spiky(source, window_.layout().real);
                                   }),
                    found.end());
        if (found.size() > before || (found.size() == before && is_signal && size == 1))
            adopt_with_remainder(std::move(found));
    }

    /// Takes these sources, and as Gaussian ones the principal axes of the rest that stand out.
    void adopt_with_remainder(Sources found)
    {
        const int live = subspace_.live(), size = live - found.size();
        int strong = 0;
        if (size > 0) {
            const Matrix rest =
                orthogonal_complement(whitened(subspace_, found).middleRows(1, live));
            Eigenvectors axes(size); // of the noise gain, so the weakest axis comes first
            axes.compute(rest.adjoint() *
                         subspace_.powers().segment(1, live).cwiseInverse().asDiagonal() * rest);
            const double level =
                std::min(1 / axes.values()[0], noise_level_bound(subspace_, found));
            const double least = kGaussianPower * subspace_.chance_spread(size) * level;
            strong = (axes.values().array() * least < 1).count();
            Matrix columns = Matrix::Zero(window_.layout().rows(), strong);
            columns.middleRows(1, live) = rest * axes.vectors().rightCols(strong);
            for (Source& source : extraction_.measure(columns))
                found.push_back(std::move(source));
        }
        sources_ = std::move(found);
        subspace_.set_rank(sources_.size());
    }

    void fit_noise()
    {
        if (subspace_.count() < kSamplesToFitNoise ||
            (count_non_gaussian() == size_t(subspace_.rank()) && !any_leans_on_floor()))
            return;
        Sources certain = non_gaussian(sources_);
        if (subspace_.explain_rest_as_noise(whitened(subspace_, certain)))
            sources_ = std::move(certain);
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
            const bool spiky = subspace_.floor_size() && is_spiky(source, window_.layout().real);
            if (!is_faint(source, source.gaussian ? kGaussianPower * chance
                                  : spiky         ? kSpikyPower
                                                  : 0))
                kept.push_back(source);
        }
        sources_ = std::move(kept);
    }

    const Window& window_;
    Meter& meter_;
    Subspace& subspace_;
    Sources& sources_;
    Extraction extraction_;
};
} // namespace

void search(const Window& window, Meter& meter, Structure& structure, Scene& scene)
{
    Search(window, meter, scene).run(structure);
}

} // namespace amlss::linear
