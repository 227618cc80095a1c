#include "core/linear/floor_test.h"

#include "core/linear/weight_filter.h"

namespace amlss::linear
{

namespace
{
/// A frame whose floor has an axis this much above, or a mean this far below, is a new scene.
constexpr double kRise = 0.9, kFall = 0.3;

/// Moving sources spill onto the floor in bursts, up to this many times what they usually do.
constexpr double kUnrest = 20;

/// These balance when one frame in ten is a surprise.
constexpr double kLoosening = 1.1, kTightening = 0.99;
} // namespace

void FloorTest::start(const Subspace& subspace)
{
    on_floor_.resize(subspace.moments().rows());
    floor_moments_.resize(subspace.floor_size(), subspace.floor_size());
    scatter_ = 1;
    unrest_ = 0;
}

bool FloorTest::rejects(const Subspace& subspace, const Window& frame, double count)
{
    const int size = subspace.floor_size();
    surprise_ = 0;
    if (size == 0)
        return false;
    const auto axes = subspace.whitening().middleCols(1 + subspace.rank(), size);
    for (int axis = 0; axis < size; ++axis) {
        on_floor_.noalias() = frame.moments().adjoint().lazyProduct(axes.col(axis));
        floor_moments_.col(axis).noalias() = axes.adjoint().lazyProduct(on_floor_);
    }
    const double level = floor_moments_.trace().real() / size;
    floor_moments_.diagonal().array() -= 1;
    // Under noise alone, this is `sampling` times a chi-squared with size^2 degrees of freedom.
    const double distance = floor_moments_.squaredNorm();
    const double sampling = 1 / count + 1 / subspace.count();
    surprise_ = distance / ((size * size + 6 * size + 4) * sampling * scatter_);
    const double chance = (3 * size * size + 6 * size + 6) * sampling * scatter_;
    if (!(level > kFall && distance < kRise * kRise + chance + kUnrest * unrest_))
        return true;
    unrest_ += (std::max(distance - size * size * sampling, 0.0) - unrest_) / kTrendFrames;
    return false;
}

void FloorTest::loosen()
{
    scatter_ *= kLoosening;
}

void FloorTest::tighten()
{
    scatter_ = std::max(1.0, kTightening * scatter_);
}

} // namespace amlss::linear
