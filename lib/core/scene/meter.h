#pragma once

#include "core/scene/combiner.h"
#include "core/scene/evidence.h"
#include "core/sources/cells.h"

namespace amlss::linear
{

/// Measures a scene against a window. For one size of scene, it does not allocate.
class Meter
{
public:
    /// Forms the outputs, and sets each source's `level` and `quiet`.
    void listen(const Window& window, Scene& scene, const Combiner& combiner);

    /// Of the window last listened to, under each source's models.
    const Evidence& weigh(Scene& scene, Transforms& transforms);

    /// Scaled to unit power.
    const kernels::Planes& outputs() const { return outputs_; }
    double power(int i) const { return covariance_(i, i).real(); }
    Complex correlation(int i, int j) const { return correlation_(i, j); }
    const RadialSums& radial_sums(int i) const { return sums_[i]; }

    /// The mean power in a direction of the floor, apart from what the outputs predict.
    double floor_power() const { return floor_power_; }

    /// The variance of that power among the floor's directions, over its square.
    double floor_unevenness() const { return floor_unevenness_; }

    /// The moments of the floor, apart from what the outputs predict.
    const Matrix& floor_moments() const { return floor_; }

    /// Applies the score of source i to its output. The result is valid until the next call.
    kernels::Plane scored(const Source& source, int i, kernels::ErrorSums& sums);

    /// The Gaussian part of a sample's log-likelihood.
    double gaussian_likelihood(const Scene& scene) const;

    /// The sum of what each output's structure gains. What two outputs share counts once.
    double joint_gain(RealVector gains) const;

    /// What cells gain beyond their outputs' own levels: where those are low, their noise
    /// correlates them.
    double shared_noise_gain(const Cells& cells) const;

    const Cells& time_cells(const Scene& scene);
    const Cells& bands(const Scene& scene, Transforms& transforms);

    /// Valid after bands().
    const kernels::Planes& spectra() const { return spectra_; }

    Gate gate(int i, const Prefix& prefix)
    {
        return folder_.find_gate(outputs_[i], window_->length(), prefix);
    }

private:
    void remove_crosstalk(RealVector& powers);
    void measure_floor(const Scene& scene);
    void add_score(Scene& scene, int i);
    void add_partition(const Scene& scene, const Cells& cells, bool Source::* has_levels);
    template <typename HasOwnLevel>
    void add_cell(const Scene& scene, const Eigen::Ref<const Matrix>& moments, double count,
                  bool counts_spans, HasOwnLevel&& has_own_level, Evidence& evidence);

    const Window* window_ = nullptr;
    const Combiner* combiner_ = nullptr;
    Evidence evidence_, partition_;
    RealMatrix misfits_; // above the diagonal; below it, the cells that they are summed over
    Matrix moments_, raw_weights_, cross_, covariance_, correlation_, inside_, root_, scaled_,
        floor_, adjoint_, heard_;
    Vector products_;
    RealVector amplitudes_, powers_, own_powers_, levels_;
    double floor_power_ = 0, floor_unevenness_ = 0;

    kernels::Planes outputs_, errors_, spectra_, differences_;
    std::vector<RadialSums> sums_;
    std::vector<Sample> lines_;
    size_t lines_per_source_ = 0;
    Cells time_cells_, bands_, gate_cell_;
    bool has_time_cells_ = false, has_bands_ = false;
    Folder folder_;
};

} // namespace amlss::linear
