// Finds the sources in a stack, one after another.
#pragma once

#include "core/echoes/stack.h"
#include "core/lock.h"
#include "core/sources/prefix.h"

namespace amlss::echoes
{

/// One transmitter, with all its paths.
struct Source {
    int id = -1;
    Filter probe;  ///< Gives the output that shows its structure best.
    Filter filter; ///< Gives its port's output, at unit power.
    bool has_shape = false, is_spiky = false;
    std::optional<linear::Prefix> prefix;

    Matrix responses; ///< Antennas x frequencies: what it is known again by.
    Vector column;    ///< Its strongest path.
    Vector reference; ///< A prefix's source comes out as this sum of the antennas hears it.

    double noise = 1; ///< The share of its output that is not the source, but for the leak.
    double leak = 0;  ///< The share that the error of its weights adds.
    size_t shortest_window = 0, found_in = 0; ///< That its structure needs, and was sought in.
    bool is_mixture = false, is_mirror_image = false;
    gr::amlss::band band;
    double band_share = 1;

    // In the stack that it was last found in.
    Vector v;
    Image image;

    bool has_structure() const { return has_shape || prefix; }
};

/// The power on all antennas that a steady drift leaves unexplained of a source, in Rayleigh
/// fading.
inline double bend_of(const Source& source)
{
    return 1.2 * source.image.drift * source.image.drift / (source.image.power + 1e-300);
}

/// From 0 to 1: how well two sources' responses agree, whatever filter lies between them.
double alikeness(const Source& a, const Source& b, const Matrix& whitening);

/// A source that grew out of a `known` one has its number. The `prefixes` were heard lately.
std::vector<Source> extract(Stack& stack, const std::vector<Source>& known,
                            const std::vector<linear::Prefix>& prefixes,
                            linear::Transforms& transforms);

} // namespace amlss::echoes
