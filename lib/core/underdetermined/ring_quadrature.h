#pragma once

#include "core/underdetermined/ring_kernel.h"
#include "core/underdetermined/small_matrix.h"

namespace amlss::underdetermined
{

/// Lays the paths of a RingProblem where a channel's posterior has its mass.
class RingQuadrature
{
public:
    RingQuadrature(int sources, int num_paths);

    /// `precision` is that of each source's prior, were it Gaussian: 1 if nothing is known. It
    /// steers the paths, and cancels from the posterior because every |s| is 1.
    void fit(const Gains& gains, const Small& whitener, const Small& whitened_mixing,
             const PerSource& precision);

    const RingProblem& problem() const { return problem_; }

    /// What the kernel leaves out of each sample's log-likelihood.
    double log_scale() const { return log_scale_; }

private:
    /// A point of a low-discrepancy set, for a level whose phase is vague or well determined.
    struct Node {
        Sample anywhere;      ///< Uniform on the ring.
        float deviation;      ///< Nearly standard normal...
        float log_sparseness; ///< ...and minus the log of its density.
    };

    void place_level(int level, double concentration);
    void place_last_level(double concentration);
    void price_steps();
    RingProblem::Step& step(int path, int level) { return problem_.steps[path * sources_ + level]; }

    const int sources_;
    std::vector<Node> nodes_; ///< Paths x levels.
    RingProblem problem_;
    double log_scale_ = 0;
};

} // namespace amlss::underdetermined
