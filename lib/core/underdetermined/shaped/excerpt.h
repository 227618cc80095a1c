// A part of the stream, made fit to compute with.
#pragma once

#include "core/underdetermined/shaped/modulation.h"
#include "core/underdetermined/span.h"

#include <Eigen/Core>

namespace amlss::shaped
{

using Samples = Eigen::MatrixXcf; ///< A column for each channel.
using underdetermined::Span;

/// Symbols that are detected on each side of an excerpt, so that the beam has settled inside it.
constexpr int kRunIn = 24;

/// The samples from `from` to `to` and a margin around them, scaled. Those that are not finite, or
/// that `tape` does not hold, are zero.
struct Excerpt {
    Excerpt(const Span& tape, int64_t from, int64_t to, double scale, const Modulation& modulation);

    static int margin(const Modulation& modulation);

    double centre() const { return (from + to) / 2.; }

    int64_t from, to;
    int64_t start;               ///< The time of the first row.
    double sound_from, sound_to; ///< Pulses between these times lie whole on the tape.
    Samples x;
    Eigen::VectorXd powers; ///< Of each antenna.
};

/// What brings the typical sample to a size near 1; zero for silence.
double scale_for(const Span& tape, int64_t from, int64_t to);

} // namespace amlss::shaped
