// Where a port's waveform comes from: one transmitter has one direction, at all times and in all
// bands.
#pragma once

#include "core/audit/stretch.h"

namespace amlss::audit
{

/// Returns each port's gains to the antennas, as columns. A method may have taken the carriers out
/// of the ports `y`, so each block of them is first turned back into phase with the antennas.
Matrix follow_columns(const Stretch& stretch, Eigen::MatrixXcf& y);

/// The share of a port with this column that the best beamformer gives.
double received_share(const Stretch& stretch, const Vector& column);

/// The strongest waveform that the antennas hold outside all the ports' columns.
struct Remainder {
    Eigen::VectorXcf waveform; ///< Of unit power.
    double power = 0;          ///< 0 without a spare antenna.
};
Remainder remainder_beside(const Stretch& stretch, const Matrix& columns);

/// The peakedness of some values' powers: 1 for complex Gaussian ones, and k if only one in k of
/// them is not zero.
double concentration(const Eigen::Ref<const Eigen::VectorXcf>& values);

/// The moments of antennas and ports in equal runs of samples, or of frequencies.
class Cells
{
public:
    Cells(const Eigen::MatrixXcf& x, const Eigen::MatrixXcf& y, int count);

    /// The share of a port that the antennas predict, cell by cell, with its `column` nulled.
    /// `oversampling` of the rows make one independent one.
    double foreign_share(int port, const Vector& column, double oversampling) const;

private:
    struct Cell {
        Matrix xx, xy;
        RealVector energies, samples; ///< Of each port; the rows that carry its energy.
    };
    std::vector<Cell> cells_;
};

} // namespace amlss::audit
