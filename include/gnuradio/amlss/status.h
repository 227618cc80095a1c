#pragma once

#include <complex>
#include <string>
#include <vector>

namespace gr::amlss
{

/// A matrix as a list of rows.
using matrix = std::vector<std::vector<std::complex<float>>>;

/// A range of frequencies, in cycles per sample.
struct band {
    float centre = 0;
    float width = 1;
};

/// What a separator knows about the scene.
struct status {
    /// The SINR reported for a port without a source.
    static constexpr float no_sinr_db = -100;

    std::vector<bool> active;   ///< Per port: it carries a source.
    std::vector<bool> locked;   ///< Per port: its SINR is no more than 4 dB too high.
    std::vector<float> sinr_db; ///< Per port: the estimated SINR.
    matrix mixing;              ///< Antennas x ports.
    matrix demixing;            ///< Ports x (antennas * taps); empty for a nonlinear method.
    std::vector<int> bad_antennas;
    float model_fit = 0; ///< From 0 to 1: how well the method's model explains the samples.

    std::vector<std::string> state;  ///< Per port: "locked", or why it is not.
    std::vector<band> bands;         ///< Per port: where its source lies.
    std::vector<float> band_sinr_db; ///< Per port: the estimated SINR inside that band.
    std::vector<int> source_ids;     ///< Per port: the number of its transmitter, or -1.
};

} // namespace gr::amlss
