// A source that repeats itself now and then, as OFDM does in its cyclic prefix.
#pragma once

#include "core/numerics/transforms.h"

#include <optional>

namespace amlss::linear
{

struct Prefix {
    size_t lag;    ///< From a sample to its repeat.
    double period; ///< From one prefix to the next.
};

/// The part of each period in which a signal repeats.
struct Gate {
    double first = 0, length = 0; ///< In samples, within the first period.
    Sample turn = 1;              ///< y(t + lag) = turn y(t) there.
    double error = 1;             ///< The share of its power that does not repeat.
    double gain = 0;              ///< The log-likelihood of the whole window, over a Gaussian's.
};

/// `span` is the samples of `y` per independent one.
std::optional<Prefix> find_prefix(kernels::Plane y, size_t length, double span,
                                  Transforms& transforms);

class Folder
{
public:
    /// The gate that explains most of `y`. It is empty unless the rest of the period repeats less.
    Gate find_gate(kernels::Plane y, size_t length, const Prefix& prefix);

private:
    std::vector<Complex> products_;
    std::vector<double> powers_;
};

/// Puts (y(t + lag) - turn y(t)) / sqrt(2), for each t in the gate, in `differences`: all but the
/// source that repeats. Returns how many there are, and pads them.
size_t gather_differences(const kernels::Planes& y, int rows, size_t length, const Prefix& prefix,
                          const Gate& gate, kernels::Planes& differences);

} // namespace amlss::linear
