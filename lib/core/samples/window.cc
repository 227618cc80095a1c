#include "core/samples/window.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"

#include <numeric>

#include <utility>

namespace amlss::linear
{

namespace
{
/// One huge impulse hides smaller ones, so they are dropped in rounds.
constexpr int kScreeningRounds = 4;

/// Receivers' noises may be correlated this much.
constexpr double kNoiseCorrelation = 0.04;

/// The squared Mahalanobis distance beyond which a sample is an impulse. It is twice what Gaussian
/// samples reach, so that a spiky source loses only its highest peaks.
double impulse_distance(int rows, double count)
{
    const double apart = 2 * chance_gain(rows) - rows;
    // A sample that is part of the covariance cannot stand further out than `count`.
    return apart * count / (apart + count - rows);
}

Eigen::Map<Eigen::ArrayXf> floats(float* first, size_t length)
{
    return {first, Eigen::Index(length)};
}
} // namespace

double span_of(kernels::Plane signal, size_t length)
{
    const double energy = kernels::lagged_correlation(signal, signal, 0, 0, length).real();
    const double ends = std::norm(Complex(signal.re[0], signal.im[0])) +
                        std::norm(Complex(signal.re[length - 1], signal.im[length - 1]));
    const Complex lagged = kernels::lagged_correlation(signal, signal, 1, 0, length);
    return span_of(std::norm(lagged / (energy - ends / 2 + 1e-30)));
}

Window::Window(const Layout& layout)
    : layout_(layout), sums_(layout.inputs() + 1, layout.inputs() + 1),
      whitening_(Matrix::Zero(sums_.rows(), sums_.rows()))
{
}

void Window::load(Inputs in, size_t length)
{
    samples_.reserve(sums_.rows(), length_ = length);
    for (int input = 0; input < layout_.inputs(); ++input)
        kernels::split(in[input], length, samples_[input + 1], 0);
    close();
}

void Window::load(const Window& other, size_t first, size_t last)
{
    samples_.reserve(sums_.rows(), length_ = last - first);
    for (int row = 1; row < sums_.rows(); ++row) {
        std::copy_n(other.samples_[row].re + first, length_, samples_[row].re);
        std::copy_n(other.samples_[row].im + first, length_, samples_[row].im);
    }
    noise_span_ = other.noise_span_;
    close();
}

void Window::close()
{
    for (int row = 1; row < sums_.rows(); ++row) {
        std::fill(samples_[row].re + length_, samples_[row].re + padded(), 0);
        std::fill(samples_[row].im + length_, samples_[row].im + padded(), 0);
    }
    kernels::mark_present(samples_, sums_.rows(), padded());
    take_moments();
}

void Window::take_moments()
{
    kernels::covariance(samples_, sums_.rows(), 0, padded(), sums_.data());
    count_ = sums_(0, 0).real();
    sums_ *= 1 / std::max(count_, 1.0);
    sums_.diagonal().tail(layout_.inputs()) *= 1 + kLoading;
}

double Window::count(size_t first, size_t last) const
{
    last = std::min(last, length_);
    return count_ == length_ ? last - first : floats(samples_[0].re + first, last - first).sum();
}

void Window::drop_outages()
{
    constexpr size_t kRun = kernels::Planes::kPadding;
    const size_t runs = length_ / kRun;
    const auto is_dead = [&](int row, size_t run) {
        float *const re = samples_[row].re + run * kRun, *const im = samples_[row].im + run * kRun;
        return *re == 0 && (floats(re, kRun) == 0 && floats(im, kRun) == 0 &&
                            floats(samples_[0].re + run * kRun, kRun) > 0)
                               .all();
    };
    const auto zero = [&](int row, size_t first, size_t last) {
        for (float* const part : {samples_[row].re, samples_[row].im})
            std::fill(part + first * kRun, part + std::min(last * kRun, padded()), 0);
    };
    std::vector<size_t> outages;
    bool has_died = false;
    for (int row = 1; row < sums_.rows() && runs > 1; ++row) {
        if (is_faulty(row - 1))
            continue;
        if (is_dead(row, runs - 1)) {
            zero(row, 0, runs + 1);
            has_died = true;
        } else
            for (size_t run = 0; run < runs; ++run)
                if (is_dead(row, run))
                    outages.push_back(run);
    }
    for (const size_t run : outages) // and the runs in which it began and ended
        for (int row = 1; row < sums_.rows(); ++row)
            zero(row, run ? run - 1 : 0, run + 2);
    if (has_died || !outages.empty())
        close();
}

void Window::drop_impulses()
{
    const int rows = sums_.rows();
    impulse_sums_.setZero(rows, rows);
    for (int round = 0; round < kScreeningRounds && usable(); ++round) {
        whiten(sums_, whitening_);
        narrow_weights_.resize(rows * rows);
        Eigen::Map<Eigen::MatrixXcf>(narrow_weights_.data(), rows, rows) =
            whitening_.conjugate().cast<Sample>();
        whitened_.reserve(rows, length_);
        kernels::mix(narrow_weights_.data(), samples_, rows, whitened_, rows, padded());

        // What the other inputs cannot predict of the last one is noise, if anything is.
        int first = 1, last = rows - 1;
        while (last > 1 && is_faulty(last - 1))
            --last;
        while (first < last && is_faulty(first - 1))
            ++first;
        signal_span_ = span_of(whitened_[first], padded());
        noise_span_ = span_of(whitened_[last], padded());

        const float limit = impulse_distance(rows, count_);
        if (!kernels::drop_above(limit, whitened_, rows, samples_, rows, padded()).any_dropped)
            return;
        impulse_sums_ += count_ * sums_;
        take_moments();
        impulse_sums_ -= count_ * sums_;
    }
}

double Window::count_gaps() const
{
    return (floats(samples_[0].re, length_ - 1) > floats(samples_[0].re + 1, length_ - 1)).count();
}

double Window::late_share() const
{
    const size_t eighth = length_ / 8;
    double late = 0;
    for (int row = 1; row <= layout_.inputs(); ++row)
        for (float* const part : {samples_[row].re, samples_[row].im})
            late += floats(part + length_ - eighth, eighth).cast<double>().square().sum();
    return late / (count_ * moments().trace().real() + 1e-300);
}

double Window::drop_silence()
{
    const int inputs = layout_.inputs(), rows = inputs + 1;
    const size_t cell =
        kernels::Planes::padded(std::max<size_t>(kShortestWindow, 16 * noise_span_));
    const Eigen::Index cells = length_ / cell;
    if (cells < 4 || inputs < 2)
        return HUGE_VAL;
    Eigen::ArrayXf powers = Eigen::ArrayXf::Zero(cells);
    RealVector scales(inputs);
    for (int input = 0; input < inputs; ++input) {
        scales[input] = is_faulty(input) ? 0 : 1 / std::sqrt(sums_(input + 1, input + 1).real());
        for (float* const part : {samples_[input + 1].re, samples_[input + 1].im})
            powers += (Eigen::Map<Eigen::ArrayXXf>(part, cell, cells) * float(scales[input]))
                          .square()
                          .colwise()
                          .sum()
                          .transpose();
    }
    const float limit = 3 * (powers > 0).select(powers, HUGE_VALF).minCoeff();
    if (!(powers.mean() > limit))
        return HUGE_VAL;
    Matrix total = Matrix::Zero(rows, rows), sums(rows, rows);
    for (Eigen::Index k = 0; k < cells; ++k)
        if (powers[k] < limit) {
            kernels::covariance(samples_, rows, k * cell, (k + 1) * cell, sums.data());
            total += sums;
        }
    const double count = total(0, 0).real();
    const Matrix quiet = total.bottomRightCorner(inputs, inputs);
    if (holds_signal(quiet, count / noise_span_))
        return HUGE_VAL;
    for (Eigen::Index k = 0; k < cells; ++k)
        for (int row = 1; row < rows && powers[k] < limit; ++row)
            for (float* const part : {samples_[row].re, samples_[row].im})
                std::fill_n(part + k * cell, cell, 0);
    close();
    return quiet.trace().real() / (count * (scales.array() > 0).count());
}

bool Window::holds_signal(const Matrix& moments, double count) const
{
    RealVector scales(layout_.inputs());
    for (int input = 0; input < scales.size(); ++input)
        scales[input] = is_faulty(input) ? 0 : 1 / std::sqrt(moments(input, input).real() + 1e-200);
    Eigenvectors axes(scales.size());
    axes.compute(scales.asDiagonal() * moments * scales.asDiagonal());
    return axes.values()[0] > chance_spread(scales.size(), count) + kNoiseCorrelation;
}

std::vector<int> Window::drop_mirrored_inputs()
{
    std::vector<int> dropped;
    RealVector gains(layout_.inputs());
    while (!layout_.real) {
        whiten(sums_, whitening_);
        for (int input = 0; input < gains.size(); ++input)
            gains[input] = mirror_gain(input);
        Eigen::Index worst;
        if (!(gains.maxCoeff(&worst) > 2 * chance_spread(gains.size(), count_ / noise_span_)))
            break;
        std::fill_n(samples_[worst + 1].re, padded(), 0);
        std::fill_n(samples_[worst + 1].im, padded(), 0);
        take_moments();
        dropped.push_back(worst);
    }
    return dropped;
}

/// How many times better the other inputs predict this one's conjugate than they do itself.
double Window::mirror_gain(int input) const
{
    const int row = input + 1;
    const double power = sums_(row, row).real() - std::norm(sums_(row, 0));
    const double unpredicted = 1 / whitening_.row(row).squaredNorm();
    if (is_faulty(input) || unpredicted < power / 4)
        return 0;
    // The swapped parts are the conjugate, times j.
    Vector cross(sums_.rows());
    kernels::correlate(samples_, cross.size(), {samples_[row].im, samples_[row].re}, padded(),
                       cross.data());
    const Vector white = whitening_.adjoint() * cross / count_;
    const double own =
        std::norm(whitening_.row(row).transpose().conjugate().dot(white)) * unpredicted;
    const double left = sums_(row, row).real() - white.squaredNorm() + own;
    // Signals on a line make an input help to predict its own conjugate, and a mirror does not.
    return 2 * own < left ? unpredicted / left : 0;
}

void Window::subtract(const Vector& offsets)
{
    const auto kept = floats(samples_[0].re, length_);
    for (int input = 0; input < layout_.inputs(); ++input) {
        floats(samples_[input + 1].re, length_) -= float(offsets[input].real()) * kept;
        floats(samples_[input + 1].im, length_) -= float(offsets[input].imag()) * kept;
    }
    take_moments();
}

void Window::crop(const Crop& crop, Transforms& transforms)
{
    if (crop.decimation == 1)
        return;
    const long size = power_of_two(length_), kept = size / crop.decimation;
    const size_t raw_length = std::exchange(length_, length_ / crop.decimation);
    Fft& narrow = transforms.of_size(kept);
    for (int row = 1; row < sums_.rows(); ++row) {
        const Sample* const bins = transforms.forward(samples_[row], raw_length).bins();
        long next = 0;
        double covered = 0;
        for (const Crop::Run& run : crop.runs) {
            covered += run.high - run.low;
            const long end = &run == &crop.runs.back() ? kept : std::lround(covered * size);
            for (long bin = std::lround(run.low * size); next < end; ++bin, ++next)
                narrow.bins()[(next + kept / 2) % kept] = bins[bin & (size - 1)] / float(size);
        }
        narrow.inverse();
        kernels::split(narrow.time(), length_, samples_[row], 0);
    }
    close();
}

bool Window::is_faulty(int input) const
{
    const auto r = moments();
    if (!(r(input, input).real() > 0))
        return true;
    int twins = 0, earlier_twins = 0;
    for (int other = 0; other < layout_.inputs(); ++other)
        if (other != input && std::norm(r(input, other)) >
                                  (1 - 4 * kLoading) * (r(input, input) * r(other, other)).real()) {
            ++twins;
            earlier_twins += other < input;
        }
    // One source without noise makes all inputs coherent, though each is sound.
    return earlier_twins > 0 && (twins < layout_.inputs() - 1 || layout_.inputs() == 2);
}

Complex Window::mean_of(kernels::Plane signal) const
{
    return kernels::lagged_correlation(signal, samples_[0], 0, 0, padded()) / count_;
}

Vector Window::correlation_with(kernels::Plane signal) const
{
    Vector sums(sums_.rows());
    kernels::correlate(samples_, sums_.rows(), signal, padded(), sums.data());
    return sums.tail(layout_.inputs()) / count_;
}

void Window::project(const Matrix& weights, kernels::Planes& outputs) const
{
    const int rows = sums_.rows(), count = weights.cols();
    narrow_weights_.resize(rows * count);
    Eigen::Map<Eigen::MatrixXcf> narrow(narrow_weights_.data(), rows, count);
    narrow.row(0).setZero();
    narrow.bottomRows(rows - 1) = weights.conjugate().cast<Sample>();
    outputs.reserve(count, length_);
    kernels::mix(narrow_weights_.data(), samples_, rows, outputs, count, padded());
}

} // namespace amlss::linear
