// Gaussian sources whose variances are local in time and frequency.
#include "core/checks.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/engines.h"
#include "core/underdetermined/levels.h"
#include "core/underdetermined/sample_kernel.h"
#include "core/underdetermined/stft.h"
#include "core/underdetermined/wiener_kernel.h"

#include <algorithm>
#include <utility>

namespace amlss::underdetermined
{

namespace
{
constexpr int kFrameSizes = 4;    // FFT sizes in a frame: its margins then add under half the work
constexpr int kWindowSizes = 48;  // about 3 s of speech, in which every voice is heard
constexpr int kMemorySizes = 12;  // follows a talker who turns a few degrees a second
constexpr int kVarianceSteps = 6; // more gain under 0.1 dB
constexpr int kSearchVarianceSteps = 3; // enough to tell which source owns a point
constexpr int kMostIterations = 20;     // a start that needs more is lost
constexpr double kCalmStep = 2e-3;      // radians: the columns have settled
constexpr double kLargestStep = 0.15;   // radians: the likelihood is quadratic no further
constexpr double kQuietShare = 0.25;    // of the points hold one source at most
constexpr double kQuietLevel = 0.4;     // the leftover's quantile there, over the noise
constexpr int kNoiseStride = 5;         // a sample of the points gives the quantile well enough
constexpr double kNoiseFloor = 1e-6;    // of an antenna's power
constexpr int kLoudestAntenna = 4;      // scaled power: well below that which outdates a model
constexpr double kLeastRest = 1e-3;     // of the power: less beyond one column is no second source
constexpr double kChanceDominance = 0.45; // white sources reach this by fluctuation
constexpr double kBandDoubt = 8; // free variances recover some noise, which must not be a source
constexpr double kStiffDirections = 1.5; // stiffness sums all directions; a step meets this many

Plan spectral_plan(int fft_size)
{
    Plan plan;
    plan.frame = kFrameSizes * fft_size;
    plan.margin = fft_size;
    plan.shortest_window = 4 * plan.frame; // a second of speech, to start from
    plan.longest_window = kWindowSizes * fft_size;
    plan.attempts = 4; // starts are drawn from the data, so few fail
    plan.effort = 20;  // an attempt then lasts about as long as its window
    plan.memory = kMemorySizes * fft_size;
    plan.upset_share = 0.1; // the gain of speech comes and goes
    plan.noise_floor = kNoiseFloor;
    plan.lock_fit = 0.15;      // signals that share one band stay below
    plan.rival_margin = 0.005; // more than tracking loses against a fresh fit
    plan.symmetry = 0;
    plan.free_scale = true;
    return plan;
}

class SpectralModel : public Model
{
public:
    SpectralModel(int antennas, int sources, int fft_size, bool real)
        : Model(antennas, sources, real, spectral_plan(fft_size)), stft_(fft_size, real),
          stride_((stft_.bins() / kMaxLanes + 1) * kMaxLanes),
          points_((2 * kWindowSizes + 3) * stride_), scaled_(antennas, 2 * stft_.hop() + kMaxLanes),
          spectra_(antennas, points_), estimates_(sources, points_),
          waveform_(plan.frame + 2 * stft_.hop()), work_(2 * sources + 2, points_),
          variances_(sources, points_), leftover_(points_), sorted_(points_ / kNoiseStride + 1)
    {
    }

    void begin(const Span& window, int attempt) override
    {
        random_.seed(attempt);
        gains_ = unit_gains(window);
        analyse(window);
        equalise_noise();
        mixing_.setZero();
        for (int i = 0; i < sources; ++i)
            mixing_.col(i) = draw_column(i);
        iteration_ = 0;
    }

    int refine(const Span& window) override
    {
        if (iteration_ == kMostIterations)
            return 0;
        start();
        noise_ = measured_noise_;
        estimate(kSearchVarianceSteps, 0, instants_);
        iteration_ = step(0) < kCalmStep ? kMostIterations : iteration_ + 1;
        for (double& stiffness : stiffness_) // as if tracking had gathered it
            stiffness *= std::min(plan.memory / window.count, 1.0);
        return window.count;
    }

    Evidence examine(const Span& window) override
    {
        analyse(window);
        return conclude(window);
    }

    Evidence conclude(const Span&) override
    {
        start();
        const double tracked_noise = std::exchange(noise_, measured_noise_);
        estimate(kSearchVarianceSteps, 0, instants_);
        noise_ = tracked_noise;
        return evidence(0, instants_);
    }

    /// The instants at either end only steady their neighbours' variances.
    Evidence separate(const Span& frame, int, Outputs out) override
    {
        analyse(frame.part(-plan.margin, frame.count + 2 * plan.margin));
        start();
        estimate(kVarianceSteps, 1, instants_ - 2);
        for (int i = 0; i < sources; ++i) {
            std::fill(waveform_.begin(), waveform_.end(), Sample());
            for (int instant = 1; instant < instants_ - 1; ++instant)
                stft_.synthesise(estimates_[i] + point(instant),
                                 &waveform_[(instant - 1) * stft_.hop()]);
            std::copy_n(&waveform_[stft_.hop()], frame.count, out[i]);
        }
        return evidence(1, instants_ - 2);
    }

    void track(const Span& frame, bool frozen) override
    {
        if (frozen || sums_.count == 0)
            return;
        const double share = frame.count / plan.memory;
        noise_ *= std::pow(measured_noise_ / noise_, share);
        step(1 - share);
    }

    /// A narrow signal can be clear in its own band though weak over the whole.
    double snr(int source, const Evidence& evidence) const override
    {
        const double recovered = evidence.recovered[source];
        return std::max(recovered / (noise_ * evidence.count),
                        recovered / (kBandDoubt * evidence.missed[source] + kTinyEnergy));
    }

    /// How much better one column explains each neighbourhood than one explains the whole.
    double fit(const Evidence& evidence) const override
    {
        const double along =
            inner(mixing_, product(evidence.xx, mixing_)).diagonal().real().maxCoeff();
        const double power = evidence.xx.trace().real();
        if (sources == 1)
            return std::clamp((antennas * along / (power + kTinyEnergy) - 1) / (antennas - 1), 0.0,
                              1.0);
        double noise = 0;
        if (antennas > sources) { // what no column can explain is then known
            const Small spanned = product(inverse(inner(mixing_, mixing_)),
                                          inner(mixing_, product(evidence.xx, mixing_)));
            noise = (power - spanned.trace().real()) * (antennas - 1) / (antennas - sources);
        }
        const double dominance =
            1 - (evidence.leftover - noise) /
                    std::max(power - along - noise, kLeastRest * power + kTinyEnergy);
        return std::clamp((dominance - kChanceDominance) / (1 - kChanceDominance), 0.0, 1.0);
    }

private:
    /// The spectra are complex even where the signals are real.
    double dimension() const override { return 1; }

    int point(int instant) const { return (instant + 1) * stride_; }

    void analyse(const Span& span)
    {
        const int hop = stft_.hop();
        instants_ = std::max((span.count + hop - 1) / hop - 1, 1);
        for (int instant = 0; instant < instants_; ++instant) {
            scale_samples(span.part(instant * hop, 2 * hop), gains_, scaled_.data());
            for (int a = 0; a < antennas; ++a)
                stft_.analyse(scaled_[a], spectra_[a] + point(instant));
        }
    }

    /// The direction of a point, drawn in proportion to what the first `drawn` columns leave of it.
    Column draw_column(int drawn)
    {
        Column x(antennas), chosen = Column::Ones(antennas);
        double total = 0;
        for (int at = point(0); at < point(instants_); at += kNoiseStride) {
            for (int a = 0; a < antennas; ++a)
                x[a] = spectra_[a][at];
            double along = 0;
            for (int i = 0; i < drawn; ++i)
                along = std::max(along, std::norm(mixing_.col(i).dot(x)));
            const double left = std::max(x.squaredNorm() - along, 0.0);
            total += left;
            if (random_uniform() * total < left)
                chosen = x;
        }
        if (real)
            chosen =
                (chosen * std::polar(1.0, -std::arg(chosen.cwiseProduct(chosen).sum()) / 2)).real();
        return chosen.normalized();
    }

    /// First variances, and the noise from the points that hold at most one source.
    void start()
    {
        kernel_mixing_ = {antennas, sources, {}};
        to_table(mixing_, kernel_mixing_.entries);
        start_variances(kernel_mixing_, {spectra_.data(), stride_, instants_}, work_, variances_,
                        leftover_.data());
        measured_noise_ = kNoiseFloor + quiet_level([&](int at) { return leftover_[at]; }) /
                                            (antennas - 2 + kQuietLevel);
    }

    /// The value that the quiet share of the points stay under. Zeros do not count.
    template <typename Value>
    double quiet_level(const Value& value_at)
    {
        int used = 0;
        for (int at = point(0); at < point(instants_); at += kNoiseStride)
            if (const float value = value_at(at); value > 0)
                sorted_[used++] = value;
        const auto quantile = sorted_.begin() + int(kQuietShare * used);
        std::nth_element(sorted_.begin(), quantile, sorted_.begin() + used);
        return used ? *quantile : 0;
    }

    /// Rescales so that the antennas' quiet points are equally loud, at the same total power.
    void equalise_noise()
    {
        PerAntenna factors{};
        double total = 0;
        for (int a = 0; a < antennas; ++a) {
            const double level = quiet_level([&](int at) { return std::norm(spectra_[a][at]); });
            total += factors[a] = level > 0 ? 1 / (level + kNoiseFloor) : 0;
        }
        for (int a = 0; total > 0 && a < antennas; ++a) {
            const auto factor =
                float(std::sqrt(factors[a] * std::min(antennas, kLoudestAntenna) / total));
            gains_[a] *= factor;
            Eigen::VectorXcf::Map(spectra_[a] + point(0), instants_ * stride_) *= factor;
        }
    }

    void estimate(int steps, int first, int instants)
    {
        for (int step = 0; step < steps; ++step)
            refine_variances(kernel_mixing_, {spectra_.data(), stride_, instants_}, float(noise_),
                             work_, variances_);
        estimate_spectra(kernel_mixing_, spectra_.data(), variances_, float(noise_), point(first),
                         instants * stride_, estimates_.data(), sums_);
    }

    /// A natural-gradient step across each column. Returns the largest, in radians.
    double step(double kept)
    {
        const Small slopes = from_table(sums_.slope, antennas, sources);
        double largest = 0;
        for (int i = 0; i < sources; ++i) {
            stiffness_[i] = kept * stiffness_[i] +
                            sums_.stiffness[i] / std::max(1.0, (antennas - 1) / kStiffDirections);
            Column change = slopes.col(i) / (stiffness_[i] + 1);
            if (real)
                change = change.real().eval();
            change -= mixing_.col(i) * mixing_.col(i).dot(change);
            const double size = change.norm();
            mixing_.col(i) =
                (mixing_.col(i) + change * (kLargestStep / std::max(size, kLargestStep)))
                    .normalized();
            largest = std::max(largest, size);
        }
        return largest;
    }

    /// Counted in samples, as the plan's memory is.
    Evidence evidence(int first, int instants) const
    {
        const double samples = double(stft_.hop()) / stft_.bins();
        const int at = point(first), count = instants * stride_;
        Evidence found;
        found.count = samples * sums_.count;
        found.log_likelihood = samples * sums_.log_likelihood;
        found.leftover = samples * Eigen::Map<const Eigen::ArrayXf>(&leftover_[at], count).sum();
        found.xx.resize(antennas, antennas);
        using Row = Eigen::Map<const Eigen::VectorXcf>;
        for (int a = 0; a < antennas; ++a) {
            for (int b = 0; b <= a; ++b) {
                found.xx(a, b) =
                    samples *
                    Complex(Row(spectra_[b] + at, count).dot(Row(spectra_[a] + at, count)));
                found.xx(b, a) = std::conj(found.xx(a, b));
            }
        }
        for (int i = 0; i < sources; ++i) {
            found.recovered[i] = samples * sums_.recovered[i];
            found.missed[i] = samples * sums_.missed[i];
        }
        return found;
    }

    Stft stft_;
    const int stride_, points_;
    Channels scaled_, spectra_, estimates_;
    std::vector<Sample> waveform_;
    Planes work_, variances_;
    std::vector<float> leftover_, sorted_;
    Mixing kernel_mixing_;
    SpectralSums sums_;
    PerSource stiffness_{};
    double noise_ = 1, measured_noise_ = 1;
    int instants_ = 0, iteration_ = 0;
};
} // namespace

std::unique_ptr<Engine> make_spectral_engine(int num_antennas, int num_sources, int fft_size,
                                             bool real)
{
    require_sizes(num_antennas, num_sources);
    require(
        num_antennas >= 2,
        "the spectral method tells sources apart by direction, so it needs at least 2 antennas");
    require(fft_size >= 64 && fft_size <= 4096 && !(fft_size & (fft_size - 1)),
            "fft_size must be a power of two from 64 to 4096, not ", fft_size);
    return make_blind_engine<SpectralModel>(num_antennas, num_sources, fft_size, real);
}

} // namespace amlss::underdetermined
