#include "core/underdetermined/shaped/modulation.h"

#include <algorithm>
#include <numeric>

namespace amlss::shaped
{

namespace
{
constexpr double kDelaysPerSymbol = 512; // rounding to them leaves errors 55 dB down
constexpr double kTail = 2.2;         // symbols times the roll-off: beyond, a pulse is 40 dB down
constexpr double kOffPole = 1.234e-7; // symbols; steps past the formulas' removable poles

double root_raised_cosine(double t, double excess)
{
    t += kOffPole;
    return (std::sin(M_PI * t * (1 - excess)) +
            4 * excess * t * std::cos(M_PI * t * (1 + excess))) /
           (M_PI * t * (1 - std::pow(4 * excess * t, 2)));
}

double raised_cosine(double t, double excess)
{
    t += kOffPole;
    return std::sin(M_PI * t) * std::cos(M_PI * excess * t) /
           (M_PI * t * (1 - std::pow(2 * excess * t, 2)));
}

/// What a beat takes from the raised cosine, for each squared radian per symbol. Throughout the
/// roll-off, the product of the two shifted spectra falls by the same amount.
double overlap_bend(double t, double excess)
{
    t += kOffPole;
    const double roll_off = std::cos(M_PI * t) * std::sin(M_PI * excess * t) / (M_PI * t);
    return roll_off / (32 * excess * excess);
}

std::vector<Sample> roots_of_unity(int order)
{
    std::vector<Sample> roots;
    for (int index = 0; index < order; ++index)
        roots.emplace_back(std::polar(1., 2 * M_PI * index / order));
    return roots;
}

/// `shape` takes a time in symbols.
template <typename Shape>
FilterBank bank_of(double period, int reach, Shape shape)
{
    constexpr int step = FilterBank::kTapsPerStep;
    FilterBank bank;
    bank.phases = int(std::ceil(kDelaysPerSymbol / period));
    bank.length = int(std::ceil(2 * reach * period / step)) * step;
    bank.lead = bank.length / 2 - 1;
    for (int phase = 0; phase < bank.phases; ++phase)
        for (int tap = 0; tap < bank.length; ++tap) {
            const double time = tap - bank.lead - double(phase) / bank.phases;
            bank.taps.insert(bank.taps.end(), 2, float(shape(time / period) / std::sqrt(period)));
        }
    return bank;
}

double energy_of(const FilterBank& bank)
{
    return std::inner_product(bank.taps.begin(), bank.taps.end(), bank.taps.begin(), 0.) /
           (2 * bank.phases);
}
} // namespace

Modulation::Modulation(int order, double samples_per_symbol, double excess_bw)
    : order(order), period(samples_per_symbol), excess(excess_bw),
      reach(std::max(4, int(std::ceil(kTail / excess)))), points(roots_of_unity(order)),
      pulse(bank_of(period, reach, [&](double t) { return root_raised_cosine(t, excess); })),
      slope(bank_of(period, reach,
                    [&](double t) {
                        constexpr double step = 0.01;
                        return (root_raised_cosine(t - step, excess) -
                                root_raised_cosine(t + step, excess)) /
                               (2 * step * period);
                    })),
      slope_energy(energy_of(slope))
{
    for (int step = 0; step <= (reach + 2) * kOverlapSteps; ++step) {
        const double apart = double(step) / kOverlapSteps;
        overlaps_.push_back(
            {float(raised_cosine(apart, excess)), float(overlap_bend(apart, excess))});
    }
}

} // namespace amlss::shaped
