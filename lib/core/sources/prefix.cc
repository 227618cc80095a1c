#include "core/sources/prefix.h"

#include "core/matrix.h"
#include "core/numerics/chance.h"

namespace amlss::linear
{

namespace
{
/// A prefix takes this share of its symbol, or between.
constexpr double kShortestPrefix = 1 / 40.0, kLongestPrefix = 1 / 3.0;

/// A period shows only if the window holds this many.
constexpr size_t kFewestPeriods = 6;

/// The harmonics of the symbol rate that are summed to find it: those of the main lobe of a
/// prefix of an eighth.
constexpr int kHarmonics = 8;

Sample at(kernels::Plane y, size_t t)
{
    return {y.re[t], y.im[t]};
}

/// The lag of the highest peak in the autocorrelation that stands clear of its surroundings.
size_t find_lag(kernels::Plane y, size_t length, double span, Transforms& transforms)
{
    const size_t first = kSurprise * span + 4, last = length / (kFewestPeriods + 1);
    if (last <= first)
        return 0;
    Fft& fft = transforms.forward(y, length);
    Eigen::Map<Eigen::ArrayXcf> bins(fft.bins(), power_of_two(length));
    bins = (bins.abs2() / float(bins.size() * length)).cast<Sample>();
    fft.inverse();
    Eigen::Index lag;
    const double peak =
        Eigen::Map<Eigen::ArrayXcf>(fft.time() + first, last - first).abs2().maxCoeff(&lag);
    return peak * length / span > kSurprise + std::log(last) ? first + lag : 0;
}

double find_period(kernels::Plane y, size_t length, size_t lag, Transforms& transforms)
{
    const size_t size = 2 * power_of_two(length);
    Fft& fft = transforms.of_size(size);
    std::fill_n(fft.time(), size, Sample());
    for (size_t t = 0; t + lag < length; ++t)
        fft.time()[t] = at(y, t + lag) * std::conj(at(y, t));
    fft.forward();
    double best = -1, period = 0;
    const double lowest = size * (1 - kLongestPrefix) / lag;
    for (double rate = lowest; rate < size * (1 - kShortestPrefix) / lag;
         rate += 0.25 / kHarmonics) {
        double sum = 0;
        for (int harmonic = 1; harmonic <= kHarmonics; ++harmonic) {
            const double where = harmonic * rate, beyond = where - size_t(where);
            for (const size_t sign : {size_t(1), size - 1})
                sum += (1 - beyond) * std::norm(fft.bins()[sign * size_t(where) & (size - 1)]) +
                       beyond * std::norm(fft.bins()[sign * size_t(where + 1) & (size - 1)]);
        }
        if (sum > best)
            std::tie(best, period) = std::pair(sum, size / rate);
    }
    return period;
}
} // namespace

std::optional<Prefix> find_prefix(kernels::Plane y, size_t length, double span,
                                  Transforms& transforms)
{
    const size_t lag = find_lag(y, length, span, transforms);
    if (lag == 0)
        return {};
    const double period = find_period(y, length, lag, transforms);
    Folder folder;
    const auto gain_of = [&](double tried) {
        return folder.find_gate(y, length, {lag, tried}).gain;
    };
    // Most periods are whole numbers of samples.
    const double gain = gain_of(period), whole_gain = gain_of(std::round(period));
    if (std::max(gain, whole_gain) < span * (chance_gain(2) + std::log(length)))
        return {};
    return Prefix{lag, whole_gain + kSurprise > gain ? std::round(period) : period};
}

Gate Folder::find_gate(kernels::Plane y, size_t length, const Prefix& prefix)
{
    if (length < prefix.lag + 2 * prefix.period)
        return {};
    // Running sums over two turns of the period, so that a gate may wrap round.
    const size_t phases = prefix.period;
    products_.assign(2 * phases + 1, 0);
    powers_.assign(2 * phases + 1, 0);
    for (size_t turn = 0, start = 0; start + prefix.lag < length;
         start = std::lround(++turn * prefix.period))
        for (size_t k = 0; k < std::min(phases, length - prefix.lag - start); ++k) {
            const Sample early = at(y, start + k), late = at(y, start + k + prefix.lag);
            products_[k + 1] += late * std::conj(early);
            powers_[k + 1] += (std::norm(early) + std::norm(late)) / 2;
        }
    std::copy_n(&products_[1], phases, &products_[phases + 1]);
    std::copy_n(&powers_[1], phases, &powers_[phases + 1]);
    for (size_t k = 1; k <= 2 * phases; ++k) {
        products_[k] += products_[k - 1];
        powers_[k] += powers_[k - 1];
    }

    Gate gate;
    const double turns = (double(length) - prefix.lag) / prefix.period;
    for (size_t size = std::max<size_t>(2, phases * kShortestPrefix);
         size < phases * kLongestPrefix; size += 1 + size / 6) {
        const auto squared_correlation = [&](size_t first) {
            return std::norm(products_[first + size] - products_[first]) /
                   (std::pow(powers_[first + size] - powers_[first], 2) + 1e-30);
        };
        double most = 0;
        size_t best = 0;
        for (size_t first = 0; first < phases; ++first)
            if (const double share = squared_correlation(first); share > most)
                std::tie(most, best) = std::pair(share, first);
        const Complex inside = products_[best + size] - products_[best];
        const double rest = std::norm(products_[phases] - inside) /
                            std::pow(powers_[phases] - powers_[best + size] + powers_[best], 2);
        const double gain = -turns * size * std::log(1 + 1e-6 - std::min(most, 1.0));
        if (gain > gate.gain && rest < most / 4)
            gate = {double(best), double(size), Sample(inside / std::abs(inside)),
                    1 - std::sqrt(std::min(most, 1.0)), gain};
    }
    return gate;
}

size_t gather_differences(const kernels::Planes& y, int rows, size_t length, const Prefix& prefix,
                          const Gate& gate, kernels::Planes& differences)
{
    differences.reserve(rows, length);
    size_t count = 0;
    for (int row = 0; row < rows; ++row) {
        const kernels::Plane in = y[row], out = differences[row];
        count = 0;
        for (size_t turn = 0, t; (t = std::lround(turn * prefix.period + gate.first)) < length;
             ++turn)
            for (const size_t last = t + gate.length; t < last && t + prefix.lag < length; ++t) {
                const Sample d =
                    (at(in, t + prefix.lag) - gate.turn * at(in, t)) * float(M_SQRT1_2);
                out.re[count] = d.real();
                out.im[count++] = d.imag();
            }
        std::fill(out.re + count, out.re + kernels::Planes::padded(count), 0);
        std::fill(out.im + count, out.im + kernels::Planes::padded(count), 0);
    }
    return count;
}

} // namespace amlss::linear
