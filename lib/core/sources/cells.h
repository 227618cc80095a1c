// Gaussian sources whose levels differ from cell to cell, in time or in frequency.
#pragma once

#include "core/samples/window.h"

namespace amlss::linear
{

/// The mean of y y^H over each of some equal stretches of the outputs.
class Cells
{
public:
    /// Stretches of time, each of many independent samples of this span.
    void cut_time(const kernels::Planes& y, int rows, const Window& window, double span);

    /// Bands of `spectra`, narrower for signals of a longer span.
    void cut_spectra(const kernels::Planes& spectra, int rows, size_t size, double count,
                     double span = 1);

    void cut(const kernels::Planes& y, int rows, size_t padded_length, size_t cell);

    int size() const { return counts_.size(); }
    double count(int cell) const { return counts_[cell]; }
    Eigen::Map<const Matrix> moments(int cell) const
    {
        return {moments_.data() + size_t(cell) * rows_ * rows_, rows_, rows_};
    }
    double power(int cell, int row) const { return moments(cell)(row, row).real(); }

    /// The log-likelihood of a unit-power row with a level for each cell, over that with one. It is
    /// 0 if chance explains it, for samples of this span.
    double gain(int row, double span) const;

    /// The power of a row in its lowest cells.
    double lowest(int row, double span) const;

private:
    int rows_ = 0;
    std::vector<Complex> moments_;
    std::vector<double> counts_;
};

/// Puts the bins of each row in `spectra`, from -0.5 cycles a sample up and with the row's mean
/// power, and returns how many there are.
size_t take_spectra(const kernels::Planes& y, int rows, const Window& window,
                    Transforms& transforms, kernels::Planes& spectra);

/// A signal's samples per independent one, from its bins.
double span_in_time(kernels::Plane spectrum, size_t size);

/// Where a unit-power signal lies, of which `error` is white noise.
struct Occupancy {
    Band band;
    double share = 1;   ///< Of the bins.
    double outside = 0; ///< The power in the others.
};
Occupancy find_occupancy(kernels::Plane spectrum, size_t size, double error, const Crop& crop);

} // namespace amlss::linear
