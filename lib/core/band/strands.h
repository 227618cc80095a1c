#pragma once

#include "core/band/grid.h"
#include "core/numerics/eigenvectors.h"

namespace amlss::wideband
{

/// One transmitter may leave a gap of this many cells, as a pager's two tones do at 2.4 MS/s.
constexpr int kBridgedCells = 6;

/// Follows directions of arrival from cell to cell. A strand is a run of cells whose signal
/// subspaces all hold one direction: a transmitter's band, whatever lies beside or over it.
class Strands
{
public:
    /// Each cell's moments will be the mean of `count` independent samples, with noise of power 1.
    Strands(int num_antennas, double count);

    /// Takes the cells in rising order. Those left out are empty.
    void add(int cell, const Matrix& moments);

    /// Ends the sweep, and returns the strands' cells.
    std::vector<Cells> finish();

private:
    struct Strand {
        int first;
        std::vector<double> powers;         ///< In each of its cells.
        Vector at_peak;                     ///< Its direction where it is strongest.
        double weight = 0, most_weight = 0; ///< The SNR that its direction rests on.

        bool is_line = false;

        int end() const { return first + int(powers.size()); }
    };

    /// The axes of one cell that stand above the noise.
    struct Subspace {
        Matrix axes;
        RealVector powers;
    };

    void carry_on(const Subspace& subspace);
    void begin_new(int cell, const Subspace& subspace);
    void take_in(const Subspace& subspace, int index);
    void end_all();
    void join_neighbours();
    const linear::Eigenvectors& axes_of(const Matrix& hermitian);

    const double count_, least_to_go_on_, least_to_begin_;
    std::vector<linear::Eigenvectors> solvers_; // by size
    std::vector<Strand> live_, ended_;          // the eldest first
    Matrix directions_;                         // of the live ones, each apart from its elders
};

} // namespace amlss::wideband
