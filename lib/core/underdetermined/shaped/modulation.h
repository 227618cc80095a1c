// What all the transmitters share: phase-shift keying under a root-raised-cosine pulse.
#pragma once

#include "core/underdetermined/shaped/kernels.h"

namespace amlss::shaped
{

class Modulation
{
public:
    Modulation(int order, double samples_per_symbol, double excess_bw);

    /// The inner product of two pulses that lie `symbols` apart, which is under `reach` + 2, on
    /// carriers that are in phase midway and part by `beat` radians in a symbol.
    float overlap(float symbols, float beat) const
    {
        const Overlap& near = overlaps_[int(std::abs(symbols) * kOverlapSteps + 0.5f)];
        return near.plain - beat * beat * near.bend;
    }

    const int order;
    const double period; ///< Nominal samples per symbol.
    const double excess;
    const int reach;                  ///< Symbols to each side at which a pulse has died away.
    const std::vector<Sample> points; ///< The roots of unity.
    const FilterBank pulse;           ///< Of unit energy.
    const FilterBank slope;           ///< The pulse's derivative by its delay in samples.
    const double slope_energy;

private:
    static constexpr int kOverlapSteps = 2048; // for each symbol: errors lie 65 dB down

    struct Overlap {
        float plain, bend;
    };
    std::vector<Overlap> overlaps_;
};

} // namespace amlss::shaped
