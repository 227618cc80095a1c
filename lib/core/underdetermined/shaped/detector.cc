#include "core/underdetermined/shaped/detector.h"

#include <algorithm>

namespace amlss::shaped
{

namespace
{
constexpr double kModelError = 0.002;  // of a symbol's energy: what cutting the pulses off costs G
constexpr int kMemoryPeriods = 6;      // paths that agree for so long are merged
constexpr double kNoiseSpacing = 0.75; // symbols: it visits all timing phases alike
constexpr double kNoiseFloor = 1e-5;   // of an antenna's power: the pulses are no more exact
constexpr double kDeadFloor = 1e-12;   // keeps the noise of a dead antenna positive
constexpr double kLargestDelay = 0.2;  // symbols: the timing error is linear no further
constexpr double kEcho = 0.6; // correlation; different texts that are not scrambled stay below it

/// The line through `values`, over places that are centred on `centre`.
struct Trend {
    double level, slope, energy;
};

Trend trend_of(const Eigen::ArrayXf& values, double centre)
{
    const int count = int(values.size());
    const Eigen::ArrayXf places =
        Eigen::ArrayXf::LinSpaced(count, (1 - count) / 2.f, (count - 1) / 2.f);
    const double mean = values.mean(), spread = places.square().mean();
    const double slope = (values * places).mean() / spread;
    return {mean - slope * centre, slope, mean * mean + slope * slope * spread};
}
} // namespace

Reading Detector::read(const Excerpt& excerpt, Scene& scene, int width)
{
    Reading reading;
    residual_ = excerpt.x.rowwise() - scene.offset.cast<Sample>().transpose();
    waves_.setZero(excerpt.x.rows(), scene.size());
    if (scene.size()) {
        const Matrix beams = scene.beams();
        place_symbols(excerpt, scene);
        detect(excerpt, scene, beams, width);
        cancel(excerpt, scene, drawn_);
        for (int index = 0; index < scene.size(); ++index)
            measure(excerpt, scene, beams.col(index), index, reading);
    }
    const int first = int(excerpt.sound_from - excerpt.start);
    const int count = int(excerpt.sound_to - excerpt.sound_from);
    reading.offset = residual_.middleRows(first, count).colwise().mean().cast<Complex>();
    reading.noise = covariance(excerpt, residual_);
    reading.likelihood -=
        log_determinant(reading.noise) + scene.size() * std::log(modulation_.order);
    return reading;
}

void Detector::soften(const Excerpt& excerpt, const Scene& scene)
{
    if (scene.size())
        cancel(excerpt, scene, means_ - drawn_);
}

bool Detector::is_repetition(const Scene& scene, int index) const
{
    const int count = int(drawn_.rows()) - 2 * kRunIn;
    const auto own = drawn_.col(index).segment(kRunIn, count);
    const auto repeats = [&](int other, int lag) {
        return std::abs(own.dot(drawn_.col(other).segment(kRunIn + lag, count))) > kEcho * count;
    };
    for (int other = 0; other < scene.size(); ++other) {
        const double beat =
            scene.transmitters[other].frequency - scene.transmitters[index].frequency;
        if (other == index || std::abs(beat) * count * modulation_.period > M_PI)
            continue;
        for (int lag = -kRunIn; lag <= kRunIn; ++lag)
            if (repeats(other, lag))
                return true;
    }
    return repeats(index, 1);
}

void Detector::place_symbols(const Excerpt& excerpt, Scene& scene)
{
    const int half = int((excerpt.to - excerpt.from) / modulation_.period / 2) + kRunIn;
    instants_.clear();
    for (Transmitter& transmitter : scene.transmitters) {
        transmitter.move_to(excerpt.centre());
        instants_.push_back({transmitter.instant - excerpt.start - half * transmitter.period,
                             transmitter.period, 2 * half});
    }
    ranks_.assign(scene.size(), 0);
    for (int one = 0; one < scene.size(); ++one)
        for (int other = 0; other < one; ++other)
            ++ranks_[scene.transmitters[one].instant < scene.transmitters[other].instant ? other
                                                                                         : one];
}

/// The residual through `beam`, with the transmitter's carrier taken off.
const Sample* Detector::listen(const Excerpt& excerpt, const Transmitter& transmitter,
                               const Vector& beam)
{
    line_.setZero(residual_.rows());
    const Complex turn = std::polar(1., -transmitter.phase_at(excerpt.start));
    for (int a = 0; a < beam.size(); ++a)
        if (beam[a] != 0.)
            add_turning(residual_.col(a).data(), std::conj(beam[a]) * turn, -transmitter.frequency,
                        int(line_.size()), line_.data());
    return line_.data();
}

void Detector::detect(const Excerpt& excerpt, const Scene& scene, const Matrix& beams, int width)
{
    const int size = scene.size(), count = instants_[0].count;
    Matrix gram = beams.adjoint().lazyProduct(scene.columns());
    // Odds beyond what the model's own error allows would only narrow the beam.
    const double trust = 1 / std::max(1., kModelError * gram.diagonal().real().minCoeff());
    gram *= trust;
    drawn_.setZero(count, size);
    means_.resize(count, size);
    for (int index = 0; index < size; ++index)
        filter_at(modulation_.pulse,
                  listen(excerpt, scene.transmitters[index], beams.col(index) * trust),
                  instants_[index], means_.col(index).data());
    for (double loading = kModelError;; loading *= 3) {
        if (loading > 1) { // only a scene that is not finite gets here
            means_.setZero();
            trellis_.surprise.assign(size * count, 0);
            return;
        }
        pose(excerpt, scene, gram, loading);
        if (trellis_.solve(modulation_.points, width, size > 1 ? kMemoryPeriods * size : 0))
            break;
    }
    for (int index = 0; index < size; ++index)
        for (int symbol = 0; symbol < count; ++symbol) {
            drawn_(symbol, index) = trellis_.drawn[symbol * size + ranks_[index]];
            means_(symbol, index) = trellis_.mean[symbol * size + ranks_[index]];
        }
}

/// Sets the trellis its task, from the matched filters' outputs in `means_`. At least `loading`
/// times each symbol's energy is added to the diagonal.
void Detector::pose(const Excerpt& excerpt, const Scene& scene, const Matrix& gram, double loading)
{
    const int size = scene.size(), count = instants_[0].count;
    trellis_.prepare(size * count, size > 1 ? size * modulation_.reach - 1 : 0);
    for (int index = 0; index < size; ++index) {
        const double energy = gram(index, index).real();
        for (int symbol = 0; symbol < count; ++symbol) {
            const int row = symbol * size + ranks_[index];
            trellis_.matched[row] = means_(symbol, index);
            trellis_.row(row)[0] = float(energy + std::max(1., loading * energy));
        }
        for (int other = 0; other < size; ++other)
            if (other != index)
                fill_gram(excerpt, scene, index, other, gram(index, other));
    }
}

/// The inner products of one transmitter's pulses with another's that come before them. The
/// carriers count as they are midway between the two.
void Detector::fill_gram(const Excerpt& excerpt, const Scene& scene, int later, int earlier,
                         Complex gain)
{
    const Transmitter &one = scene.transmitters[later], &other = scene.transmitters[earlier];
    const Instants &ones = instants_[later], &others = instants_[earlier];
    const int size = scene.size(), lead = ranks_[later] - ranks_[earlier];
    const double beat = other.frequency - one.frequency, per_sample = 1 / modulation_.period;
    const Complex step = std::polar(1., beat * (one.period + other.period) / 2);
    const double start = excerpt.start + (ones.first + others.first) / 2;
    Complex phasor = gain * std::polar(1., other.phase_at(start) - one.phase_at(start));

    const float parting = float(beat * modulation_.period);
    const int first_lag = lead > 0 ? 0 : 1, last_lag = (trellis_.band - lead) / size;
    std::vector<Sample> turns;
    for (int lag = 0; lag <= last_lag; ++lag)
        turns.emplace_back(std::polar(1., -beat * lag * other.period / 2));
    for (int symbol = 0; symbol < ones.count; ++symbol, phasor *= step) {
        float* const row = trellis_.row(symbol * size + ranks_[later]);
        const float apart = float((ones[symbol] - others[symbol]) * per_sample);
        for (int lag = first_lag; lag <= std::min(last_lag, symbol); ++lag) {
            const Sample entry =
                Sample(phasor) * turns[lag] * modulation_.overlap(apart + lag, parting);
            row[lag * size + lead] = entry.real();
            row[lag * size + lead + trellis_.stride] = entry.imag();
        }
    }
}

/// Adds the symbols' pulses to the waves, and takes them from the residual.
void Detector::cancel(const Excerpt& excerpt, const Scene& scene, const Samples& symbols)
{
    for (int index = 0; index < scene.size(); ++index) {
        const Transmitter& transmitter = scene.transmitters[index];
        line_.setZero(residual_.rows());
        add_pulses(modulation_.pulse, symbols.col(index).data(), instants_[index], line_.data());
        waves_.col(index) += line_;
        const Complex turn = std::polar(1., transmitter.phase_at(excerpt.start));
        for (int a = 0; a < residual_.cols(); ++a)
            add_turning(line_.data(), -transmitter.column[a] * turn, transmitter.frequency,
                        int(line_.size()), residual_.col(a).data());
    }
}

void Detector::measure(const Excerpt& excerpt, const Scene& scene, const Vector& beam, int index,
                       Reading& reading)
{
    const Transmitter& transmitter = scene.transmitters[index];
    const Instants& all = instants_[index];
    const auto symbol_at = [&](double time) {
        return int(std::ceil((time - excerpt.start - all.first) / all.spacing));
    };
    const int first = symbol_at(excerpt.sound_from), count = symbol_at(excerpt.sound_to) - first;
    const Instants sound{all[first], all.spacing, count};
    const auto symbols = drawn_.col(index).segment(first, count);
    const double snr = std::max(beam.dot(transmitter.column).real(), kDeadFloor);
    const double centre = first + (count - 1 - all.count) / 2.;

    Eigen::VectorXcf errors(count);
    const Sample* const heard = listen(excerpt, transmitter, beam / snr);
    filter_at(modulation_.pulse, heard, sound, errors.data());
    const Trend carrier = trend_of((errors.array() * symbols.array().conjugate()).imag(), centre);
    filter_at(modulation_.slope, heard, sound, errors.data());
    const Trend clock = trend_of(
        (errors.array() * symbols.array().conjugate()).real() / modulation_.slope_energy, centre);

    const int row = int(sound.first), rows = int(count * all.spacing);
    line_.setZero();
    add_turning(waves_.col(index).data(), std::polar(1., transmitter.phase_at(excerpt.start)),
                transmitter.frequency, int(line_.size()), line_.data());
    Vector change(residual_.cols());
    for (int a = 0; a < change.size(); ++a)
        change[a] =
            line_.segment(row, rows).dot(residual_.col(a).segment(row, rows)) / float(count);
    change -= transmitter.column * Complex(0, beam.dot(change).imag() / snr);

    reading.corrections.push_back(
        {change, carrier.level, carrier.slope / all.spacing, clock.level, clock.slope});
    reading.misfit += whitener_of(scene.noise).lazyProduct(change).squaredNorm() +
                      snr * (carrier.energy + modulation_.slope_energy * clock.energy);
    reading.variances.push_back(
        std::max(0., 1. - means_.col(index).segment(first, count).squaredNorm() / count));
    reading.correlations.push_back(
        std::norm(symbols.head(count - 1).dot(symbols.tail(count - 1)) / float(count)));
    for (int symbol = first; symbol < first + count; ++symbol)
        reading.likelihood += trellis_.surprise[symbol * scene.size() + ranks_[index]] / count;
}

Samples Detector::alone(const Excerpt& excerpt, const Scene& scene, int index) const
{
    const Transmitter& transmitter = scene.transmitters[index];
    const Complex turn = std::polar(1., transmitter.phase_at(excerpt.start));
    Samples samples = residual_;
    for (int a = 0; a < samples.cols(); ++a)
        add_turning(waves_.col(index).data(), transmitter.column[a] * turn, transmitter.frequency,
                    int(samples.rows()), samples.col(a).data());
    return samples;
}

Matrix Detector::covariance(const Excerpt& excerpt, const Samples& samples) const
{
    const double spacing = kNoiseSpacing * modulation_.period;
    const Instants grid{excerpt.sound_from - excerpt.start, spacing,
                        int((excerpt.sound_to - excerpt.sound_from) / spacing)};
    const int antennas = int(samples.cols());
    Samples filtered(grid.count, antennas);
    Matrix noise(antennas, antennas);
    for (int a = 0; a < antennas; ++a) {
        filter_at(modulation_.pulse, samples.col(a).data(), grid, filtered.col(a).data());
        for (int b = 0; b <= a; ++b) {
            noise(a, b) = filtered.col(b).dot(filtered.col(a)) / float(grid.count);
            noise(b, a) = std::conj(noise(a, b));
        }
        noise(a, a) = noise(a, a).real() * (1 + kNoiseFloor) +
                      kNoiseFloor * modulation_.period * excerpt.powers[a] + kDeadFloor;
    }
    return noise;
}

void correct(Scene& scene, const Reading& reading, double step, const Modulation& modulation)
{
    if (!std::isfinite(reading.misfit + reading.likelihood))
        return;
    const double nominal = modulation.period, delay = kLargestDelay * nominal;
    for (int index = 0; index < scene.size(); ++index) {
        Transmitter& transmitter = scene.transmitters[index];
        const Correction& correction = reading.corrections[index];
        const double shift = std::clamp(step * correction.instant, -delay, delay);
        transmitter.column += step * correction.column;
        transmitter.phase += std::atan(step * correction.phase) + shift * transmitter.frequency;
        transmitter.instant += shift;
        transmitter.frequency += step * correction.frequency;
        transmitter.period = std::clamp(transmitter.period + step * correction.period,
                                        nominal * (1 - kClockRange), nominal * (1 + kClockRange));
    }
    scene.offset += std::min(step, 1.) * reading.offset;
    scene.noise = reading.noise;
}

} // namespace amlss::shaped
