#include "core/bursts/twins.h"

#include "core/bursts/sample_loops.h"
#include "core/numerics/eigenvectors.h"

#include <Eigen/LU>

namespace amlss::bursts
{

namespace
{
using kernels::Plane;
using kernels::Planes;

/// The search starts from weights spread over all there are, and from those that null single
/// samples, which is exact where one of two pulsed packets is off.
constexpr int kSpreadStarts = 24, kSampleStarts = 12;

/// It then steps by this angle, and so many halvings of it.
constexpr double kFirstStep = 0.16;
constexpr int kHalvings = 4;

/// An output with this negentropy is about 15 dB clear of the other packet, and needs no search.
constexpr double kClean = 1.3;

/// Paths differ by up to this many samples, and one then explains this share of the other's power.
constexpr int kLongestEcho = 4;
constexpr double kEchoShare = 0.65;

/// A signal of unit power has paused below this.
constexpr double kPause = 0.3;

/// Two senders are on together more than this, however they are keyed.
constexpr double kLeastOverlap = 0.3;

/// One packet is alone in the first or last samples if the other output has no more power there.
constexpr Time kEdgeSamples = 12;
constexpr double kSilent = 0.05;

/// Whether a signal has one level whenever it is on, as no sum of two has.
bool is_steady(Plane y, Time length)
{
    constexpr double kMostSpread = 0.15; // that of pulses 15 dB over the noise
    return Level(y, length).variance * length < kMostSpread;
}
} // namespace

/// Forms each one's signal with the other nulled, and makes the two white.
bool Twins::whiten(const Packet& a, const Packet& b, Stretch window)
{
    length_ = window.length();
    const size_t padded = Planes::padded(length_);
    white_.reserve(2, padded + Planes::kPadding);
    output_.set_length(length_);
    const auto [x, y, noise] = traffic_.signals(a, b, window);
    const double first = std::sqrt(lagged_sum(x, x, 0, length_).real() / length_);
    const Complex shared = lagged_sum(y, x, 0, length_) / (length_ * first);
    const double second =
        std::sqrt(lagged_sum(y, y, 0, length_).real() / length_ - std::norm(shared));
    if (!(first > 1e-3 && second > 1e-3))
        return false;
    noise_ = noise / (second * second);
    overlap_ = overlap_of(x, y, length_);
    colouring_ << first, 0, shared, second;
    for (size_t t = 0; t < padded; ++t) {
        const bool inside = Time(t) < length_;
        const Sample u = inside ? Sample(x.re[t], x.im[t]) * float(1 / first) : 0;
        const Sample v =
            inside ? (Sample(y.re[t], y.im[t]) - Sample(shared) * u) * float(1 / second) : 0;
        white_[0].re[t] = u.real(), white_[0].im[t] = u.imag();
        white_[1].re[t] = v.real(), white_[1].im[t] = v.imag();
    }
    span_ = std::sqrt(span_of(white_[0], length_) * span_of(white_[1], length_));
    return true;
}

Twins::Output Twins::measure(const Weights& weights)
{
    const Weights unit = weights.normalized();
    weigh_rows(unit.data(), white_, 2, 0, length_, output_.signal());
    const linear::Score score = output_.score(span_);
    return {unit, std::log1p(score.merit) / 2, score.evidence > 1};
}

/// For each sample. Two keyed carriers are correlated, so the outputs need not be orthogonal.
double Twins::likelihood(const Output& one, const Output& other)
{
    return one.negentropy + other.negentropy +
           std::log(std::max(1 - std::norm(one.weights.dot(other.weights)), 1e-9));
}

Twins::Weights Twins::nulling(const Weights& direction)
{
    return {-std::conj(direction[1]), std::conj(direction[0])};
}

Twins::Outputs Twins::search(const Outputs& present)
{
    candidates_.assign(present.begin(), present.end());
    const double golden_angle = M_PI * (3 - std::sqrt(5));
    for (int k = 0; k < kSpreadStarts; ++k) {
        const double share = (k + 0.5) / kSpreadStarts;
        candidates_.push_back(
            measure({std::sqrt(share), std::polar(std::sqrt(1 - share), k * golden_angle)}));
    }
    const Plane x = white_[0], y = white_[1];
    for (Time k = 0, t = 0; k < kSampleStarts; ++k)
        for (t = std::max(t + 1, k * length_ / kSampleStarts); t < length_; ++t) {
            const Weights sample(Complex(x.re[t], x.im[t]), Complex(y.re[t], y.im[t]));
            if (sample.squaredNorm() > 1) {
                candidates_.push_back(measure(nulling(sample)));
                break;
            }
        }
    Outputs best = present;
    double most = likelihood(best[0], best[1]);
    for (auto one = candidates_.begin(); one != candidates_.end(); ++one)
        for (auto other = candidates_.begin(); other != one; ++other)
            if (one->negentropy + other->negentropy > most && likelihood(*one, *other) > most) {
                best = {*one, *other};
                most = likelihood(*one, *other);
            }
    climb(best[0], best[1]);
    climb(best[1], best[0]);
    return best;
}

void Twins::climb(Output& output, const Output& other)
{
    Complex step = kFirstStep;
    for (int halving = 0; halving <= kHalvings; ++halving, step /= 2)
        for (int axis = 0; axis < 2; ++axis, step *= Complex(0, 1))
            for (const Complex move : {step, -step}) {
                const Output moved = measure(output.weights + move * nulling(output.weights));
                if (likelihood(moved, other) > likelihood(output, other)) {
                    output = moved;
                    break;
                }
            }
}

/// Gaussian packets are parted only by a few samples in which one of them is alone.
bool Twins::part_by_an_edge(Outputs& outputs) const
{
    const Time count = std::min<Time>(kEdgeSamples * span_, length_ / 4);
    double least = kSilent;
    for (const Time first : {Time(0), length_ - count}) {
        const Plane x = from(white_[0], first), y = from(white_[1], first);
        const double xx = lagged_sum(x, x, 0, count).real(), yy = lagged_sum(y, y, 0, count).real();
        const Complex yx = lagged_sum(y, x, 0, count);
        const double spread = std::hypot((xx - yy) / 2, std::abs(yx)), middle = (xx + yy) / 2;
        if (const double ratio = (middle - spread) / (middle + spread); ratio < least) {
            least = ratio;
            const double angle = std::atan2(2 * std::abs(yx), xx - yy) / 2;
            outputs[0].weights = {std::cos(angle), std::sin(angle) * std::polar(1.0, std::arg(yx))};
            outputs[1].weights = nulling(outputs[0].weights);
        }
    }
    return least < kSilent;
}

/// Whether a filter turns the first white signal into what the second holds besides noise.
bool Twins::is_echo() const
{
    constexpr int kTaps = 2 * kLongestEcho + 1;
    const Plane x = white_[0], y = white_[1];
    Matrix moments(kTaps, kTaps), shared(kTaps, 1);
    for (int lag = 0; lag < kTaps; ++lag) {
        const Complex own = lagged_sum(x, x, lag, length_) * (lag ? 1 : 1 + 1e-5);
        moments.diagonal(lag).setConstant(std::conj(own));
        moments.diagonal(-lag).setConstant(own);
        shared(lag) = lag >= kLongestEcho
                          ? lagged_sum(y, x, lag - kLongestEcho, length_)
                          : std::conj(lagged_sum(x, y, kLongestEcho - lag, length_));
    }
    return explains(
        inner(shared.data(), linear::solve_positive(moments, shared).data(), kTaps).real() /
            length_,
        kTaps);
}

/// Whether the second is the first's mirror image, as IQ imbalance makes it, or what clipping adds:
/// its third harmonic, or anything that stops whenever the first does.
bool Twins::is_distortion() const
{
    Complex mirror = 0, harmonic = 0;
    double harmonic_energy = 0, pauses = 0, in_pauses = 0;
    for (Time t = 0; t < length_; ++t) {
        const Complex x(white_[0].re[t], white_[0].im[t]), y(white_[1].re[t], white_[1].im[t]);
        const bool is_pause = std::norm(x) < kPause;
        mirror += y * x;
        harmonic += y * x * x * x;
        harmonic_energy += std::norm(x * x * x);
        pauses += is_pause;
        in_pauses += is_pause * std::norm(y);
    }
    const double left = (in_pauses + 1e-9) / (pauses + 1e-9);
    return explains(std::norm(mirror) / (length_ * length_), 1) ||
           explains(std::norm(harmonic) / (length_ * harmonic_energy), 1) ||
           (is_steady(white_[0], length_) && 1 - left > kEchoShare * (1 - noise_) &&
            pauses * (left - 1 - std::log(left)) > linear::kSurprise * span_);
}

/// In multipath, each tone of an FSK packet has a column of its own.
bool Twins::take_turns() const
{
    return overlap_ < kLeastOverlap && length_ > 2 * linear::kSurprise * span_;
}

/// Whether a fit of so many terms, which takes this share of the second signal, leaves only noise.
bool Twins::explains(double share, int terms) const
{
    return share > kEchoShare * (1 - noise_) &&
           -std::log1p(-std::min(share, 0.99)) * length_ > linear::chance_gain(terms) * span_;
}

Twins::Verdict Twins::part(Packet& a, Packet& b, Stretch window, bool may_turn)
{
    if (!whiten(a, b, window) || is_echo() || take_turns() ||
        (traffic_.is_faint_beside(b, a) && is_distortion()))
        return Verdict::echo;
    if (!may_turn)
        return Verdict::apart;
    const Outputs present{measure(colouring_.row(0).adjoint()),
                          measure(colouring_.row(1).adjoint())};
    const bool are_clean = std::min(present[0].negentropy, present[1].negentropy) > kClean &&
                           is_steady(white_[0], length_);
    Outputs best = are_clean ? present : search(present);
    if (best[0].is_proven || best[1].is_proven) {
        const double gain = likelihood(best[0], best[1]) - likelihood(present[0], present[1]);
        if (gain * length_ < linear::chance_gain(2) * span_)
            return Verdict::apart;
    } else if (!part_by_an_edge(best))
        return Verdict::mixed;
    Eigen::Matrix2cd demixing;
    demixing << best[0].weights.adjoint(), best[1].weights.adjoint();
    const Eigen::Matrix2cd mixing = colouring_ * demixing.inverse();
    const Column first = mixing(0, 0) * a.column + mixing(1, 0) * b.column;
    b.column = mixing(0, 1) * a.column + mixing(1, 1) * b.column;
    a.column = first;
    return Verdict::turned;
}

} // namespace amlss::bursts
