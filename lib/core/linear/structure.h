// What the model x = A s + noise adds to each source's own score.
#pragma once

#include "core/linear/scene.h"

namespace amlss::linear
{

/// The noise in the source's output, per unit of noise level.
double noise_gain(const Subspace& subspace, const Source& source);

/// The noise power along any axis of the subspace: its floor or, if it has none, the most that
/// the sources allow.
double noise_level(const Subspace& subspace, const Sources& sources);

/// The most noise that the sources' densities allow, in the same unit.
double noise_level_bound(const Subspace& subspace, const Sources& sources);

/// Whether the source's own score puts more weight on the floor than its errors explain.
bool leans_on_floor(const Subspace& subspace, const Source& source);

/// The constant has the thinnest ring of all, so a score would draw an output onto it. This keeps
/// its share of unit whitened weights small.
inline void limit_constant(Eigen::Ref<Vector> v)
{
    constexpr double kMostConstant = 0.4;
    if (std::norm(v[0]) > kMostConstant * kMostConstant) {
        v[0] *= kMostConstant / std::abs(v[0]);
        auto rest = v.tail(v.size() - 1);
        rest *= std::sqrt(1 - kMostConstant * kMostConstant) / (rest.norm() + 1e-300);
    }
}

/// Sets each source's weights, noise and leak from its free weights.
///
/// The best weights lie among the signal axes, which is AMLSS's residual term, and their outputs
/// are correlated only through the noise. Each fact is weighed against the source's own score,
/// and yields where the score contradicts it.
class Structure
{
public:
    explicit Structure(const Layout& layout);
    void impose(const Subspace& subspace, Sources& sources);

private:
    void decorrelate(const Subspace& subspace, double level, Sources& sources, int i, int j);

    Matrix free_; // whitened, by source
    Vector improved_;
};

/// Sets each source's column.
void estimate_mixing(const Subspace& subspace, Sources& sources);

} // namespace amlss::linear
