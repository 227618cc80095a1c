// The loops over samples: pulses and carriers.
#pragma once

#include "core/types.h"

namespace amlss::shaped
{

/// A filter at `phases` delays within one sample. Each tap is stored twice, for I and for Q.
struct FilterBank {
    static constexpr int kTapsPerStep = 8; ///< Fill the widest vector.

    int phases = 0;
    int length = 0; ///< Taps at each delay: a multiple of kTapsPerStep.
    int lead = 0;   ///< Taps before the centre.
    std::vector<float> taps;
};

/// Evenly spaced times, in samples.
struct Instants {
    double first, spacing;
    int count;

    double operator[](int index) const { return first + index * spacing; }
};

/// The filter's output at each instant.
void filter_at(const FilterBank& bank, const Sample* in, const Instants& instants, Sample* out);

/// Adds a pulse for each symbol that is not zero.
void add_pulses(const FilterBank& bank, const Sample* symbols, const Instants& instants,
                Sample* out);

/// out[t] += gain exp(j frequency t) in[t], for a `count` that is a multiple of kSamplesPerStep.
void add_turning(const Sample* in, Complex gain, double frequency, int count, Sample* out);
constexpr int kSamplesPerStep = 16;

} // namespace amlss::shaped
