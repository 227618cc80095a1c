#pragma once

#include "core/scene/scene.h"

namespace amlss::linear
{

/// The minimum-error beamformer of a scene. For one size of scene, it does not allocate.
struct Combiner {
    /// Also sets each source's `noise`.
    void aim(Scene& scene);

    /// The share of output i that is its source, at unit level. It is also the output's power.
    double signal(int i) const { return std::max(1 - error(i, i).real(), 1e-9); }

    Matrix weights;             ///< The outputs are weights^H (gains x).
    Matrix error;               ///< The covariance of their errors.
    Matrix basis;               ///< Orthonormal, of the columns' span.
    Matrix inverse;             ///< inverse columns is the identity.
    Matrix root;                ///< basis = columns root
    double log_determinant = 0; ///< Of the inputs' modelled covariance.

private:
    Matrix gram_, factor_, adjoint_;
};

/// Whether a column, in the inputs' own units, lies apart from all of the scene's.
inline bool is_new_direction(const Scene& scene, const Combiner& combiner, const Vector& column,
                             double least_share = kSameColumn)
{
    const auto seen = scene.gains.cwiseProduct(column);
    return combiner.basis.adjoint().lazyProduct(seen).squaredNorm() <
           (1 - least_share) * seen.squaredNorm();
}

/// Sets each source's `leak` and `variance`. `covariance(i, j)`, for i < j, is that of the errors
/// (C(i, j), conj(C(j, i))) in columns (1 + C).
template <typename Covariance>
void tally_leaks(Scene& scene, Covariance&& covariance)
{
    for (Source& source : scene.sources)
        source.leak = source.variance = 0;
    const auto add = [](Source& into, Source& from, const Eigen::Matrix2d& errors) {
        // Nothing parts two Gaussians, so the weaker is taken for noise.
        if (!into.is_sender() || (!from.is_sender() && !into.has_structure()))
            return;
        const Eigen::Vector2d slope(1 - into.noise, -into.noise);
        const double leak = std::min(slope.dot(errors * slope) * (1 - from.noise) /
                                         std::max(1 - into.noise, into.band_share / 4),
                                     2 * kUnknown);
        into.leak += leak;
        from.variance = std::max(from.variance, leak);
    };
    for (int j = 1; j < scene.size(); ++j)
        for (int i = 0; i < j; ++i) {
            const Eigen::Matrix2d errors = covariance(i, j);
            add(scene.sources[i], scene.sources[j], errors);
            add(scene.sources[j], scene.sources[i], errors.reverse());
        }
}

} // namespace amlss::linear
