#pragma once

#include "core/kernels/planes.h"
#include "core/linear/layout.h"
#include "core/matrix.h"

namespace amlss::linear
{

/// A run of samples to learn from, with impulses and gaps taken out.
class Window
{
public:
    explicit Window(const Layout& layout);

    /// Empties the window, and makes room for `capacity` samples.
    void begin(size_t capacity);
    void append(Inputs in, size_t count);

    /// Drops outliers and takes the moments. More samples may be appended afterwards.
    void close();

    const Layout& layout() const { return layout_; }
    size_t length() const { return length_; }
    size_t capacity() const { return capacity_; }
    size_t padded() const { return kernels::Planes::padded(length_); }

    /// Row 0 is one where a sample is kept. Elsewhere all rows are zero.
    const kernels::Planes& samples() const { return samples_; }
    double count() const { return count_; }
    bool usable() const { return count_ >= 2 * layout_.rows() && count_ >= 16; }

    /// The mean of x x^H over the samples kept.
    const Matrix& moments() const { return moments_; }

    /// Samples per independent sample of the noise: above 1 if it is narrowband or real.
    double noise_colour() const { return noise_colour_; }

    /// Whether the first and the last eighth each hold much that the other lacks.
    bool ends_differ() const;

    /// Puts conj(weights)^T x, for the first `count` columns, in `outputs`.
    void project(const Matrix& weights, int count, kernels::Planes& outputs) const;

private:
    void take_moments();
    bool drop_outliers();

    const Layout layout_;
    kernels::Planes samples_, whitened_;
    size_t length_ = 0, capacity_ = 0;
    double count_ = 0, noise_colour_ = 1;
    Matrix moments_, whitening_;
    mutable std::vector<Sample> narrow_weights_;
};

/// Samples per independent sample of a product of two signals, from their lag-1 correlations.
double colour_of(double product_of_correlations);

/// The share by which Window raises each input's power. It stands in for noise where a simulation
/// has none, and lies 90 dB down, below any radio's.
constexpr double kLoading = 1e-9;

} // namespace amlss::linear
