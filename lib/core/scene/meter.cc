#include "core/scene/meter.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// The level of a source whose output has this power, with `doubt` times the usual noise in it.
double level_from(double power, double signal, double doubt = 1)
{
    return std::max(power - doubt * signal * (1 - signal), 0.0) / (signal * signal);
}
} // namespace

void Meter::listen(const Window& window, Scene& scene, const Combiner& combiner)
{
    window_ = &window;
    combiner_ = &combiner;
    has_time_cells_ = has_bands_ = false;
    const int size = scene.size();
    moments_ = scene.gains.asDiagonal() * window.moments() * scene.gains.asDiagonal();
    cross_.noalias() = moments_.lazyProduct(combiner.weights);
    covariance_.noalias() = combiner.weights.adjoint().lazyProduct(cross_);
    amplitudes_ = covariance_.diagonal().real().cwiseMax(1e-200).cwiseSqrt();
    const auto inverses = amplitudes_.cwiseInverse().asDiagonal();
    correlation_ = inverses * covariance_ * inverses;
    raw_weights_ = scene.gains.asDiagonal() * combiner.weights * inverses;
    window.project(raw_weights_, outputs_);

    lines_per_source_ = window.padded() / kernels::kLineBlock + 1;
    lines_.resize(size * lines_per_source_);
    sums_.resize(size);
    for (int i = 0; i < size; ++i) {
        scene.sources[i].level = level_from(power(i), combiner.signal(i));
        if (scene.sources[i].role != Source::Role::copy)
            sums_[i] = kernels::radial_sums(outputs_[i], window.present(), window.padded(),
                                            &lines_[i * lines_per_source_]);
    }
    measure_floor(scene);
}

/// What the floor has in common with an output is the error of that column: the residual term.
void Meter::measure_floor(const Scene& scene)
{
    const int size = scene.size(), floor = scene.floor_size();
    evidence_.floor_pull.setZero(moments_.rows(), size);
    evidence_.floor_stiffness.setZero(size);
    floor_power_ = 0;
    if (floor <= 0)
        return;
    const Matrix& basis = combiner_->basis;
    inside_.noalias() = basis.adjoint().lazyProduct(cross_);
    cross_.noalias() -= basis.lazyProduct(inside_);
    scaled_.noalias() = moments_.lazyProduct(basis);
    const double total =
        moments_.trace().real() - basis.conjugate().cwiseProduct(scaled_).sum().real();
    root_.setZero(size, size);
    whiten(covariance_, root_);
    scaled_.noalias() = cross_.lazyProduct(root_);
    const double spare = std::max(1 - size * scene.noise_span / window_->count(), 0.5);
    floor_power_ = std::max(total - scaled_.squaredNorm(), 0.0) / (floor * spare);

    evidence_.floor_pull.noalias() = scaled_.lazyProduct(root_.adjoint());
    for (int j = 0; j < size; ++j) {
        const Source& source = scene.sources[j];
        const double slope = combiner_->signal(j) * source.level / (power(j) + 1e-200);
        const double weight = window_->count() / std::min(scene.noise_span, source.span) /
                              (std::max(floor_power_, scene.noise) * root_.row(j).squaredNorm() + 1e-200);
        evidence_.floor_pull.col(j) *= slope * weight;
        evidence_.floor_stiffness[j] = slope * slope * weight;
    }
}

double Meter::gaussian_likelihood(const Scene& scene) const
{
    const Matrix heard = moments_ * scene.columns;
    const double explained = combiner_->weights.conjugate().cwiseProduct(heard).sum().real();
    return -(combiner_->log_determinant + (moments_.trace().real() - explained) / scene.noise) /
           (window_->layout().real ? 2 : 1);
}

const Cells& Meter::time_cells(const Scene& scene)
{
    if (!std::exchange(has_time_cells_, true))
        time_cells_.cut_time(outputs_, scene.size(), *window_, scene.least_span());
    return time_cells_;
}

const Cells& Meter::bands(const Scene& scene, Transforms& transforms)
{
    if (!std::exchange(has_bands_, true)) {
        const size_t bins = take_spectra(outputs_, scene.size(), *window_, transforms, spectra_);
        bands_.cut_spectra(spectra_, scene.size(), bins, window_->count());
    }
    return bands_;
}

const Evidence& Meter::weigh(Scene& scene, Transforms& transforms)
{
    const int size = scene.size();
    evidence_.pull.setZero(size, size);
    evidence_.stiffness.setZero(size, size);
    evidence_.coupling.setZero(size, size);
    if (size < 2) {
        for (int i = 0; i < size; ++i)
            add_score(scene, i);
        return evidence_;
    }
    const auto any = [&](auto model) {
        return std::any_of(scene.sources.begin(), scene.sources.end(), std::mem_fn(model));
    };
    if (any(&Source::varies))
        for (int k = 0; k < time_cells(scene).size(); ++k)
            add_cell(scene, time_cells_.moments(k), time_cells_.count(k), true,
                     [&](int i) { return scene.sources[i].varies; });
    else
        add_cell(scene, correlation_, window_->count(), true, [](int) { return false; });
    if (any(&Source::coloured))
        for (int k = 0; k < bands(scene, transforms).size(); ++k)
            add_cell(scene, bands_.moments(k), bands_.count(k), false,
                     [&](int i) { return scene.sources[i].coloured; });
    for (int i = 0; i < size; ++i) {
        add_score(scene, i);
        const std::optional<Prefix>& prefix = scene.sources[i].prefix;
        if (const Gate found = prefix ? gate(i, *prefix) : Gate(); found.length > 0) {
            const size_t count =
                gather_differences(outputs_, size, window_->length(), *prefix, found, differences_);
            const size_t padded = kernels::Planes::padded(count);
            gate_cell_.cut(differences_, size, padded, padded);
            inside_ = gate_cell_.moments(0) / double(count);
            add_cell(scene, inside_, count, true, [&](int other) { return other == i; });
        }
    }
    return evidence_;
}

/// In a cell, the outputs are Gaussian, and correlated only as their noise dictates.
template <typename HasOwnLevel>
void Meter::add_cell(const Scene& scene, const Eigen::Ref<const Matrix>& moments, double count,
                     bool counts_spans, HasOwnLevel&& has_own_level)
{
    const int size = scene.size();
    powers_.resize(size);
    levels_.resize(size);
    for (int i = 0; i < size; ++i) {
        const double signal = combiner_->signal(i);
        const bool own = has_own_level(i);
        const double heard = power(i) * (own ? moments(i, i).real() : 1);
        // A cell that holds only noise says nothing of the columns, even if that is misjudged.
        levels_[i] = level_from(heard, signal, own ? 1 + signal : 1);
        powers_[i] = std::max(heard, signal * (1 - signal)) + kNegligible * kNegligible * power(i);
    }
    for (int j = 1; j < size; ++j)
        for (int i = 0; i < j; ++i) {
            const double b_i = combiner_->signal(i), b_j = combiner_->signal(j);
            const double span = std::min(scene.sources[i].span, scene.sources[j].span);
            const double weight = count / ((counts_spans ? span : 1) * powers_[i] * powers_[j]);
            Complex excess = moments(i, j) * (amplitudes_[i] * amplitudes_[j]) +
                             combiner_->error(i, j) *
                                 (1 + b_i * (levels_[i] - 1) + b_j * (levels_[j] - 1));
            if (window_->layout().real)
                excess = excess.real();
            const double by_j = b_i * b_j * levels_[j], by_i = b_i * b_j * levels_[i];
            evidence_.pull(i, j) += weight * by_j * excess;
            evidence_.pull(j, i) += weight * by_i * std::conj(excess);
            evidence_.stiffness(i, j) += weight * by_j * by_j;
            evidence_.stiffness(j, i) += weight * by_i * by_i;
            evidence_.coupling(i, j) += weight * by_i * by_j;
        }
}

/// The score of output i is correlated with each signal that leaks into it.
void Meter::add_score(Scene& scene, int i)
{
    Source& source = scene.sources[i];
    if (!source.has_shape)
        return;
    const int size = scene.size();
    const size_t padded = window_->padded();
    const double count = window_->count();
    errors_.reserve(1, padded);
    const kernels::ErrorSums error = kernels::apply_score(
        source.score.shape, &lines_[i * lines_per_source_], outputs_[i], errors_[0], padded);
    // The score is as slow as the output, in the share that it keeps of its correlation.
    const Complex own = kernels::lagged_correlation(outputs_[i], outputs_[i], 1, 0, padded) / count;
    const double kept = std::norm(error.lagged / (error.energy + 1e-30)) / (std::norm(own) + 1e-9);
    source.score_span = 1 + (source.span - 1) * std::min(kept, 1.0);

    products_.resize(size);
    kernels::correlate(outputs_, size, errors_[0], padded, products_.data());
    const double b_i = combiner_->signal(i);
    const double fitted = source.score.sure_merit / source.score.merit;
    const double variance = std::max(error.energy / count, 1 / source.score.merit) / fitted / count;
    for (int j = 0; j < size; ++j) {
        if (j == i)
            continue;
        const Source& other = scene.sources[j];
        const double b_j = combiner_->signal(j), scale = b_j / (amplitudes_[i] * amplitudes_[j]);
        // The part along the output itself would only change its level, and weights that suit the
        // other's usual level leave a known trace of it at any other.
        const Complex excess =
            (std::conj(products_[j]) - std::conj(products_[i]) * correlation_(i, j)) / count +
            scale * (other.level - 1) * combiner_->error(i, j);
        const double direct = scale * other.level * b_i, reverse = -scale * other.level * (1 - b_i);
        const double weight = 1 / (variance * std::min(source.score_span, other.span));
        evidence_.pull(i, j) += weight * direct * excess;
        evidence_.pull(j, i) += weight * reverse * std::conj(excess);
        evidence_.stiffness(i, j) += weight * direct * direct;
        evidence_.stiffness(j, i) += weight * reverse * reverse;
        evidence_.coupling(i, j) += weight * direct * reverse;
    }
}

} // namespace amlss::linear
