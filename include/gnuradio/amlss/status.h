#pragma once

#include <complex>
#include <vector>

namespace gr::amlss
{

/// A matrix as a list of rows.
using matrix = std::vector<std::vector<std::complex<float>>>;

/// What a separator knows about the scene.
struct status {
    /// The SINR reported for a port without a source.
    static constexpr float no_sinr_db = -100;

    std::vector<bool> active;   ///< Per port: it carries a source.
    std::vector<bool> locked;   ///< Per port: its source is told apart from the others.
    std::vector<float> sinr_db; ///< Per port: the estimated SINR.
    matrix mixing;              ///< Antennas x ports.
    matrix demixing;            ///< Ports x (antennas * taps); empty for a nonlinear method.
    std::vector<int> bad_antennas;
    float model_fit = 0; ///< From 0 to 1: how well the method's model explains the samples.
};

} // namespace gr::amlss
