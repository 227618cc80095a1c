#pragma once

#include "core/matrix.h"
#include "core/numerics/transforms.h"
#include "core/samples/crop.h"
#include "core/samples/layout.h"

namespace amlss::linear
{

/// The share by which Window raises each input's power. It stands in for noise where a simulation
/// has none, and lies 90 dB down, below any radio's.
constexpr double kLoading = 1e-9;

/// The fewest samples that anything is learned from, and the step of all lengths.
constexpr size_t kShortestWindow = 32;

/// A run of samples to learn from, with gaps left out.
class Window
{
public:
    explicit Window(const Layout& layout);

    void load(Inputs in, size_t length);

    /// Takes samples [first, last) of another window.
    void load(const Window& other, size_t first, size_t last);

    /// An input that is dead at the end counts as dead throughout. Where one was dead before, the
    /// samples are left out.
    void drop_outages();

    /// Leaves out samples that lie far from the others, and measures the spans.
    void drop_impulses();

    /// The sums of (1, x) (1, x)^H over what the last drop_impulses() left out.
    const Matrix& impulse_sums() const { return impulse_sums_; }

    /// The runs of samples that are left out.
    double count_gaps() const;

    /// Leaves out stretches in which nothing is sent, if the rest is far louder. They would make
    /// every mixture look sharp. Returns their mean power, or infinity.
    double drop_silence();

    /// The share of its energy that its last eighth holds.
    double late_share() const;

    /// Zeroes the inputs that the conjugates of the others predict far better than the others do.
    std::vector<int> drop_mirrored_inputs();

    void subtract(const Vector& offsets);
    void crop(const Crop& crop, Transforms& transforms);

    const Layout& layout() const { return layout_; }
    size_t length() const { return length_; }
    size_t padded() const { return kernels::Planes::padded(length_); }

    /// One where a sample is kept, and zero elsewhere.
    const float* present() const { return samples_[0].re; }
    double count() const { return count_; }
    double count(size_t first, size_t last) const;
    bool usable() const { return count_ > 2 * layout_.inputs() && 2 * count_ >= kShortestWindow; }

    /// The means of x x^H and of x, over the samples kept.
    auto moments() const { return sums_.bottomRightCorner(layout_.inputs(), layout_.inputs()); }
    auto mean() const { return sums_.col(0).tail(layout_.inputs()); }

    /// Whether an input is dead, or only repeats an earlier one.
    bool is_faulty(int input) const;

    /// Whether moments of these inputs, on `count` independent samples, correlate them.
    bool holds_signal(const Matrix& moments, double count) const;

    /// Samples per independent one of the noise: above 1 if it is narrow.
    double noise_span() const { return noise_span_; }

    /// The same for the first input as it is, which its strongest signal rules.
    double signal_span() const { return signal_span_; }

    Complex mean_of(kernels::Plane signal) const;

    /// The mean of x conj(signal).
    Vector correlation_with(kernels::Plane signal) const;

    /// Puts weights^H x in `outputs`.
    void project(const Matrix& weights, kernels::Planes& outputs) const;

private:
    void close();
    void take_moments();
    double mirror_gain(int input) const;

    const Layout layout_;
    kernels::Planes samples_, whitened_; // row 0 is present()
    size_t length_ = 0;
    double count_ = 0, noise_span_ = 1, signal_span_ = 1;
    Matrix sums_, whitening_, impulse_sums_;
    mutable std::vector<Sample> narrow_weights_;
};

/// The span of a signal, from its correlation at lag 1.
double span_of(kernels::Plane signal, size_t padded_length);

} // namespace amlss::linear
