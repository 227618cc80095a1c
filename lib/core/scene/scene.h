#pragma once

#include "core/matrix.h"
#include "core/scene/source.h"

namespace amlss::linear
{

/// A model of what the array hears: gains (x - dc) = columns s + white noise.
struct Scene {
    /// One over each input's relative noise amplitude; 0 for a faulty input.
    RealVector gains;
    Vector dc; ///< Empty if there is none.
    Crop crop;

    Matrix columns; ///< For sources of unit power.
    Sources sources;

    double noise = 1;       ///< Its power, in the cropped band.
    double noise_span = 1;  ///< Its samples per independent one.
    bool has_floor = false; ///< Some direction holds only noise, so that is measured.
    Matrix outside;         ///< The moments of what the crop leaves out; empty without one.

    int size() const { return sources.size(); }
    int live() const { return (gains.array() > 0).count(); }
    int floor_size() const { return live() - size(); }

    /// In the inputs' own units.
    Vector raw_column(int index) const
    {
        return (gains.array() > 0).select(columns.col(index).array() / gains.array(), 0);
    }
    double raw_noise() const { return noise * live() / gains.squaredNorm(); }

    /// The span of the quickest source.
    double least_span() const
    {
        double least = HUGE_VAL;
        for (const Source& source : sources)
            least = std::min(least, source.span);
        return sources.empty() ? 1 : least;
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

/// A source that was heard before, with its column in the inputs' own units.
struct Remembered {
    Source source;
    Vector column;
};

} // namespace amlss::linear
