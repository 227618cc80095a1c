// Tells a copy of a source from another source.
#pragma once

#include "core/scene/meter.h"

namespace amlss::linear
{

/// An output is a copy if better ones explain this share of it, and a trail at twice that.
constexpr double kCopyShare = 0.25;

/// The share of output `a` that is the conjugate of output `b`, as IQ imbalance makes it.
double mirrored_share(kernels::Plane a, kernels::Plane b, const Window& window);

/// With more transmitters than outputs, two outputs hold the same one, and their envelopes then
/// move against each other. Sets each source's `shared`.
void measure_sharing(const Window& window, const kernels::Planes& outputs, Scene& scene);

/// The shares of one output that better ones explain.
struct Dependence {
    double echo = 0;  ///< Through a filter, or as their conjugates.
    double trail = 0; ///< With a gain that changes steadily: they move.
};

/// For each source of the scene that `meter` last listened to. Copies explain nothing.
class Dependences
{
public:
    Dependences(const Window& window, const Scene& scene, Meter& meter, Transforms& transforms);

    Dependence of(int i, const std::vector<int>& better) const;

    /// The share of output i that is output j through a filter.
    double filtered_share(int i, int j) const;

private:
    double trailing_share(int i, int j) const;

    const Window& window_;
    const Scene& scene_;
    const Meter& meter_;
    const Cells& bands_;
    Cells quarters_;
};

/// Whether two outputs that come and go hold one signal in some of these stretches of time.
bool is_crowded(const Scene& scene, const Cells& cells, const Meter& meter);

} // namespace amlss::linear
