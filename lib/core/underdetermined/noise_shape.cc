#include "core/underdetermined/noise_shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace amlss::underdetermined
{

namespace
{
constexpr double kFewestResiduals = 100; // fewer cannot tell one shape from another
} // namespace

NoisePenalty::NoisePenalty(double shape, bool real) : half_shape_(float(shape / 2))
{
    const double dimensions = real ? 1 : 2;
    inverse_square_scale_ =
        float(std::tgamma((dimensions + 2) / shape) / std::tgamma(dimensions / shape));
}

NoisePenalty::Terms NoisePenalty::at(float power) const
{
    const float value = std::pow(power * inverse_square_scale_, half_shape_);
    const float slope = half_shape_ * value / power;
    return {value, slope, (half_shape_ - 1) * slope / power};
}

ShapeEstimator::ShapeEstimator(bool real) : dimensions_(real ? 1 : 2)
{
    for (int index = 0; index < kShapes; ++index) {
        const double shape = shape_at(index), ratio = dimensions_ / shape;
        log_normalisers_[index] =
            std::log(shape / std::tgamma(ratio)) + ratio * (std::log(ratio) - 1);
        for (int bin = 0; bin < kBins; ++bin)
            sizes_[index][bin] =
                float(std::exp2(shape / 2 * ((bin + 0.5) / kBinsPerOctave + kLowestOctave)));
    }
}

void ShapeEstimator::fade(float kept)
{
    for (float& count : counts_)
        count *= kept;
}

void ShapeEstimator::add(float power)
{
    const float bin = (std::log2(power) - kLowestOctave) * kBinsPerOctave;
    counts_[int(std::min(float(kBins - 1), std::max(0.f, bin)))] += 1;
}

/// At its best scale, a shape's log-likelihood depends only on the mean of |e|^shape.
double ShapeEstimator::shape() const
{
    const double count = std::accumulate(counts_.begin(), counts_.end(), 0.0);
    if (count < kFewestResiduals)
        return 2;
    std::array<double, kShapes> log_likelihoods;
    for (int index = 0; index < kShapes; ++index) {
        const double sum =
            std::inner_product(counts_.begin(), counts_.end(), sizes_[index].begin(), 0.0);
        log_likelihoods[index] =
            log_normalisers_[index] - dimensions_ / shape_at(index) * std::log(sum / count);
    }
    return shape_at(int(std::max_element(log_likelihoods.begin(), log_likelihoods.end()) -
                        log_likelihoods.begin()));
}

} // namespace amlss::underdetermined
