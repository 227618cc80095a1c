#include "core/bursts/twins.h"

#include "core/bursts/sample_loops.h"
#include "core/sources/score.h"

namespace amlss::bursts
{

namespace
{
using kernels::Plane;
using kernels::Planes;

/// Turns to try, spread over a hemisphere, and the halvings of their spacing around the best.
constexpr int kCoarseTurns = 20, kHalvings = 4;
constexpr double kCoarseAngle = 0.28;

/// Paths differ by up to this many samples, and one then explains this share of the other's power.
constexpr Time kLongestEcho = 4;
constexpr double kEchoShare = 0.3;

/// One packet is alone in the first or last samples if the other output has no more power there.
constexpr Time kEdgeSamples = 12;
constexpr double kSilent = 0.05;

Plane from(Plane plane, Time first)
{
    return {plane.re + first, plane.im + first};
}
} // namespace

/// Forms each one's signal with the other nulled, and makes the two white.
bool Twins::whiten(const Packet& a, const Packet& b, Stretch window)
{
    length_ = window.length();
    const size_t padded = Planes::padded(length_);
    signals_.reserve(5, padded + Planes::kPadding);
    lines_.resize(padded / kernels::kLineBlock + 1);
    traffic_.for_pieces(window, &a, &b, [&](const Piece& piece) {
        const Beam one(piece.precision, a.column), other(piece.precision, b.column);
        const Complex into_one = inner(one.weights, b.column), into_other = inner(other.weights, a.column);
        const double scale = 1 / std::max(1 - (into_one * into_other).real(), 1e-6);
        const Time at = piece.stretch.first - window.first;
        traffic_.history.form_beam(scale * (one.weights - std::conj(into_one) * other.weights),
                                   piece.stretch, signals_[0], at);
        traffic_.history.form_beam(scale * (other.weights - std::conj(into_other) * one.weights),
                                   piece.stretch, signals_[1], at);
    });
    const Plane x = signals_[0], y = signals_[1], ones = signals_[4];
    const double first = std::sqrt(lagged_sum(x, x, 0, length_).real() / length_);
    const Complex shared = lagged_sum(y, x, 0, length_) / (length_ * first);
    const double second = std::sqrt(lagged_sum(y, y, 0, length_).real() / length_ - std::norm(shared));
    if (!(first > 1e-3 && second > 1e-3))
        return false;
    colouring_ << first, 0, shared, second;
    for (size_t t = 0; t < padded; ++t) {
        const bool inside = Time(t) < length_;
        const Sample u = inside ? Sample(x.re[t], x.im[t]) * float(1 / first) : 0;
        const Sample v = inside ? (Sample(y.re[t], y.im[t]) - Sample(shared) * u) * float(1 / second) : 0;
        x.re[t] = u.real(), x.im[t] = u.imag();
        y.re[t] = v.real(), y.im[t] = v.imag();
        ones.re[t] = inside;
    }
    span_ = std::sqrt(span_of(x, length_) * span_of(y, length_));
    return true;
}

void Twins::apply(Turn turn)
{
    const size_t padded = Planes::padded(length_);
    for (int row : {0, 1}) {
        std::copy_n(signals_[row].re, padded, signals_[row + 2].re);
        std::copy_n(signals_[row].im, padded, signals_[row + 2].im);
    }
    kernels::rotate_pair(signals_[2], signals_[3], turn.cosine, Sample(turn.sine), padded);
}

/// Whether the outputs, as last turned, still depend on each other's neighbouring samples.
bool Twins::is_echo() const
{
    double explained = 0;
    for (Time lag = 1; lag <= kLongestEcho; ++lag)
        explained += std::norm(lagged_sum(signals_[2], signals_[3], lag, length_)) +
                     std::norm(lagged_sum(signals_[3], signals_[2], lag, length_));
    return explained / length_ >
           std::max(kEchoShare * length_, linear::chance_gain(2 * kLongestEcho) * span_);
}

/// The outputs' Fisher information beyond a Gaussian's, as a logarithm.
double Twins::contrast(Turn turn, double* evidence)
{
    apply(turn);
    double sum = 0;
    for (int row : {2, 3}) {
        auto sums = kernels::radial_sums(signals_[row], signals_[4].re, Planes::padded(length_),
                                         lines_.data());
        sums.on_line = 0; // pulses that keep their carrier's phase would mislead it
        const linear::Score score = linear::fit_score(sums, kernels::kMaxDegree, span_, false);
        sum += std::log1p(score.merit);
        if (evidence)
            *evidence = std::max(*evidence, score.evidence);
    }
    return sum;
}

Twins::Turn Twins::likeliest_turn()
{
    const auto turn_of = [](Complex angle) {
        const double size = std::abs(angle) + 1e-12;
        return Turn{std::cos(size), angle * (std::sin(size) / size)};
    };
    Complex best = 0;
    double most = contrast({});
    const auto consider = [&](Complex angle) {
        if (const double found = contrast(turn_of(angle)); found > most)
            most = found, best = angle;
    };
    const double golden_angle = M_PI * (3 - std::sqrt(5));
    for (int k = 1; k <= kCoarseTurns; ++k)
        consider(std::polar(std::acos(1 - double(k) / kCoarseTurns) / 2, k * golden_angle));
    Complex step = kCoarseAngle;
    for (int halving = 0; halving < kHalvings; ++halving) {
        step /= 2;
        for (int side = 0; side < 4; ++side, step *= Complex(0, 1))
            consider(best + step);
    }
    return turn_of(best);
}

/// Gaussian packets are parted only by a few samples in which one of them is alone.
bool Twins::turn_by_an_edge(Turn& turn) const
{
    const Time count = std::min<Time>(kEdgeSamples * span_, length_ / 4);
    double least = kSilent;
    for (const Time first : {Time(0), length_ - count}) {
        const Plane x = from(signals_[0], first), y = from(signals_[1], first);
        const double xx = lagged_sum(x, x, 0, count).real(), yy = lagged_sum(y, y, 0, count).real();
        const Complex xy = lagged_sum(x, y, 0, count);
        const double spread = std::hypot((xx - yy) / 2, std::abs(xy)), middle = (xx + yy) / 2;
        const double ratio = (middle - spread) / (middle + spread);
        if (ratio < least) {
            least = ratio;
            const double angle = std::atan(2 * std::abs(xy) / (xx - yy)) / 2;
            turn = {std::cos(angle), std::sin(angle) * std::polar(1.0, std::arg(xy))};
        }
    }
    return least < kSilent;
}

Twins::Verdict Twins::part(Packet& a, Packet& b, Stretch window)
{
    if (!whiten(a, b, window))
        return Verdict::mixed;
    Turn turn = likeliest_turn();
    double evidence = 0;
    const double before = contrast({}), gain = contrast(turn, &evidence) - before;
    if (is_echo())
        return Verdict::echo;
    if (evidence < 1 && !turn_by_an_edge(turn))
        return Verdict::mixed;
    if (evidence >= 1 && gain * length_ < linear::chance_gain(1) * span_)
        return Verdict::apart;
    Eigen::Matrix2cd back;
    back << turn.cosine, -turn.sine, std::conj(turn.sine), turn.cosine;
    const Eigen::Matrix2cd mixing = colouring_ * back;
    const Column first = mixing(0, 0) * a.column + mixing(1, 0) * b.column;
    b.column = mixing(0, 1) * a.column + mixing(1, 1) * b.column;
    a.column = first;
    return Verdict::turned;
}

} // namespace amlss::bursts
