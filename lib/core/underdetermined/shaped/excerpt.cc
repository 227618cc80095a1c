#include "core/underdetermined/shaped/excerpt.h"

#include <algorithm>

namespace amlss::shaped
{

namespace
{
constexpr float kLargest = 1e4; // a scaled sample beyond it is a fault, whose square could overflow
constexpr int kSlack = 6;       // symbols, for timing, clock error and the filters' padding
} // namespace

int Excerpt::margin(const Modulation& modulation)
{
    return int((kRunIn + modulation.reach + kSlack) * modulation.period);
}

Excerpt::Excerpt(const Span& tape, int64_t from, int64_t to, double scale,
                 const Modulation& modulation)
    : from(from), to(to), start(from - margin(modulation))
{
    const int64_t tape_end = tape.time + tape.count, end = to + margin(modulation);
    const double edge = modulation.reach * modulation.period;
    sound_from = std::max<double>(from, tape.time + edge);
    sound_to = std::min<double>(to, tape_end - edge);
    x.setZero((end - start + kSamplesPerStep - 1) / kSamplesPerStep * kSamplesPerStep,
              tape.antennas);
    const int64_t first = std::max(start, tape.time), count = std::min(end, tape_end) - first;
    const float factor = float(scale);
    for (int a = 0; a < tape.antennas && count > 0; ++a) {
        const float* const in = reinterpret_cast<const float*>(tape.x[a] + (first - tape.time));
        std::transform(in, in + 2 * count, reinterpret_cast<float*>(&x(first - start, a)),
                       [=](float part) {
                           part *= factor;
                           return std::abs(part) < kLargest ? part : 0.f;
                       });
    }
    powers = x.colwise().squaredNorm().cast<double>() / x.rows();
}

double scale_for(const Span& tape, int64_t from, int64_t to)
{
    std::vector<float> sizes;
    const int64_t end = std::min<int64_t>(to - tape.time, tape.count);
    for (int64_t at = std::max<int64_t>(from - tape.time, 0); at < end; ++at) {
        float size = 0;
        for (int a = 0; a < tape.antennas; ++a)
            if (const float part = std::abs(tape.x[a][at].real()) + std::abs(tape.x[a][at].imag());
                std::isnormal(part))
                size = std::max(size, part);
        if (size > 0)
            sizes.push_back(size);
    }
    if (sizes.empty())
        return 0;
    const auto middle = sizes.begin() + sizes.size() / 2;
    std::nth_element(sizes.begin(), middle, sizes.end());
    return 1. / *middle;
}

} // namespace amlss::shaped
