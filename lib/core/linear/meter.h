#pragma once

#include "core/linear/source.h"
#include "core/linear/window.h"

namespace amlss::linear
{

/// Takes the readings of sources on a window.
class Meter
{
public:
    explicit Meter(const Layout& layout);

    /// Forms the sources' outputs and the sums in their readings.
    void listen(const Window& window, const std::vector<Source*>& sources);
    void listen(const Window& window, Sources& sources);

    /// Completes the reading of the `index`th source heard, under its score, and returns the
    /// colour of its gradient.
    double take_gradient(const Window& window, int index);

    /// Replaces the gradients of the Gaussian sources heard by what their spectra say.
    void compare_spectra(const Window& window);

    /// The `index`th output.
    kernels::Plane output(int index) const { return outputs_[index]; }

    /// Room for outputs, valid until the next listen().
    kernels::Planes& scratch() { return outputs_; }

private:
    void listen(const Window& window);

    std::vector<Source*> heard_;
    Matrix weights_;
    kernels::Planes outputs_, error_;
    std::vector<Sample> lines_;
    size_t lines_per_source_ = 0;
};

} // namespace amlss::linear
