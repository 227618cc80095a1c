#include "core/scoring/activity.h"

#include "core/scoring/line_kernels.h"

#include <cmath>

namespace amlss::scoring
{

namespace
{
constexpr int64_t kPause = 32;        // zeros; random keying hardly gives so many in a row
constexpr double kLeastChange = 1e-7; // of the power, from sample to sample; less is rounding
} // namespace

/// A burst is as long as a pause at least, since a gain would fit all the error of a lone pulse.
std::vector<Span> bursts(const Signal& sent, Span span)
{
    const auto is_zero = [](Sample sample) { return sample == Sample(); };
    const Sample *const start = sent.at(span.first), *const end = start + span.size();
    std::vector<Span> found;
    for (const Sample* on = start; (on = std::find_if_not(on, end, is_zero)) != end;) {
        const Sample* const off = std::search_n(std::min(on + kPause, end), end, kPause, Sample());
        found.push_back(Span{on - start, off - start}.moved(span.first));
        on = off;
    }
    return found;
}

double symbol_time(const Signal& sent, Span span)
{
    if (span.size() < 2)
        return 0;
    const Sample* const first = sent.at(span.first);
    const size_t count = span.size() - 1;
    const Moments sums = moments(first, first + 1, count);
    const double alike =
        std::abs(sums.cross[0]) / std::sqrt(sums.power[0] * energy(first + 1, count));
    return std::isfinite(alike) ? M_PI / std::sqrt(6 * std::max(1 - alike, kLeastChange)) : 0;
}

} // namespace amlss::scoring
