// Gaussian sources whose variances differ from point to point.
#pragma once

#include "core/underdetermined/planes.h"

namespace amlss::underdetermined
{

struct Mixing {
    int antennas, sources;
    Table<Sample, kMostAntennas, kMostSources> entries;
};

/// s = V A^H (A V A^H + N)^-1 x at each point, where V holds the sources' `variances` and N the
/// antennas' `noise`.
void wiener_filter(const Mixing& mixing, Inputs x, const Planes& variances, const Planes& noise,
                   int count, Outputs s);

/// Short-time spectra in one row for each antenna: `stride` points for each instant. Points that
/// are zero do not count; each instant ends with one, and an instant of them lies at either end.
struct Spectra {
    Inputs x;
    int stride;   ///< A multiple of kMaxLanes.
    int instants; ///< Without the two at the ends.
};

/// Sets each source's variance to the local power along its column, which has unit length, and
/// `leftover` to the local power that the best single column leaves, or 0 where points do not
/// count. `work` has two rows for each source, and two more.
void start_variances(const Mixing& mixing, const Spectra& spectra, Planes& work, Planes& variances,
                     float* leftover);

/// One fixed-point step towards the variances that best explain each point's neighbourhood.
void refine_variances(const Mixing& mixing, const Spectra& spectra, float noise, Planes& work,
                      Planes& variances);

/// Sums over points. The terms are those of complex Gaussians.
struct SpectralSums {
    float count, log_likelihood;
    Table<Sample, kMostAntennas, kMostSources> slope; ///< By the conjugate of the mixing.
    std::array<float, kMostSources> stiffness; ///< A column's Fisher information, summed across it.
    std::array<float, kMostSources> recovered, missed;
};

/// Writes the posterior means of the `count` points from `first` on, and their sums.
void estimate_spectra(const Mixing& mixing, Inputs x, const Planes& variances, float noise,
                      int first, int count, Outputs s, SpectralSums& sums);

} // namespace amlss::underdetermined
