#pragma once

#include "core/matrix.h"
#include "core/samples/layout.h"

namespace amlss::linear
{

/// The weights of all ports, and then of the rest, as kernels::beamform takes them.
struct Beams {
    static constexpr int kSilent = -1;

    /// Every port starts silent, and the rest as the first antenna.
    Beams(int num_ports, const Layout& layout)
        : weights((num_ports + 1) * (layout.inputs() + 1)), ids(num_ports, kSilent)
    {
        of(num_ports)[1 + layout.middle_tap() * layout.antennas] = 1;
    }

    int num_ports() const { return ids.size(); }
    int width() const { return weights.size() / (ids.size() + 1); }
    bool is_silent(int port) const { return ids[port] == kSilent; }

    /// A constant, and then a weight for each input.
    Eigen::Map<Eigen::VectorXcf> of(int port) { return {&weights[port * width()], width()}; }
    Eigen::Map<const Eigen::VectorXcf> of(int port) const
    {
        return {&weights[port * width()], width()};
    }

    void silence(int port)
    {
        of(port).setZero();
        ids[port] = kSilent;
    }

    std::vector<Sample> weights;
    std::vector<int> ids; ///< Of each port's source, or kSilent.
};

} // namespace amlss::linear
