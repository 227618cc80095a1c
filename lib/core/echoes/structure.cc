#include "core/echoes/structure.h"

#include "core/kernels/second_order.h"
#include "core/numerics/eigenvectors.h"
#include "core/numerics/chance.h"
#include "core/numerics/products.h"
#include "core/scene/source.h"
#include "core/sources/clock.h"
#include "core/sources/rings.h"

namespace amlss::echoes
{

namespace
{
/// Newton steps settle in a few. A start that shows no shape after the second number has none.
constexpr int kMostSteps = 24, kMostBlindSteps = 4;

/// Scores of high degree have false optima, so they start from where this degree ends.
constexpr int kCautiousDegree = 1;

/// The squared length of a step that leads off a saddle may be no more than this.
constexpr double kSaddleStep = 1e-3;

/// A step of this length already turns an output half-way to another.
constexpr double kLongestStep = 0.7;

/// A prefix is placed anew at most this often, while the output's error still falls fast.
constexpr int kMostGates = 8;

/// The samples for each weight that the prefixes of a window must hold, should hold, and need hold.
constexpr double kFewestPerWeight = 1.5, kEnoughPerWeight = 4, kMostPerWeight = 24;

/// A change of the source's own filter costs this much, so that its band stays whole: the least
/// error would be that of one frequency alone. It costs only the error while that is this many
/// times the noise, which lets the filter shorten a channel that outlasts the prefix.
constexpr double kStiffness = 0.2, kBeyondNoise = 3;

/// A port follows the antennas as far as chance then adds no more than this share to its filter.
constexpr double kMostChance = 0.01;

/// With more error than this, a prefix shows no source.
constexpr double kMostError = 0.5;

/// The output that is most like `wanted` in what the image holds, and has least of the signals
/// with these moments.
Vector cleaned(const Vector& wanted, const Image& image, Matrix moments, double error, double floor)
{
    const double stiffness =
        error > kBeyondNoise * floor ? 2 * error : std::max(2 * error, kStiffness);
    linear::add_outer(moments, image.basis, image.basis, stiffness);
    moments.diagonal().array() += std::min(error, floor) / 10 + 1e-6;
    Matrix whitening = Matrix::Zero(moments.rows(), moments.cols());
    linear::whiten(moments, whitening);
    const Vector held = image.basis.lazyProduct(Vector(image.basis.adjoint().lazyProduct(wanted)));
    return whitening.lazyProduct(Vector(whitening.adjoint().lazyProduct(held))).normalized();
}
} // namespace

bool Structure::follow_shape(Source& source, const Matrix* others)
{
    const size_t length = stack_.length();
    std::vector<Sample> lines(length / kernels::kLineBlock + 1);
    scratch_.reserve(1, length);
    double span = 1;
    // A sum of two sources can have a shape of its own, which a short window may have settled on.
    bool is_cautious =
        !source.has_shape || (!stack_.is_moving() && stack_.length() > source.found_in);
    source.found_in = stack_.length();
    for (int step = 0;; ++step) {
        if (step > 2 * kMostSteps)
            return source.has_shape = false;
        const Plane y = stack_.output(source.v);
        if (step <= 1)
            span = std::sqrt(stack_.span_of(y));
        const auto sums = kernels::radial_sums(y, stack_.present(), length, lines.data());
        // A ramp would make a Gaussian spiky.
        const bool is_spiky = stack_.is_moving() && linear::kurtosis(sums) > kGaussianKurtosis;
        if (is_spiky && !stack_.slope_of(source.v).isZero(0)) {
            stack_.slope_of(source.v).setZero();
            source.v.normalize();
            continue;
        }
        const linear::Score score = linear::fit_score(
            sums, is_cautious ? kCautiousDegree : kernels::kMaxDegree, span, stack_.layout().real);
        // The best of many directions looks better by chance.
        source.has_shape = score.evidence > 1 + stack_.size() / 8.0;
        if (!(score.merit > 0) || (!source.has_shape && step >= kMostBlindSteps))
            return source.has_shape = false;
        kernels::apply_score(score.shape, lines.data(), y, scratch_[0], length);
        Vector move = stack_.correlation(scratch_[0]);
        if (others && step < kMostBlindSteps)
            move -= others->lazyProduct(move).eval();
        if (is_spiky)
            stack_.slope_of(move).setZero();
        source.leak = span * stack_.size() / (stack_.count() * score.merit);
        const bool is_settled =
            move.squaredNorm() <
            (is_cautious ? std::min(source.leak / 4, kSaddleStep) : source.leak / 4);
        const bool is_last =
            source.has_shape && ((is_settled && !is_cautious) || step >= kMostSteps);
        if (is_last)
            prove_shape(source, y, span, score.noise_bound);
        source.v = (source.v - move * std::min(1.0, kLongestStep / move.norm())).normalized();
        is_cautious &= !(is_settled && source.has_shape) && step < kMostSteps - kMostBlindSteps;
        if (!source.v.allFinite())
            return source.has_shape = false;
        if (is_last)
            break;
    }
    source.image = stack_.image(source.v);
    if (stack_.is_moving()) // an envelope says nothing of the frequency, so that is as it is heard
        source.v =
            (source.v - Complex(0, source.image.trend.imag()) * source.image.ramped).normalized();
    return true;
}

/// The sharper proofs are slow, and needed only where no floor shows the noise.
void Structure::prove_shape(Source& source, Plane y, double span, double bound)
{
    const size_t length = stack_.length();
    if (std::min(bound, stack_.floor_in(source.v)) > linear::kSharpError / 4) {
        const linear::Rings rings(y, length, stack_.layout().real);
        bound = std::max(std::min(bound, rings.error_by_edges()), rings.least_error());
        bound = std::min(bound, linear::error_proven_by_clock(y, length, transforms_));
    }
    source.noise = bound * (1 + 2 * stack_.size() * span / stack_.count());
}

bool Structure::follow_prefix(Source& source, const std::vector<linear::Prefix>& recent)
{
    const size_t length = stack_.length();
    Plane y = stack_.output(source.v);
    const bool is_known = source.prefix.has_value();
    if (!is_known || length > source.found_in * 3 / 2) // a longer window shows the period better
        if (const auto found = linear::find_prefix(y, length, stack_.span_of(y), transforms_))
            source.prefix = found, source.found_in = length;
    for (const linear::Prefix& prefix : recent)
        if (!source.prefix &&
            folder_.find_gate(y, length, prefix).gain > linear::kSurprise + std::log(length))
            source.prefix = prefix;
    if (!source.prefix)
        return false;
    Matrix moments;
    size_t count = 0;
    linear::Gate gate = folder_.find_gate(y, length, *source.prefix);
    for (int round = 0; round < kMostGates; ++round) {
        if (gate.gain > 0)
            moments = unrepeated(*source.prefix, gate, count);
        if (!(gate.gain > 0) || count < kFewestPerWeight * stack_.size())
            return source.prefix.reset(), false;
        source.image = stack_.image(source.v);
        source.v =
            cleaned(as_heard(source), source.image, moments, gate.error, stack_.floor_in(source.v));
        const linear::Gate next =
            folder_.find_gate(stack_.output(source.v), length, *source.prefix);
        if (next.error > 0.7 * gate.error && (is_known || round > 0))
            break;
        gate = next;
    }
    source.image = stack_.image(source.v);
    const double overfit = double(count) / (count - stack_.size());
    source.noise = source.v.dot(moments.lazyProduct(source.v)).real() * overfit;
    source.leak = source.noise * (overfit - 1);
    source.shortest_window =
        kEnoughPerWeight * stack_.size() * source.prefix->period / std::max(gate.length, 1.0);
    source.has_shape = false;
    // Of many directions, the best would repeat this much better by chance.
    const double luck = std::pow(1 - std::sqrt(double(stack_.size()) / count), 2) * overfit;
    return source.noise < kMostError * (is_known ? 1 : luck);
}

/// The source as one sum of the antennas hears it, which holds its port's filter and delay steady.
Vector Structure::as_heard(Source& source) const
{
    const Matrix heard = source.image.basis.adjoint().lazyProduct(stack_.antennas());
    const Matrix white = heard.lazyProduct(stack_.spatial());
    if (source.reference.size() == 0) {
        linear::Eigenvectors axes(heard.cols());
        axes.compute(white.adjoint().lazyProduct(white));
        source.reference = stack_.spatial().lazyProduct(axes.vectors().col(0));
    }
    const Vector wanted = heard.lazyProduct(source.reference);
    source.reference = (stack_.spatial() * (white.adjoint() * wanted)).normalized();
    const Vector physical = source.image.basis.lazyProduct(wanted).normalized();
    const double trust =
        std::min(kMostChance * source.image.power / (source.image.chance + 1e-300), 1.0);
    return (1 - trust) * source.v + std::polar(trust, std::arg(physical.dot(source.v))) * physical;
}

/// The white moments of the inputs' differences across the prefixes: all but the source itself.
Matrix Structure::unrepeated(const linear::Prefix& prefix, const linear::Gate& gate, size_t& count)
{
    const int size = stack_.size();
    const double available = gate.length * stack_.length() / prefix.period;
    const int stride = std::max<int>(available / (kMostPerWeight * size), 1);
    std::vector<size_t> times;
    for (size_t turn = 0, t; (t = std::lround(turn * prefix.period + gate.first)) < stack_.length();
         turn += stride)
        for (const size_t last = t + gate.length; t < last && t + prefix.lag < stack_.length(); ++t)
            if (stack_.present()[t] * stack_.present()[t + prefix.lag] > 0)
                times.push_back(t);
    count = times.size();
    const size_t padded = kernels::Planes::padded(count);
    scratch_.reserve(size, padded);
    for (int index = 0; index < size; ++index) {
        const Plane in = stack_.input(index), out = scratch_[index];
        for (size_t k = 0; k < padded; ++k) {
            const auto at = [&](size_t lag) {
                return Sample(in.re[times[k] + lag], in.im[times[k] + lag]);
            };
            const Sample difference = k < count ? at(prefix.lag) - gate.turn * at(0) : 0;
            out.re[k] = difference.real(), out.im[k] = difference.imag();
        }
    }
    Matrix sums(size, size);
    kernels::covariance(scratch_, size, 0, padded, sums.data());
    return stack_.whitened(sums * (0.5 / std::max<size_t>(count, 1)));
}

} // namespace amlss::echoes
