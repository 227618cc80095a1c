#include "core/scoring/symbols.h"

#include "core/checks.h"
#include "core/scoring/line_kernels.h"

#include <bitset>
#include <cmath>

namespace amlss::scoring
{

namespace
{
constexpr int kPulseSymbols = 11;    // as in GNU Radio's modulator
constexpr size_t kMostPoints = 4096; // each costs time at every symbol
constexpr int kMostSamplesPerSymbol = 256;
constexpr size_t kClockPhases = 16; // the nearest is then within 0.01 dB of the best
constexpr float kNear = 1. / 9;     // of the least squared gap between points: a third of the way
constexpr double kMostStrays = 0.1; // of the symbols; a packet's edges give fewer

double root_raised_cosine(double time, double excess)
{
    const double angle = M_PI * (time + 1e-6); // off the points where the formula gives 0 / 0
    const double edge = 4 * excess * angle / M_PI;
    return (std::sin(angle * (1 - excess)) + edge * std::cos(angle * (1 + excess))) /
           (angle * (1 - edge * edge));
}
} // namespace

SymbolCounter::SymbolCounter(const Options& options)
    : points_(options.constellation),
      samples_per_symbol_(
          in_range("samples_per_symbol", options.samples_per_symbol, 1, kMostSamplesPerSymbol))
{
    in_range("excess_bw", options.excess_bw, 0, 1);
    require(points_.size() != 1 && points_.size() <= kMostPoints,
            "constellation must have at least 2 points, and at most ", kMostPoints);
    for (size_t index = 0; index < points_.size(); ++index) {
        require(std::isfinite(std::norm(points_[index])), "constellation must be finite");
        peak_ = std::max(peak_, std::norm(points_[index]));
        for (size_t other = 0; other < index; ++other)
            least_gap_ = std::min(least_gap_, std::norm(points_[index] - points_[other]));
    }
    require(least_gap_ > 0, "constellation must not hold a point twice");
    for (int bits = 1; size_t(1) << bits <= points_.size(); ++bits)
        bits_ = size_t(1) << bits == points_.size() ? bits : 0;

    const int reach = kPulseSymbols * samples_per_symbol_ / 2;
    for (int tap = -reach; tap <= reach; ++tap)
        pulse_.push_back(root_raised_cosine(double(tap) / samples_per_symbol_, options.excess_bw));
}

SymbolCounter::Nearest SymbolCounter::nearest(Sample value) const
{
    Nearest best = {0, INFINITY};
    for (unsigned point = 0; point < points_.size(); ++point) {
        const float distance = std::norm(value - points_[point]);
        best.point += (point - best.point) * (distance < best.distance); // a branch would miss
        best.distance = std::min(best.distance, distance);
    }
    return best;
}

void SymbolCounter::count(const Sample* sent, const Sample* errors, float error_scale, size_t count,
                          Score& score) const
{
    if (points_.empty())
        return;
    if (samples_per_symbol_ == 1) {
        const float scale = scale_to_points(sent, count);
        return decide(sent, scale, errors, error_scale * scale, count, score);
    }

    // The error is filtered on its own, so that the pulses' overlap does not count against a port.
    const Symbols symbols = find_symbols(sent, count);
    const std::vector<Sample> own = filtered(sent, count, symbols.phase);
    double sent_energy = 0, point_energy = 0;
    for (size_t index = 0; index < symbols.values.size(); ++index)
        if (const Nearest found = nearest(symbols.values[index]);
            found.distance < kNear * least_gap_) {
            sent_energy += std::norm(own[index]);
            point_energy += std::norm(points_[found.point]);
        }
    if (sent_energy > 0)
        decide(symbols.values.data(), 1, filtered(errors, count, symbols.phase).data(),
               error_scale * std::sqrt(point_energy / sent_energy), symbols.values.size(), score);
}

/// 1 if the largest symbol is a point. Otherwise it is taken for one of the largest points.
float SymbolCounter::scale_to_points(const Sample* symbols, size_t count) const
{
    const Sample largest = *std::max_element(
        symbols, symbols + count, [](Sample a, Sample b) { return std::norm(a) < std::norm(b); });
    const bool is_point = nearest(largest).distance < kNear * kNear * kNear * least_gap_;
    return is_point || largest == Sample() ? 1 : std::sqrt(peak_ / std::norm(largest));
}

std::vector<Sample> SymbolCounter::filtered(const Sample* samples, size_t count, size_t phase) const
{
    std::vector<Sample> values;
    for (size_t at = phase; at + pulse_.size() <= count; at += samples_per_symbol_)
        values.push_back(Sample(moments(pulse_.data(), samples + at, pulse_.size()).cross[0]));
    return values;
}

/// At the phase where they lie closest to the points, and at the points' scale.
SymbolCounter::Symbols SymbolCounter::find_symbols(const Sample* sent, size_t count) const
{
    Symbols best = {{}, 0, INFINITY};
    const size_t stride = (samples_per_symbol_ + kClockPhases - 1) / kClockPhases;
    for (size_t phase = 0; phase < samples_per_symbol_; phase += stride) {
        Symbols symbols = {filtered(sent, count, phase), phase, 0};
        float peak = 0;
        for (const Sample value : symbols.values)
            peak = std::max(peak, std::norm(value));
        for (Sample& value : symbols.values) {
            value *= std::sqrt(peak_ / peak);
            symbols.misfit += std::min(nearest(value).distance, std::norm(value)); // or a pause
        }
        if (peak > 0 && symbols.misfit < best.misfit)
            best = std::move(symbols);
    }
    return best;
}

void SymbolCounter::decide(const Sample* sent, float sent_scale, const Sample* errors,
                           float error_scale, size_t count, Score& score) const
{
    uint64_t symbols = 0, strays = 0, symbol_errors = 0, bit_errors = 0;
    for (size_t time = 0; time < count; ++time) {
        const auto [point, distance] = nearest(sent_scale * sent[time]);
        if (!(distance < kNear * least_gap_)) {
            strays += std::norm(sent_scale * sent[time]) > kNear * least_gap_;
            continue;
        }
        ++symbols;
        const Sample error = error_scale * errors[time];
        if (4 * std::norm(error) < least_gap_)
            continue;
        const std::bitset<16> wrong = point ^ nearest(points_[point] + error).point;
        symbol_errors += wrong.any();
        bit_errors += bits_ ? wrong.count() : 0;
    }
    if (strays > kMostStrays * symbols)
        return;
    score.symbols += symbols;
    score.symbol_errors += symbol_errors;
    score.bit_errors += bit_errors;
    score.bits += symbols * bits_;
}

} // namespace amlss::scoring
