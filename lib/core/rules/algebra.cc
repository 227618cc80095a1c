#include "core/rules/algebra.h"

#include <algorithm>

namespace amlss::rules
{

namespace
{
constexpr double kRoundingPower = 1e-14; // of a float, relative to the strongest direction
constexpr double kWeakestPower = 1e-7;   // bounds the gain with which an empty direction starts
constexpr double kUsualShare = 0.9;      // of the snapshots, which hold no impulse
constexpr double kImpulseSize = 3; // times the largest usual snapshot, which no signal reaches
} // namespace

SmallMatrix product(const SmallMatrix& a, const SmallMatrix& b)
{
    return a.lazyProduct(b);
}

template <typename Gain>
SmallMatrix SingularValues::rescaled(const SmallMatrix& wide, Gain&& gain)
{
    gram_ = product(wide, wide.adjoint());
    axes_.compute(gram_);
    SmallMatrix rows = product(axes_.vectors().adjoint(), wide);
    for (int k = 0; k < rows.rows(); ++k)
        rows.row(k) *= gain(std::max(axes_.values()[k], 0.0));
    return product(axes_.vectors(), rows);
}

SmallMatrix SingularValues::pseudo_inverse(const SmallMatrix& wide)
{
    const auto inverse = [&](double power) {
        return power > kRoundingPower * axes_.values()[0] ? 1 / power : 0;
    };
    return rescaled(wide, inverse).adjoint();
}

SmallMatrix SingularValues::capped(const SmallMatrix& wide, double limit)
{
    return rescaled(wide, [&](double power) { return limit / std::max(limit, std::sqrt(power)); });
}

SmallMatrix whitener(Matrix snapshots, int num_sources)
{
    RealVector sizes = snapshots.colwise().norm();
    double* const usual = sizes.data() + int(kUsualShare * sizes.size());
    std::nth_element(sizes.data(), usual, sizes.data() + sizes.size());
    for (auto snapshot : snapshots.colwise())
        snapshot *= std::min(1.0, kImpulseSize * *usual / snapshot.norm());
    linear::Eigenvectors axes(snapshots.rows());
    axes.compute(snapshots * snapshots.adjoint() / double(snapshots.cols()));
    const RealVector& powers = axes.values();
    SmallMatrix weights = axes.vectors().leftCols(num_sources).adjoint();
    for (int k = 0; k < num_sources; ++k)
        weights.row(k) /= std::sqrt(std::max(powers[k], kWeakestPower * powers[0]));
    return weights;
}

} // namespace amlss::rules
