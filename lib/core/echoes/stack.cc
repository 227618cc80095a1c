#include "core/echoes/stack.h"

#include "core/kernels/combine.h"
#include "core/kernels/second_order.h"
#include "core/numerics/eigenvectors.h"
#include "core/numerics/products.h"
#include "core/samples/front_end.h"

#include <numeric>

namespace amlss::echoes
{

namespace
{
/// Stands in for the rounding of sums of floats.
constexpr double kRounding = 1e-5;

/// Steps of the power method: the floor needs only to be right within a decibel.
constexpr int kPowerSteps = 8;

/// A ramp of unit power rises by this much.
const double kRise = std::sqrt(12.0);

Eigen::Map<Eigen::ArrayXf> floats(float* first, size_t length)
{
    return {first, Eigen::Index(length)};
}

void multiply(Plane in, const Eigen::Ref<const Eigen::ArrayXf>& gains, Plane out)
{
    floats(out.re, gains.size()) = floats(in.re, gains.size()) * gains;
    floats(out.im, gains.size()) = floats(in.im, gains.size()) * gains;
}

Matrix product(const Matrix& a, const Matrix& b)
{
    Matrix result;
    linear::set_product(result, a, b);
    return result;
}

/// For the moments of `rows` signals at several taps. The first `steady` of each tap come first, so
/// the first columns of the result use only those.
Matrix whitening_of(const Matrix& moments, int rows, int steady)
{
    std::vector<int> order(moments.rows());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(), [&](int i) { return i % rows < steady; });
    Matrix sorted = moments(order, order), whitening = Matrix::Zero(order.size(), order.size());
    sorted.diagonal().array() += kRounding * sorted.diagonal().real().maxCoeff();
    linear::whiten(sorted, whitening);
    sorted(order, Eigen::seqN(0, order.size())) = whitening;
    return sorted;
}
} // namespace

Stack::Stack(const Layout& layout)
    : layout_(layout), lags_(2 * layout.taps + 1), edge_(2 * kernels::Planes::padded(layout.taps)),
      window_({layout.antennas, 1, layout.real})
{
}

bool Stack::load(Inputs antennas, size_t length, uint64_t start, bool is_moving)
{
    const int count = layout_.antennas;
    length_ = length / kernels::Planes::kPadding * kernels::Planes::kPadding;
    channels_ = is_moving ? 2 * count : count;
    middle_ = start + length_ / 2.0;
    if (length_ < 4 * edge_)
        return false;
    window_.load(antennas, length_);
    window_.drop_outages();
    window_.drop_impulses();
    count_ = window_.count(edge_, length_ - edge_);
    if (!window_.usable() || count_ <= 2 * channels_ * layout_.taps)
        return false;
    window_.drop_mirrored_inputs();
    dc_.setZero(count);
    if (linear::has_line_at_zero(window_, scratch_))
        window_.subtract(dc_ = window_.mean());

    Matrix heard = window_.moments();
    for (const int antenna : bad_antennas())
        heard.row(antenna).setZero(), heard.col(antenna).setZero();
    heard.diagonal() *= 1 + kRounding;
    linear::whiten(heard, spatial_.setZero(count, count));
    if (!spatial_.cast<Sample>().allFinite() || spatial_.isZero(0))
        return false;
    colouring_ = spatial_.adjoint().lazyProduct(heard);
    lay_out();

    const Matrix stacked =
        moments(signals_, channels_, layout_.taps, signals_, channels_, layout_.taps);
    whitening_ = whitening_of(stacked, channels_, count);
    unwhitening_ = product(whitening_.adjoint(), stacked);
    antennas_ =
        product(unwhitening_.middleCols(layout_.middle_tap() * channels_, count), colouring_);
    measure_floor();
    return antennas_.allFinite();
}

std::vector<int> Stack::bad_antennas() const
{
    std::vector<int> bad;
    for (int antenna = 0; antenna < layout_.antennas; ++antenna)
        if (window_.is_faulty(antenna))
            bad.push_back(antenna);
    return bad;
}

void Stack::lay_out()
{
    if (size_t(ramp_.size()) != length_)
        ramp_ = Eigen::ArrayXf::LinSpaced(length_, -kRise / 2, kRise / 2);
    signals_.reserve(channels_, length_);
    outputs_.reserve(2, length_);
    window_.project(spatial_, signals_);
    for (int index = layout_.antennas; index < channels_; ++index)
        multiply(signals_[index - layout_.antennas], ramp_, signals_[index]);
    taps_.clear();
    for (int tap = 0; tap < layout_.taps; ++tap)
        for (int index = 0; index < channels_; ++index)
            taps_.push_back(shifted(signals_[index], layout_.middle_tap() - tap));
}

/// The mean of a b^H between the ends, where each is stacked with that many taps around the
/// present sample. Along a diagonal, each sum differs from the last by one term at each end.
Matrix Stack::moments(const kernels::Planes& a, int a_rows, int a_taps, const kernels::Planes& b,
                      int b_rows, int b_taps) const
{
    const bool is_own = &a == &b;
    Matrix result(a_rows * a_taps, b_rows * b_taps);
    const auto at = [&](const kernels::Planes& planes, int row, int taps, int tap) {
        return shifted(planes[row], edge_ + (taps - 1) / 2 - tap);
    };
    const auto follow_diagonal = [&](int i, int j, int a_tap, int b_tap, Complex sum) {
        Plane x = at(a, i, a_taps, a_tap), y = at(b, j, b_taps, b_tap);
        const auto term = [&](size_t t) {
            return Complex(x.re[t], x.im[t]) * Complex(y.re[t], -y.im[t]);
        };
        for (;;) {
            result(a_tap * a_rows + i, b_tap * b_rows + j) = sum / count_;
            if (is_own)
                result(b_tap * b_rows + j, a_tap * a_rows + i) = std::conj(sum) / count_;
            if (++a_tap == a_taps || ++b_tap == b_taps)
                return;
            x = shifted(x, -1), y = shifted(y, -1);
            sum += term(0) - term(length());
        }
    };
    std::vector<Complex> sums(std::max(a_taps, b_taps)); // the last tap first
    for (int i = 0; i < a_rows; ++i)
        for (int j = 0; j < b_rows; ++j) {
            kernels::correlate_lags(at(b, j, b_taps, b_taps - 1), at(a, i, a_taps, 0), b_taps,
                                    length(), sums.data());
            for (int tap = 0; tap < b_taps; ++tap)
                follow_diagonal(i, j, 0, tap, std::conj(sums[b_taps - 1 - tap]));
            if (is_own)
                continue;
            kernels::correlate_lags(at(a, i, a_taps, a_taps - 1), at(b, j, b_taps, 0), a_taps - 1,
                                    length(), sums.data());
            for (int tap = 1; tap < a_taps; ++tap)
                follow_diagonal(i, j, tap, 0, sums[a_taps - 1 - tap]);
        }
    return result;
}

Vector Stack::coordinates(const Filter& filter) const
{
    const int count = layout_.antennas;
    const auto by_tap = [&](const Vector& weights) {
        return product(colouring_, weights.conjugate().reshaped(count, layout_.taps));
    };
    Matrix weights(channels_, layout_.taps);
    weights.topRows(count) = by_tap(filter.at(middle_));
    if (is_moving())
        weights.bottomRows(count) = by_tap(filter.slope * (length_ / kRise));
    return product(unwhitening_, weights.reshaped());
}

Filter Stack::filter(const Vector& v) const
{
    const int count = layout_.antennas;
    const Matrix weights = product(whitening_, v).reshaped(channels_, layout_.taps);
    const auto raw = [&](int first) -> Vector {
        return product(spatial_, weights.middleRows(first, count)).conjugate().reshaped();
    };
    return {raw(0), raw(channels_ - count) * (is_moving() * kRise / length_), middle_};
}

Plane Stack::output(const Vector& v)
{
    const Plane y = render(v, 0);
    if (count_ < length())
        multiply(y, Eigen::Map<const Eigen::ArrayXf>(present(), length()), y);
    return y;
}

/// The output between the ends, and `beyond` samples into each.
Plane Stack::render(const Vector& v, size_t beyond)
{
    const Eigen::VectorXcf weights = product(whitening_, v).conjugate().cast<Sample>();
    std::vector<Plane> inputs;
    for (const Plane tap : taps_)
        inputs.push_back(shifted(tap, edge_ - beyond));
    kernels::combine(weights.data(), inputs.data(), size(), shifted(outputs_[0], edge_ - beyond),
                     length() + 2 * beyond);
    return shifted(outputs_[0], edge_);
}

Vector Stack::correlation(Plane signal) const
{
    Matrix sums(layout_.taps, channels_); // the last tap first
    for (int index = 0; index < channels_; ++index)
        kernels::correlate_lags(input(size() - channels_ + index), signal, layout_.taps, length(),
                                &sums(0, index));
    const Matrix by_tap = sums.colwise().reverse().transpose() / count_;
    return product(by_tap.reshaped().adjoint(), whitening_).adjoint();
}

Matrix Stack::whitened(const Matrix& moments) const
{
    return product(whitening_.adjoint(), product(moments, whitening_));
}

Image Stack::image(const Vector& v)
{
    render(v, edge_ / 2);
    multiply(shifted(outputs_[0], edge_ / 2), ramp_.segment(edge_ / 2, length_ - edge_),
             shifted(outputs_[1], edge_ / 2));
    const Matrix lagged = product(whitening_.adjoint(),
                                  moments(signals_, channels_, layout_.taps, outputs_, 2, lags_));
    const Matrix whitening = whitening_of(moments(outputs_, 2, lags_, outputs_, 2, lags_), 2, 1);
    const auto steady = Eigen::seqN(0, lags_, 2);
    Image image{product(lagged, whitening), lagged(Eigen::seqN(0, size()), steady), {}};
    const Matrix heard = product(antennas_.adjoint(), image.basis);
    image.paths =
        product(heard.leftCols(lags_), whitening(steady, Eigen::seqN(0, lags_)).adjoint());
    image.power = heard.leftCols(lags_).squaredNorm();
    const Matrix white = product(spatial_.adjoint(), heard);
    image.trend = white.leftCols(lags_).reshaped().dot(white.rightCols(lags_).reshaped()) /
                  (white.leftCols(lags_).squaredNorm() + 1e-300);
    image.ramped = lagged.col(lags_);
    image.chance = lags_ * std::max(antennas_.squaredNorm() - heard.squaredNorm(), 0.0) / count_;
    image.drift =
        std::max((heard.rightCols(lags_) - image.trend * heard.leftCols(lags_)).squaredNorm() -
                     1.5 * image.chance,
                 0.0);
    return image;
}

double Stack::span_of(Plane output) const
{
    return linear::span_of(output, length() - kernels::Planes::kPadding);
}

Matrix Stack::responses(const Matrix& taps) const
{
    Matrix turns(taps.cols(), lags_);
    for (int bin = 0; bin < lags_; ++bin) {
        const Complex step = std::polar(1.0, -2 * M_PI * bin / lags_);
        turns(0, bin) = std::pow(step, -int(taps.cols() - 1) / 2);
        for (int tap = 1; tap < taps.cols(); ++tap)
            turns(tap, bin) = turns(tap - 1, bin) * step;
    }
    return product(taps, turns);
}

/// Capon's estimate, into which no strong signal at another frequency leaks.
void Stack::measure_floor()
{
    const int count = layout_.antennas;
    std::vector<Matrix> by_channel;
    for (int index = 0; index < count; ++index) {
        const auto rows = Eigen::seqN(index, layout_.taps, channels_);
        by_channel.push_back(responses(whitening_(rows, Eigen::seqN(0, size())).adjoint()));
    }
    // The weakest of several directions looks weaker still, and so does what many inputs predict.
    const double overfit = 1 - size() / count_;
    floor_.resize(lags_);
    Matrix channels(size(), count);
    for (int bin = 0; bin < lags_; ++bin) {
        for (int index = 0; index < count; ++index)
            channels.col(index) = by_channel[index].col(bin);
        const Matrix steered = product(channels, spatial_.adjoint());
        const Matrix precision = product(steered.adjoint(), steered);
        Eigen::Index weakest;
        precision.diagonal().real().maxCoeff(&weakest);
        Vector axis = precision.col(weakest);
        for (int step = 0; step < kPowerSteps; ++step)
            axis = precision.lazyProduct(axis.normalized()).eval();
        floor_[bin] = layout_.taps / (axis.norm() * overfit);
    }
}

double Stack::floor_in(const Vector& v) const
{
    const Matrix gains = responses(filter(v).weights.reshaped(layout_.antennas, layout_.taps));
    return gains.colwise().squaredNorm().dot(floor_) / (lags_ * v.squaredNorm());
}

} // namespace amlss::echoes
