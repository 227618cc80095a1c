// The sample loops of fitting one signal to another with a gain that moves along a line.
#pragma once

#include "core/types.h"

namespace amlss::scoring
{

/// middle + slope t, where t runs from -1/2 to 1/2 over the samples.
struct Line {
    Complex middle, slope;
};

struct Moments {
    double power[3] = {};  ///< The sums of |x|^2 t^k
    Complex cross[2] = {}; ///< The sums of conj(x) y t^k

    /// The gain that takes x closest to y.
    Line fit(bool sloped) const;
    /// The energy of x times that gain.
    double explained(const Line& gain) const
    {
        return (std::conj(gain.middle) * cross[0] + std::conj(gain.slope) * cross[1]).real();
    }
};

Moments moments(const Sample* x, const Sample* y, size_t count);

inline double energy(const Sample* x, size_t count)
{
    return moments(x, x, count).power[0];
}

/// out = y - gain x. Returns its energy.
double subtract(const Sample* x, const Sample* y, const Line& gain, Sample* out, size_t count);

/// out = residual / gain, which is not finite where there is no gain.
void divide(const Sample* residual, const Line& gain, Sample* out, size_t count);

} // namespace amlss::scoring
