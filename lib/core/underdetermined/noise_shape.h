// Generalised Gaussian noise, whose density is proportional to exp(-(|e| / scale)^shape).
#pragma once

#include "core/types.h"

#include <array>

namespace amlss::underdetermined
{

/// Minus the log-density of such noise at unit variance, up to a constant, as a function of its
/// power p = |e|^2.
class NoisePenalty
{
public:
    NoisePenalty(double shape, bool real);

    struct Terms {
        float value, slope, curvature;
    };

    /// The penalty, and its first two derivatives by the power.
    Terms at(float power) const;

private:
    float half_shape_, inverse_square_scale_;
};

/// Finds the shape of greatest likelihood for recent residuals, whatever their scale.
class ShapeEstimator
{
public:
    explicit ShapeEstimator(bool real);

    /// Keeps the share `kept` of what was added so far.
    void fade(float kept);

    /// Takes the power of a residual that is scaled to about unit variance.
    void add(float power);

    /// From 0.5 to 8; 2 until there are residuals.
    double shape() const;

private:
    static constexpr int kBinsPerOctave = 4, kLowestOctave = -18, kBins = 28 * kBinsPerOctave;
    static constexpr int kShapesPerOctave = 8, kShapes = 4 * kShapesPerOctave + 1;

    static double shape_at(int index) { return std::exp2(double(index) / kShapesPerOctave - 1); }

    const double dimensions_;
    std::array<float, kBins> counts_{}; ///< A histogram over the log of the power.
    std::array<std::array<float, kBins>, kShapes> sizes_; ///< |e|^shape in each bin.
    std::array<double, kShapes> log_normalisers_;
};

} // namespace amlss::underdetermined
