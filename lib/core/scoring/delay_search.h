// Where in a port a sent signal may be, to the nearest sample.
#pragma once

#include "core/numerics/transforms.h"
#include "core/scoring/signals.h"

#include <array>

namespace amlss::scoring
{

class DelaySearch
{
public:
    /// Two delays within `reach` of `centre`: the peak of the signals' correlation, and that of
    /// their turns of phase, which a carrier offset or fast fading does not wipe out.
    std::array<int64_t, 2> peaks(const Signal& sent, const Signal& port, Span span, int64_t centre,
                                 int64_t reach);

private:
    void transform(const Signal& signal, Span span, bool turns, Fft& fft);

    linear::Transforms transforms_;
    std::vector<Sample> excerpt_, sent_bins_;
};

} // namespace amlss::scoring
