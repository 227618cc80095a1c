// What a signal's envelope shows.
#pragma once

#include "core/bursts/algebra.h"
#include "core/kernels/planes.h"
#include "core/sources/score.h"

namespace amlss::bursts
{

/// Fits the separator's radial score to short signals of one length, and of about unit power.
class RadialFit
{
public:
    void set_length(Time length);

    /// Where the signal goes.
    kernels::Plane signal() const { return rows_[0]; }

    linear::Score score(double span);

private:
    Time length_ = 0;
    kernels::Planes rows_; // the second is one where the signal is
    std::vector<Sample> lines_;
};

/// The log of a signal's power while it is on, whatever its duty, and that estimate's variance.
struct Level {
    Level(kernels::Plane y, Time length);

    double value, variance;
};

/// Whether a signal keeps one frequency, whatever its level does.
bool is_carrier(kernels::Plane y, Time length);

/// How much two signals are on at once: 1 if they are independent, and 0 if they take turns.
double overlap_of(kernels::Plane a, kernels::Plane b, Time length);

/// Whether two levels differ by more than chance, and by enough to matter.
bool differ(const Level& one, const Level& other, double span);

/// Whether the level of some stretch differs so from that of the rest.
bool is_uneven(kernels::Plane y, Time length);

} // namespace amlss::bursts
