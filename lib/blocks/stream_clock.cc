#include "blocks/stream_clock.h"

#include "core/checks.h"

#include <algorithm>
#include <cmath>

namespace gr::amlss
{

namespace
{
const pmt::pmt_t kTime = pmt::intern("rx_time"), kRate = pmt::intern("rx_rate"),
                 kFrequency = pmt::intern("rx_freq");

/// A rate outside these is no radio's.
constexpr double kLeastRate = 1e-3, kMostRate = 1e12;

bool is_finite_number(const pmt::pmt_t& value)
{
    return (pmt::is_real(value) && std::isfinite(pmt::to_double(value))) || pmt::is_integer(value);
}

/// Whole seconds and their fraction.
bool is_time(const pmt::pmt_t& value)
{
    if (!pmt::is_tuple(value) || pmt::length(value) != 2)
        return false;
    const pmt::pmt_t seconds = pmt::tuple_ref(value, 0), fraction = pmt::tuple_ref(value, 1);
    return (pmt::is_uint64(seconds) || (pmt::is_integer(seconds) && pmt::to_long(seconds) >= 0)) &&
           is_finite_number(fraction) && pmt::to_double(fraction) >= 0 &&
           pmt::to_double(fraction) < 1e18;
}
} // namespace

/// Without an rx_time tag, time counts from the first sample.
stream_clock::stream_clock(double sample_rate)
    : d_rate_is_given(sample_rate != 0), d_marks{{0, 0, 0, true, sample_rate, nullptr}}
{
    ::amlss::require(!d_rate_is_given || (sample_rate >= kLeastRate && sample_rate <= kMostRate),
                     "sample_rate must be a number of hertz, or 0 to follow rx_rate tags, not ",
                     sample_rate);
}

stream_clock::mark stream_clock::mark::moved_to(uint64_t later) const
{
    const double elapsed = fraction + (rate ? (later - sample) / rate : 0);
    const double whole = std::floor(elapsed);
    return {later,
            seconds + uint64_t(whole),
            elapsed - whole,
            has_time && (rate || later == sample),
            rate,
            frequency};
}

void stream_clock::note(const gr::tag_t& tag)
{
    mark next = d_marks.back().moved_to(tag.offset);
    if (pmt::eq(tag.key, kTime) && is_time(tag.value)) {
        next.seconds = pmt::to_uint64(pmt::tuple_ref(tag.value, 0));
        next.fraction = pmt::to_double(pmt::tuple_ref(tag.value, 1));
        next.has_time = true;
    } else if (pmt::eq(tag.key, kRate) && is_finite_number(tag.value) && !d_rate_is_given)
        next.rate = std::clamp(pmt::to_double(tag.value), kLeastRate, kMostRate);
    else if (pmt::eq(tag.key, kFrequency))
        next.frequency = tag.value;
    else
        return;
    d_marks.push_back(next);
}

pmt::pmt_t stream_clock::stamped(pmt::pmt_t metadata, uint64_t sample) const
{
    const auto after = std::upper_bound(d_marks.begin() + 1, d_marks.end(), sample,
                                        [](uint64_t at, const mark& m) { return at < m.sample; });
    const mark now = std::prev(after)->moved_to(sample);
    if (now.has_time && now.rate)
        metadata = pmt::dict_add(
            metadata, kTime,
            pmt::make_tuple(pmt::from_uint64(now.seconds), pmt::from_double(now.fraction)));
    if (now.rate)
        metadata = pmt::dict_add(metadata, kRate, pmt::from_double(now.rate));
    return now.frequency ? pmt::dict_add(metadata, kFrequency, now.frequency) : metadata;
}

void stream_clock::forget_before(uint64_t sample)
{
    while (d_marks.size() > 1 && d_marks[1].sample <= sample)
        d_marks.pop_front();
}

} // namespace gr::amlss
