#pragma once

#include "core/matrix.h"
#include "core/scene/source.h"

#include <functional>

namespace amlss::linear
{

/// A model of what the array hears: gains (x - dc) = columns s + white noise.
struct Scene {
    /// One over each input's relative noise amplitude; 0 for a faulty input.
    RealVector gains;
    bool has_fitted_gains = false; ///< Or else they are a guess.
    Vector dc;                     ///< Empty if there is none.
    std::vector<int> mirrored;     ///< The inputs that are faulty by having I and Q swapped.
    Crop crop;
    size_t fitted_on = 0; ///< The raw samples of the window in which it was found.

    Matrix columns; ///< For sources of unit power.
    Sources sources;

    double noise = 1;       ///< Its power, in the cropped band.
    double noise_span = 1;  ///< Its samples per independent one.
    double unevenness = 0;  ///< The variance of the floor's eigenvalues, over their squared mean.
    bool has_floor = false; ///< Some direction holds only noise, so that is measured.
    bool is_entangled = false; ///< Outputs are filters of each other, as echoes or mixtures are.
    bool is_crowded =
        false;      ///< At times, two outputs hold one signal: a source that has no column.
    Matrix outside; ///< The moments of what the crop leaves out; empty without one.

    int size() const { return sources.size(); }
    template <typename Holds>
    int count(Holds&& holds) const
    {
        return std::count_if(sources.begin(), sources.end(),
                             [&](const Source& source) { return std::invoke(holds, source); });
    }
    /// Whether there are senders, and this holds of each.
    template <typename Holds>
    bool all_senders(Holds&& holds) const
    {
        return count(&Source::is_sender) > 0 && count([&](const Source& source) {
                                                    return source.is_sender() &&
                                                           !std::invoke(holds, source);
                                                }) == 0;
    }
    /// The index of the source with this number, or -1.
    int find(int id) const
    {
        for (int i = 0; i < size(); ++i)
            if (sources[i].id == id)
                return i;
        return -1;
    }
    int live() const { return (gains.array() > 0).count(); }
    int floor_size() const { return live() - size(); }

    /// In the inputs' own units.
    Vector raw_column(int index) const
    {
        return (gains.array() > 0).select(columns.col(index).array() / gains.array(), 0);
    }
    /// A Gaussian that only one input hears may be that input's own noise.
    bool may_be_noise(int index) const
    {
        const auto powers = columns.col(index).cwiseAbs2();
        return !sources[index].has_structure() &&
               powers.maxCoeff() > (1 - kSameColumn) * powers.sum();
    }

    /// The noise's density, which no crop or filter changes.
    double raw_noise() const
    {
        return noise * noise_span * crop.decimation * live() / gains.squaredNorm();
    }

    /// The span of the quickest sender.
    double least_span() const
    {
        double least = HUGE_VAL;
        for (const Source& source : sources)
            if (source.is_sender())
                least = std::min(least, source.span);
        return least < HUGE_VAL ? least : 1;
    }

    void add(const Source& source, const Vector& column)
    {
        columns.conservativeResize(gains.size(), size() + 1);
        columns.col(size()) = column;
        sources.push_back(source);
    }

    void remove(int index)
    {
        remove_column(columns, index);
        sources.erase(sources.begin() + index);
    }
};

/// A floor of one direction may be a source, until an output proves that the noise is that low.
inline bool has_doubtful_floor(const Scene& scene)
{
    return scene.floor_size() == 1 && scene.size() > 0 && scene.count([](const Source& source) {
        return source.quiet ||
               (source.proven_error < kSharpError && source.noise < kLoudest * source.proven_error);
    }) == 0;
}

/// Whether each source is Gaussian from one moment to the next.
inline bool is_all_gaussian(const Scene& scene)
{
    return scene.count([](const Source& source) {
        return source.prefix || (source.has_shape && !source.varies);
    }) == 0;
}

} // namespace amlss::linear
