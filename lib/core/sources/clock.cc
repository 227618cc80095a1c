#include "core/sources/clock.h"

#include "core/kernels/second_order.h"
#include "core/matrix.h"
#include "core/numerics/chance.h"
#include "core/sources/rings.h"

namespace amlss::linear
{

namespace
{
/// A clock is looked for in this many samples at most, and must tick this often in them.
constexpr size_t kMostSamples = 4096, kFewestSymbols = 96;

/// Samples a symbol at which a cubic through four of them is exact to 45 dB.
constexpr int kFineness = 4;

/// A root raised cosine of one of these is within 30 dB of one of any usual excess bandwidth.
constexpr double kExcessBandwidths[] = {0.22, 0.35, 0.5, 1};

using Bins = Eigen::ArrayXcf;

/// The signal at `size` points, from its bins about `centre`, each weighted by `gain(offset)`.
template <typename Gain>
Eigen::Map<Bins> resampled(const Bins& bins, double centre, int reach, size_t size,
                           Transforms& transforms, Gain&& gain)
{
    Fft& fft = transforms.of_size(size);
    std::fill_n(fft.bins(), size, Sample());
    const long middle = std::lround(centre);
    for (long k = -reach; k < reach; ++k)
        fft.bins()[k & (size - 1)] =
            bins[(middle + k) & (bins.size() - 1)] * float(gain(middle + k - centre));
    fft.inverse();
    return {fft.time(), Eigen::Index(size)};
}

/// The sum of values[t] exp(-j 2 pi cycles t / size).
Complex line_at(const Eigen::ArrayXf& values, double cycles)
{
    using Run = Eigen::Array<float, kernels::Planes::kPadding, 1>;
    const double angle = -2 * M_PI * cycles / values.size();
    const Run angles = Run::LinSpaced(0, angle * (Run::SizeAtCompileTime - 1));
    const Run cosines = angles.cos(), sines = angles.sin();
    const Complex step = std::polar(1.0, angle * Run::SizeAtCompileTime);
    Complex sum = 0, turn = 1;
    for (Eigen::Index first = 0; first < values.size(); first += Run::SizeAtCompileTime) {
        const Eigen::Map<const Run> run(&values[first]);
        sum += Complex((run * cosines).sum(), (run * sines).sum()) * turn;
        turn *= step;
    }
    return sum;
}

/// Lagrange's cubic through four samples, `t` of the way from the second to the third.
Sample between(const Sample* y, float t)
{
    return t * (t - 1) * (y[3] * (t + 1) - y[0] * (t - 2)) / 6.f +
           (t + 1) * (t - 2) * (y[1] * (t - 1) - y[2] * t) / 2.f;
}

/// The symbols in the window, from the line in the squared envelope; 0 if there is none.
double count_symbols(const Bins& bins, double centre, Transforms& transforms)
{
    const size_t size = 2 * bins.size(); // so that a line at half the sample rate stands alone
    const Eigen::ArrayXf envelope =
        resampled(bins, centre, bins.size() / 2, size, transforms, [](double) { return 1; }).abs2();
    Fft& fft = transforms.of_size(size);
    Eigen::Map<Bins>(fft.time(), size) = (envelope - envelope.mean()).cast<Sample>();
    fft.forward();
    const Eigen::Map<Bins> lines(fft.bins(), size);
    const Eigen::ArrayXf powers = lines.head(size / 2).abs2();
    Eigen::Index peak;
    powers.segment(kFewestSymbols, size / 3 - kFewestSymbols).maxCoeff(&peak);
    peak += kFewestSymbols;
    const auto around = powers.segment(peak - kFewestSymbols / 2, kFewestSymbols / 2 - 2);
    if (!(powers[peak] > (kSurprise + std::log(size)) * around.mean()))
        return 0;
    // Jacobsen's estimate of where a line lies between bins.
    const Sample below = lines[peak - 1], above = lines[peak + 1];
    return peak +
           std::clamp(((below - above) / (2.f * lines[peak] - below - above)).real(), -1.f, 1.f);
}

double error_with_pulse(const Bins& bins, double centre, double symbols, double excess,
                        Transforms& transforms)
{
    const auto response = [&](double offset) {
        const double edge = (std::abs(offset) / symbols - (1 - excess) / 2) / excess;
        return edge <= 0 ? 1 : std::cos(float(M_PI / 2 * std::min(edge, 1.0)));
    };
    const int reach = std::min<int>(symbols * (1 + excess) / 2 + 2, bins.size() / 2);
    const size_t size = power_of_two(kFineness * symbols);
    const auto matched = resampled(bins, centre, reach, size, transforms, response);
    const Eigen::ArrayXf envelope = matched.abs2();
    const double period = size / symbols;
    const double first = -std::arg(line_at(envelope - envelope.mean(), symbols)) / (2 * M_PI);

    const size_t margin = 4, count = symbols - 2 * margin; // the ends wrap round
    kernels::Planes instants;
    instants.reserve(1, count);
    Bins values = Bins::Zero(kernels::Planes::padded(count));
    for (size_t k = 0; k < count; ++k) {
        const double time = (first + margin + k) * period;
        const size_t before = time;
        values[k] = between(matched.data() + before - 1, time - before);
    }
    values /= std::sqrt(values.abs2().sum() / count) + 1e-30f;
    kernels::split(values.data(), values.size(), instants[0], 0);

    double inside = 0;
    for (long k = -reach; k < reach; ++k)
        inside += std::norm(bins[(std::lround(centre) + k) & (bins.size() - 1)]);
    const Rings rings(instants[0], count, false);
    const double blur = std::max(rings.error_by_edges(), rings.least_error()) * (1 + excess);
    return 1 - inside / bins.abs2().sum() * (1 - std::min(blur, 1.0));
}
} // namespace

double error_proven_by_clock(kernels::Plane y, size_t length, Transforms& transforms)
{
    const size_t size = std::min(power_of_two(length + 1) / 2, kMostSamples);
    if (size < 4 * kFewestSymbols)
        return 1;
    const kernels::Plane latest{y.re + length - size, y.im + length - size};
    const Bins bins = Eigen::Map<Bins>(transforms.forward(latest, size).bins(), size) / float(size);
    const Complex lagged =
        kernels::lagged_correlation(latest, latest, 1, 0, size - kernels::Planes::kPadding);
    const double centre = std::arg(lagged) / (2 * M_PI) * size;
    const double symbols = count_symbols(bins, centre, transforms);
    double error = 1;
    for (const double excess : kExcessBandwidths)
        if (symbols > 0)
            error = std::min(error, error_with_pulse(bins, centre, symbols, excess, transforms));
    return error;
}

} // namespace amlss::linear
