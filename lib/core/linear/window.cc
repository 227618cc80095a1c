#include "core/linear/window.h"

#include "core/kernels/second_order.h"
#include "core/linear/eigenvectors.h"

namespace amlss::linear
{

namespace
{
/// One huge impulse hides smaller ones, so outliers are dropped in rounds.
constexpr int kScreeningRounds = 4;

/// The squared Mahalanobis distance beyond which a sample is an impulse. Gaussian samples never
/// reach it, and a spiky source loses only its highest peaks.
double outlier_distance(int rows, double count)
{
    const double apart = rows + 8 * std::sqrt(rows) + 20;
    // A sample that is part of the covariance cannot stand further out than `count`.
    return apart * count / (apart + count - rows);
}
} // namespace

double colour_of(double product_of_correlations)
{
    const double product = std::min(product_of_correlations, 0.9); // a tone has no limit
    return (1 + product) / (1 - product);
}

Window::Window(const Layout& layout)
    : layout_(layout), moments_(layout.rows(), layout.rows()),
      whitening_(Matrix::Zero(layout.rows(), layout.rows())),
      narrow_weights_(layout.rows() * layout.rows())
{
}

void Window::begin(size_t capacity)
{
    samples_.reserve(layout_.rows(), capacity);
    capacity_ = capacity;
    length_ = 0;
}

void Window::append(Inputs in, size_t count)
{
    for (int input = 0; input < layout_.inputs(); ++input)
        kernels::split(in[input], count, samples_[input + 1], length_);
    length_ += count;
}

void Window::close()
{
    for (int row = 1; row < layout_.rows(); ++row) {
        std::fill(samples_[row].re + length_, samples_[row].re + padded(), 0);
        std::fill(samples_[row].im + length_, samples_[row].im + padded(), 0);
    }
    kernels::mark_present(samples_, layout_.rows(), padded());
    take_moments();
    for (int round = 0; round < kScreeningRounds && usable() && drop_outliers(); ++round)
        take_moments();
}

void Window::take_moments()
{
    kernels::covariance(samples_, layout_.rows(), 0, padded(), moments_.data());
    count_ = moments_(0, 0).real();
    moments_ *= 1 / std::max(count_, 1.0);
    moments_.diagonal().tail(layout_.inputs()) *= 1 + kLoading;
}

bool Window::drop_outliers()
{
    const int rows = layout_.rows();
    int last_live = rows - 1;
    while (!(moments_(last_live, last_live).real() > 0))
        --last_live;
    whiten(moments_, whitening_);
    project(whitening_, rows, whitened_);

    // What the other inputs cannot predict of the last one is noise, if anything is.
    const kernels::Plane noise = whitened_[last_live];
    const Complex lagged = kernels::lagged_correlation(noise, noise, 1, 0, padded()) / count_;
    noise_colour_ = colour_of(std::norm(lagged)) * (layout_.real ? 2 : 1);

    const float limit = outlier_distance(rows, count_) * (layout_.real ? 1.25 : 1);
    return kernels::drop_above(limit, whitened_, rows, samples_, rows, padded()).any_dropped;
}

bool Window::ends_differ() const
{
    const size_t piece = length_ / 8 - length_ / 8 % kernels::Planes::kPadding;
    const int rows = layout_.rows();
    Matrix head(rows, rows), tail(rows, rows);
    kernels::covariance(samples_, rows, 0, piece, head.data());
    kernels::covariance(samples_, rows, padded() - piece, padded(), tail.data());
    for (Matrix* end : {&head, &tail})
        end->diagonal().array() += 1e-5 * piece * moments_.diagonal().array() + 1e-200;
    const double same = 3 * rows; // equal ends give `rows`
    return solve_positive(head, tail).trace().real() > same &&
           solve_positive(tail, head).trace().real() > same;
}

void Window::project(const Matrix& weights, int count, kernels::Planes& outputs) const
{
    const int rows = layout_.rows();
    narrow_weights_.resize(rows * count);
    for (int entry = 0; entry < rows * count; ++entry)
        narrow_weights_[entry] = Sample(std::conj(weights.data()[entry]));
    outputs.reserve(count, capacity_);
    kernels::mix(narrow_weights_.data(), samples_, rows, outputs, count, padded());
}

} // namespace amlss::linear
