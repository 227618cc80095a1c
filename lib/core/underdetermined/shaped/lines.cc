#include "core/underdetermined/shaped/lines.h"

#include <algorithm>
#include <array>
#include <optional>
#include <random>

namespace amlss::shaped
{

namespace
{
constexpr int kTimings = 4;             // in a symbol: the line's strength is a cosine over them
constexpr double kCarrierRange = 0.025; // of the symbol rate
constexpr int kBeams = 24;              // cover two antennas; with more, kurtosis steers them
constexpr int kKurtosisRounds = 6;      // bring a beam near enough to show its line
constexpr int kClimbs = 5;              // then bring it near enough for the detector
constexpr double kPadding = 1.9;        // a line between two bins then loses 1 dB at most
constexpr int kLineBins = 2;            // to each side: the main lobe
constexpr double kSameBeam = 0.97;      // squared cosine
constexpr float kPeak = 4;          // times the mean power: beyond it only a sample's phase counts
constexpr double kChance = 12;      // nats: noise alone has such a line in a few searches of 100
constexpr double kFirstShare = 0.9; // of the column that hard decisions give, which is too long

using Signal = Eigen::VectorXcf;

struct Line {
    double strength; ///< In nats.
    double cycles;   ///< Per symbol, of the M-th power.
    int timing;
    Signal beam;
};

class Scanner
{
public:
    Scanner(const Excerpt& excerpt, const Samples& residual, const Matrix& noise,
            const Modulation& modulation, linear::Transforms& transforms)
        : modulation_(modulation), first_(excerpt.sound_from),
          count_(int((excerpt.sound_to - first_) / modulation.period)),
          whitener_(whitener_of(noise)), noise_(noise),
          bins_(int(linear::power_of_two(kPadding * count_))), fft_(transforms.of_size(bins_))
    {
        Samples filtered(count_, residual.cols());
        for (int timing = 0; timing < kTimings; ++timing) {
            const Instants instants{time_of(timing) - excerpt.start, modulation.period, count_};
            for (int a = 0; a < residual.cols(); ++a)
                filter_at(modulation.pulse, residual.col(a).data(), instants,
                          filtered.col(a).data());
            white_[timing] = filtered * whitener_.transpose().cast<Sample>();
        }
    }

    /// Random beams, of which every other one has climbed to a low kurtosis.
    std::vector<Signal> beams(unsigned seed) const
    {
        std::mt19937 random(seed);
        std::normal_distribution<float> normal;
        std::vector<Signal> found;
        for (int index = 0; index < kBeams; ++index) {
            Vector direction(noise_.rows());
            for (Complex& part : direction)
                part.real(normal(random)), part.imag(normal(random));
            const bool steered = index % 2 || direction.size() > 2;
            if (steered) // among the strong directions
                direction = whitener_.lazyProduct(Vector(noise_.lazyProduct(direction)));
            Signal beam = direction.normalized().cast<Sample>();
            for (int round = 0; steered && round < kKurtosisRounds; ++round)
                beam = flatter(beam, index / 2 % kTimings);
            if (std::none_of(found.begin(), found.end(), [&](const Signal& other) {
                    return std::norm(other.dot(beam)) > kSameBeam;
                }))
                found.push_back(beam);
        }
        return found;
    }

    /// The strongest line of one beam and timing, apart from the one at `known` cycles.
    Line scan(const Signal& beam, int timing, double known = 1)
    {
        const int size = bins_;
        const Signal powers = raised(output(beam, timing));
        std::fill(std::copy(powers.begin(), powers.end(), fft_.time()), fft_.time() + size,
                  Sample());
        fft_.forward();
        const auto height = [&](int bin) { return std::norm(fft_.bins()[bin & (size - 1)]); };
        const int range = int(kCarrierRange * modulation_.order * size);
        int best = -range;
        for (int bin = -range; bin <= range; ++bin)
            if (height(bin) > height(best) && std::abs(bin - known * size) > kLineBins &&
                height(bin) >= std::max(height(bin - 1), height(bin + 1)))
                best = bin;
        const double low = std::sqrt(height(best - 1)), high = std::sqrt(height(best + 1));
        const double bend = 2 * std::sqrt(height(best)) - low - high;
        const double between = bend > 0 ? std::clamp((high - low) / (2 * bend), -0.5, 0.5) : 0;
        return {height(best) / (powers.squaredNorm() + 1e-30), (best + between) / size, timing,
                beam};
    }

    /// Turns the beam so that the line grows.
    void climb(Line& line) const
    {
        const Signal carrier = tone(-line.cycles);
        for (int round = 0; round < kClimbs; ++round) {
            const Signal y = output(line.beam, line.timing);
            Signal terms = raised(y).cwiseProduct(carrier);
            const Sample sum = terms.sum();
            terms *= std::conj(sum) / (std::abs(sum) + 1e-30f);
            for (int at = 0; at < count_; ++at) {
                const float power = std::norm(y[at]) + 1e-12f;
                const Sample term = power < kPeak ? terms[at] : Sample(0, terms[at].imag());
                terms[at] = std::conj(y[at]) * term / power;
            }
            const Signal slope = white_[line.timing].transpose() * terms;
            line.beam =
                (line.beam + slope / std::max(std::abs(sum), slope.norm() + 1e-30f)).normalized();
        }
    }

    Transmitter transmitter_of(const Line& line) const
    {
        const int order = modulation_.order;
        const Signal carrier = tone(-line.cycles);
        std::array<Complex, kTimings> sums;
        for (int timing = 0; timing < kTimings; ++timing)
            sums[timing] = Complex(raised(output(line.beam, timing)).cwiseProduct(carrier).sum()) *
                           std::polar(1., -2 * M_PI * line.cycles * timing / kTimings);
        const double phase = std::arg(sums[line.timing]);
        Complex clock = 0;
        for (int timing = 0; timing < kTimings; ++timing)
            clock += (sums[timing] * std::polar(1., -phase)).real() *
                     std::polar(1., 2 * M_PI * timing / kTimings);

        const double frequency = 2 * M_PI * line.cycles / order / modulation_.period;
        const double delay = std::arg(clock) / (2 * M_PI) * modulation_.period;
        return {column_of(line), first_ + delay, modulation_.period,
                phase / order + frequency * delay, frequency};
    }

    /// The transmitter of the flattest beam and timing, with no carrier. None if all is Gaussian.
    std::optional<Transmitter> flattest(const std::vector<Signal>& beams) const
    {
        Line best{0, 0, 0, {}};
        for (const Signal& beam : beams)
            for (int timing = 0; timing < kTimings; ++timing) {
                const Eigen::ArrayXf powers = output(beam, timing).array().abs2();
                const double lack =
                    std::max(0., 2 - powers.square().mean() / std::pow(powers.mean(), 2));
                if (const double strength = lack * lack * count_ / 8; strength > best.strength)
                    best = {strength, 0, timing, beam};
            }
        if (best.strength < kChance)
            return {};
        return Transmitter{column_of(best), time_of(best.timing), modulation_.period, 0, 0};
    }

    Signal beam_for(const Vector& column) const
    {
        return whitener_.lazyProduct(column).normalized().cast<Sample>();
    }

    int timing_of(const Transmitter& transmitter) const
    {
        return int(std::lround((transmitter.instant - first_) / modulation_.period * kTimings)) &
               (kTimings - 1);
    }

    /// Whether two lines would lead to the same transmitter.
    bool alike(const Line& one, const Line& other) const
    {
        return std::abs(one.cycles - other.cycles) * count_ < 1 &&
               std::norm(one.beam.dot(other.beam)) > 0.5;
    }

private:
    Vector column_of(const Line& line) const
    {
        const double size =
            kFirstShare * output(line.beam, line.timing).array().abs2().sqrt().mean();
        const Vector beam = whitener_.adjoint().lazyProduct(line.beam.cast<Complex>());
        return size * noise_.lazyProduct(beam);
    }

    double time_of(int timing) const { return first_ + timing * modulation_.period / kTimings; }

    Signal output(const Signal& beam, int timing) const
    {
        return white_[timing] * beam.conjugate();
    }

    Signal raised(Signal y) const
    {
        y.array() = y.array().square() * y.array().abs2().max(kPeak).inverse();
        for (int power = 2; power < modulation_.order; power *= 2)
            y = y.array().square();
        return y;
    }

    Signal tone(double cycles) const
    {
        Signal samples(count_);
        const Complex step = std::polar(1., 2 * M_PI * cycles);
        Complex phasor = 1;
        for (Sample& sample : samples)
            sample = Sample(phasor), phasor *= step;
        return samples;
    }

    /// One fixed-point step of the kurtosis.
    Signal flatter(const Signal& beam, int timing) const
    {
        const Signal y = output(beam, timing);
        const Signal cubes = y.array().conjugate() * y.array().abs2();
        return (white_[timing].transpose() * cubes / float(count_) -
                2 * y.squaredNorm() / count_ * beam)
            .normalized();
    }

    const Modulation& modulation_;
    const double first_;
    const int count_;
    const Matrix whitener_, noise_;
    const int bins_;
    Fft& fft_;
    std::array<Samples, kTimings> white_; ///< Matched, whitened, and once a symbol.
};
} // namespace

std::vector<Transmitter> find_lines(const Excerpt& excerpt, const Samples& residual,
                                    const Matrix& noise, const Modulation& modulation, int most,
                                    unsigned seed, linear::Transforms& transforms)
{
    Scanner scanner(excerpt, residual, noise, modulation, transforms);
    std::vector<Line> lines, kept;
    const std::vector<Signal> beams = scanner.beams(seed);
    for (const Signal& beam : beams)
        for (int timing = 0; timing < kTimings; ++timing)
            if (Line line = scanner.scan(beam, timing); line.strength > kChance)
                lines.push_back(line);
    std::sort(lines.begin(), lines.end(),
              [](const Line& one, const Line& other) { return one.strength > other.strength; });
    const auto is_new = [&](const Line& line) {
        return std::none_of(kept.begin(), kept.end(),
                            [&](const Line& other) { return scanner.alike(line, other); });
    };
    std::vector<Transmitter> found;
    for (Line& line : lines) {
        if (int(kept.size()) == most || !is_new(line))
            continue;
        scanner.climb(line);
        if (!is_new(line))
            continue;
        kept.push_back(line);
        found.push_back(scanner.transmitter_of(scanner.scan(line.beam, line.timing)));
    }
    if (uses_stand_ins(modulation) && int(found.size()) < most)
        if (const auto ring = scanner.flattest(beams))
            found.push_back(*ring);
    return found;
}

std::optional<Transmitter> other_carrier(const Excerpt& excerpt, const Samples& alone,
                                         const Matrix& covariance, const Modulation& modulation,
                                         const Transmitter& transmitter,
                                         linear::Transforms& transforms)
{
    Scanner scanner(excerpt, alone, covariance, modulation, transforms);
    const double known = transmitter.frequency * modulation.period * modulation.order / (2 * M_PI);
    const Line line =
        scanner.scan(scanner.beam_for(transmitter.column), scanner.timing_of(transmitter), known);
    if (line.strength < kChance)
        return {};
    const Transmitter guess = scanner.transmitter_of(line);
    Transmitter moved = transmitter;
    moved.frequency = guess.frequency;
    moved.phase = guess.phase_at(moved.instant);
    return moved;
}

} // namespace amlss::shaped
