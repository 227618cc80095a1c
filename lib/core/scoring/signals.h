// The vocabulary of scoring.
#pragma once

#include "core/types.h"

#include <algorithm>

namespace amlss::scoring
{

/// The samples from `first` up to `end`.
struct Span {
    int64_t first, end;

    int64_t size() const { return std::max<int64_t>(end - first, 0); }
    int64_t middle() const { return first + size() / 2; }
    Span moved(int64_t by) const { return {first + by, end + by}; }
    Span widened(int64_t by) const { return {first - by, end + by}; }
    Span within(Span other) const
    {
        return {std::max(first, other.first), std::min(end, other.end)};
    }
};

/// Spans of `size` samples. The last takes a remainder, unless that is a quarter as long or more.
inline std::vector<Span> cut(Span whole, int64_t size)
{
    std::vector<Span> parts;
    for (int64_t first = whole.first; first < whole.end; first = parts.back().end)
        parts.push_back({first, whole.end - first < size + size / 4 ? whole.end : first + size});
    return parts;
}

/// The part of a stream that is at hand. It is finite.
struct Signal {
    const Sample* samples;
    Span span;

    const Sample* at(int64_t time) const { return samples + (time - span.first); }

    /// With zeros for what is not at hand.
    void copy(Span wanted, Sample* out) const
    {
        std::fill_n(out, wanted.size(), Sample());
        if (const Span known = wanted.within(span); known.size())
            std::copy_n(at(known.first), known.size(), out + (known.first - wanted.first));
    }
};

struct Options {
    std::vector<Sample> constellation;
    int samples_per_symbol;
    double excess_bw;
    int64_t max_delay;
    int64_t piece; ///< In symbols. With 0, one gain and one delay hold for all samples.
};

/// A rise in the log-likelihood that chance gives once in ten million tries.
constexpr double kSignificant = 16;

} // namespace amlss::scoring
