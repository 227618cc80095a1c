#include "core/linear/meter.h"

#include "core/kernels/second_order.h"
#include "core/linear/rotation.h"

namespace amlss::linear
{

namespace
{
/// The lags at which Gaussian sources' autocorrelations are compared.
constexpr size_t kSpectralLags[] = {1, 2, 5};

/// Times its chance value by which two spectra must differ.
constexpr double kSpectralEvidence = 30;

Complex correlation(const Window& window, kernels::Plane a, kernels::Plane b, size_t lag)
{
    const size_t last = window.padded() - (lag > 1 ? kernels::Planes::padded(lag) : 0);
    return kernels::lagged_correlation(a, b, lag, 0, last) /
           (std::max<size_t>(last, 1) * window.count() / window.padded());
}
} // namespace

Meter::Meter(const Layout& layout) : weights_(layout.rows(), layout.rows())
{
    heard_.reserve(layout.rows());
}

void Meter::listen(const Window& window, const std::vector<Source*>& sources)
{
    heard_ = sources;
    listen(window);
}

void Meter::listen(const Window& window, Sources& sources)
{
    heard_.clear();
    for (Source& source : sources)
        heard_.push_back(&source);
    listen(window);
}

void Meter::listen(const Window& window)
{
    const int count = heard_.size();
    if (count > weights_.cols())
        weights_.resize(Eigen::NoChange, count);
    for (int index = 0; index < count; ++index)
        weights_.col(index) = heard_[index]->weights;
    window.project(weights_, count, outputs_);
    lines_per_source_ = window.capacity() / kernels::kLineBlock + 1;
    lines_.resize(std::max(lines_.size(), count * lines_per_source_));
    for (int index = 0; index < count; ++index)
        heard_[index]->reading.sums =
            kernels::radial_sums(outputs_[index], window.samples()[0].re, window.padded(),
                                 &lines_[index * lines_per_source_]);
}

double Meter::take_gradient(const Window& window, int index)
{
    const Source& source = *heard_[index];
    Reading& reading = heard_[index]->reading;
    const kernels::Plane y = outputs_[index];
    const int rows = window.layout().rows();
    error_.reserve(1, window.capacity());
    const kernels::ErrorSums error = kernels::apply_score(
        source.score.shape, &lines_[index * lines_per_source_], y, error_[0], window.padded());
    reading.gradient.resize(rows);
    kernels::correlate(window.samples(), rows, error_[0], window.padded(), reading.gradient.data());

    // The part of the error along the output itself would only change its level.
    const Complex along = source.weights.dot(reading.gradient) / (reading.sums.energy() + 1e-30);
    reading.gradient *= 1 / window.count();
    for (int row = 0; row < rows; ++row)
        reading.gradient -= (along * source.weights[row]) * window.moments().col(row);

    const double own = std::norm(correlation(window, y, y, 1) / (reading.power() + 1e-30));
    return colour_of(std::sqrt(own * std::norm(error.lagged / (error.energy + 1e-30))));
}

void Meter::compare_spectra(const Window& window)
{
    for (Source* source : heard_)
        if (source->gaussian) {
            source->reading.gradient.setZero(window.layout().rows());
            source->reading.variance = 0;
        }
    for (size_t i = 0; i < heard_.size(); ++i)
        for (size_t j = 0; j < i; ++j) {
            Source &a = *heard_[i], &b = *heard_[j];
            if (!a.gaussian || !b.gaussian)
                continue;
            Eigen::Matrix3d spread = Eigen::Matrix3d::Zero();
            double likeness = 0;
            for (const size_t lag : kSpectralLags) {
                const Complex aa = correlation(window, outputs_[i], outputs_[i], lag);
                const Complex bb = correlation(window, outputs_[j], outputs_[j], lag);
                const Complex ab = correlation(window, outputs_[i], outputs_[j], lag);
                const Complex ba = correlation(window, outputs_[j], outputs_[i], lag);
                const Eigen::Vector3cd stokes(aa - bb, ab + ba, Complex(0, 1) * (ba - ab));
                spread += (stokes * stokes.adjoint()).real();
                if (lag == 1)
                    likeness = std::norm(aa + bb) / 4;
            }
            const Rotation rotation = best_rotation(spread, window.layout().real);
            const double chance = std::size(kSpectralLags) * colour_of(likeness) / window.count();
            const bool differ = rotation.strength > kSpectralEvidence * chance;
            const double variance = differ ? chance / rotation.strength : kUnknown;
            a.reading.variance = std::max(a.reading.variance, variance);
            b.reading.variance = std::max(b.reading.variance, variance);
            if (!differ)
                continue;
            const Complex tangent = rotation.sine / rotation.cosine;
            for (int row = 0; row < window.layout().rows(); ++row) {
                const auto moments = window.moments().col(row);
                a.reading.gradient -= (std::conj(tangent) * b.weights[row]) * moments;
                b.reading.gradient += (tangent * a.weights[row]) * moments;
            }
        }
}

} // namespace amlss::linear
