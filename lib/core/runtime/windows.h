#pragma once

#include "core/search/search.h"

namespace amlss::linear
{

/// The searches after a change end with this many first windows.
constexpr size_t kRecentWindows = 8;

/// A scene in no doubt is checked on this many samples, and one in doubt searched on up to this
/// many, at the rate that it is learned at.
constexpr size_t kSurveyLength = 4096, kLongestSearch = 32768;

inline uint64_t before(uint64_t position, uint64_t samples)
{
    return position - std::min(position, samples);
}

/// The senders that are on the air, and of which this holds.
template <typename Holds>
int count_heard(const Scene& scene, Holds&& holds)
{
    return scene.count([&](const Source& source) {
        return source.is_sender() && !source.quiet && std::invoke(holds, source);
    });
}

inline int count_heard(const Scene& scene)
{
    return count_heard(scene, &Source::is_sender);
}

/// Whether a source has been heard for long enough to be held through later searches.
inline bool is_known(const Source& source, double raw_samples, const Crop& crop)
{
    // A ring shows the column in each sample, however slowly it turns.
    const double span =
        std::min(source.span, source.is_thin_ring() ? kSurveyLength / 48.0 : HUGE_VAL);
    const double needed =
        std::max<double>(kFewestIndependent * span, kRecentWindows * kShortestWindow);
    return source.is_resolved() &&
           raw_samples >=
               std::min<double>(needed * crop.decimation,
                                std::max<double>(kLongestSearch, kRecentWindows * kShortestWindow *
                                                                     crop.decimation));
}

} // namespace amlss::linear
