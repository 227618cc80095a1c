#include "core/scene/meter.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/numerics/products.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// A band with this share of the mean density may hold only what a few bins of others spill.
constexpr double kSpill = 0.15;

/// The level of a source whose output has this power, with `doubt` times the usual noise in it.
double level_from(double power, double signal, double doubt = 1)
{
    return std::max(power - doubt * signal * (1 - signal), 0.0) / (signal * signal);
}

/// A source is quiet when its output is nearer to what noise and the others' leaks would give, and
/// further below its usual power than chance takes it on `count` independent samples.
bool is_quiet(double power, double signal, double count)
{
    const double noise = signal * std::max(1 - signal, kNegligible);
    const double by_chance = signal * std::max(1 - std::sqrt(kSurprise / count), kUnknown);
    return power <
           std::min({1.5 * noise + std::min(1.5 * noise, 0.03), (noise + signal) / 2, by_chance});
}
} // namespace

void Meter::listen(const Window& window, Scene& scene, const Combiner& combiner)
{
    window_ = &window;
    combiner_ = &combiner;
    has_time_cells_ = has_bands_ = false;
    const int size = scene.size();
    moments_ = scene.gains.asDiagonal() * window.moments() * scene.gains.asDiagonal();
    set_product(cross_, moments_, combiner.weights);
    set_inner(covariance_, combiner.weights, cross_, adjoint_);
    amplitudes_ = covariance_.diagonal().real().cwiseMax(1e-200).cwiseSqrt();
    const auto inverses = amplitudes_.cwiseInverse().asDiagonal();
    correlation_ = inverses * covariance_ * inverses;
    raw_weights_ = scene.gains.asDiagonal() * combiner.weights * inverses;
    window.project(raw_weights_, outputs_);

    lines_per_source_ = window.padded() / kernels::kLineBlock + 1;
    lines_.resize(size * lines_per_source_);
    sums_.resize(size);
    powers_ = covariance_.diagonal().real();
    remove_crosstalk(powers_);
    for (int i = 0; i < size; ++i) {
        Source& source = scene.sources[i];
        source.quiet = is_quiet(powers_[i], combiner.signal(i), window.count() / scene.noise_span);
        source.level = source.quiet ? 0 : level_from(powers_[i], combiner.signal(i));
        if (!source.is_copy() && !source.quiet)
            sums_[i] = kernels::radial_sums(outputs_[i], window.present(), window.padded(),
                                            &lines_[i * lines_per_source_]);
        else
            sums_[i] = {};
    }
    measure_floor(scene);
}

/// Minimum-error weights let a little of each source into the other outputs. This turns the
/// outputs' powers into what they would be if every other source were at its usual level.
void Meter::remove_crosstalk(RealVector& powers)
{
    levels_.setOnes(powers.size());
    double most_change = HUGE_VAL;
    for (int sweep = 0; sweep < 3 && most_change > kNegligible; ++sweep) {
        most_change = 0;
        for (int i = 0; i < powers.size(); ++i) {
            const double level = level_from(powers[i], combiner_->signal(i));
            const double change = level - std::exchange(levels_[i], level);
            for (int j = 0; j < powers.size(); ++j) {
                const double crosstalk = j == i ? 0 : change * std::norm(combiner_->error(j, i));
                powers[j] -= crosstalk;
                most_change = std::max(most_change, std::abs(crosstalk));
            }
        }
    }
}

/// What the floor has in common with an output is the error of that column: the residual term.
void Meter::measure_floor(const Scene& scene)
{
    const int size = scene.size(), floor = scene.floor_size();
    evidence_.floor_pull.setZero(moments_.rows(), size);
    evidence_.floor_stiffness.setZero(size);
    floor_power_ = floor_unevenness_ = 0;
    if (floor <= 0)
        return;
    const Matrix& basis = combiner_->basis;
    set_inner(inside_, basis, cross_, adjoint_);
    add_product(cross_, basis, inside_, -1);
    floor_ = moments_;
    set_product(scaled_, floor_, basis);
    add_outer(floor_, scaled_, basis, -1);
    set_product(heard_, adjoint_, floor_);
    add_product(floor_, basis, heard_, -1);
    root_.setZero(size, size);
    whiten(covariance_, root_);
    set_product(scaled_, cross_, root_);
    add_outer(floor_, scaled_, scaled_, -1);
    const double spare = std::max(1 - size * scene.noise_span / window_->count(), 0.5);
    const double total = std::max(floor_.trace().real(), 1e-200);
    floor_power_ = total / (floor * spare);
    floor_unevenness_ = floor * floor_.squaredNorm() / (total * total) - 1;

    set_outer(evidence_.floor_pull, scaled_, root_);
    for (int j = 0; j < size; ++j) {
        const Source& source = scene.sources[j];
        const double slope = combiner_->signal(j) * source.level / (power(j) + 1e-200);
        const double weight =
            window_->count() / std::min(scene.noise_span, source.span) /
            (std::max(floor_power_, scene.noise) * root_.row(j).squaredNorm() + 1e-200);
        evidence_.floor_pull.col(j) *= slope * weight;
        evidence_.floor_stiffness[j] = slope * slope * weight;
    }
}

double Meter::gaussian_likelihood(const Scene& scene) const
{
    Matrix heard;
    set_product(heard, moments_, scene.columns);
    const double explained = combiner_->weights.conjugate().cwiseProduct(heard).sum().real();
    const double jacobian =
        2 * (scene.gains.array() > 0).select(scene.gains.array().log(), 0).sum();
    return -(combiner_->log_determinant - jacobian +
             (moments_.trace().real() - explained) / scene.noise) /
           (window_->layout().real ? 2 : 1);
}

double Meter::joint_gain(RealVector gains) const
{
    Matrix unexplained = correlation_;
    double total = 0;
    for (Eigen::Index i; gains.size() && gains.maxCoeff(&i) > 0; gains[i] = 0) {
        const Vector shared = unexplained.col(i);
        total += gains[i] * shared[i].real();
        unexplained -= shared.lazyProduct(shared.adjoint()) / (shared[i].real() + kLoading);
    }
    return total;
}

double Meter::shared_noise_gain(const Cells& cells) const
{
    const auto inverses = amplitudes_.cwiseInverse().asDiagonal();
    const Matrix& error = combiner_->error;
    const Matrix noise = inverses * (error - error.lazyProduct(error)) * inverses;
    Matrix modelled, root = Matrix::Zero(noise.rows(), noise.cols());
    const auto gain_at = [&](const auto& powers) {
        modelled = noise;
        modelled.diagonal() =
            powers.cwiseMax((1 + kSharpError) * noise.diagonal().real()).array() + kLoading;
        whiten(modelled, root);
        return (root.diagonal().cwiseAbs2().cwiseProduct(modelled.diagonal().real()))
            .array()
            .log()
            .sum();
    };
    double total = 0;
    for (int k = 0; k < cells.size(); ++k)
        total += cells.count(k) * gain_at(cells.moments(k).diagonal().real());
    return total / window_->count() - gain_at(RealVector::Ones(noise.rows()));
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
        bands_.cut_spectra(spectra_, scene.size(), bins, window_->count(), scene.least_span());
    }
    return bands_;
}

const Evidence& Meter::weigh(Scene& scene, Transforms& transforms)
{
    const int size = scene.size();
    evidence_.clear(size);
    misfits_.setZero(size, size);
    if (window_->count() < 2)
        return evidence_;
    const auto any = [&](auto model) {
        return size > 1 &&
               std::any_of(scene.sources.begin(), scene.sources.end(), std::mem_fn(model));
    };
    add_cell(scene, correlation_, window_->count(), true, [](int) { return false; }, evidence_);
    if (any(&Source::coloured))
        add_partition(scene, bands(scene, transforms), &Source::coloured);
    if (any(&Source::varies))
        add_partition(scene, time_cells(scene), &Source::varies);
    for (int i = 0; i < size; ++i) {
        add_score(scene, i);
        const std::optional<Prefix>& prefix = scene.sources[i].prefix;
        if (const Gate found = prefix ? gate(i, *prefix) : Gate(); found.length > 0) {
            const size_t count =
                gather_differences(outputs_, size, window_->length(), *prefix, found, differences_);
            if (count == 0)
                continue;
            const size_t padded = kernels::Planes::padded(count);
            gate_cell_.cut(differences_, size, padded, padded);
            inside_ = gate_cell_.moments(0) / double(count);
            add_cell(scene, inside_, count, true, [&](int other) { return other == i; }, evidence_);
        }
    }
    return evidence_;
}

/// Cells tell more than the whole window of a pair of outputs whose levels change differently, or
/// whose correlation changes, by more than chance.
void Meter::add_partition(const Scene& scene, const Cells& cells, bool Source::* has_levels)
{
    partition_.clear(scene.size());
    misfits_.setZero();
    for (int k = 0; k < cells.size(); ++k)
        add_cell(
            scene, cells.moments(k), cells.count(k), has_levels == &Source::varies,
            [&](int i) { return scene.sources[i].*has_levels; }, partition_);
    for (int j = 1; j < scene.size(); ++j)
        for (int i = 0; i < j; ++i) {
            const Eigen::Matrix2d stiffness = partition_.stiffness_of(i, j);
            const double chance = (window_->layout().real ? 4 : 2) * chance_gain(misfits_(j, i));
            const double contrast =
                stiffness(0, 0) * stiffness(1, 1) - std::pow(stiffness(0, 1), 2);
            if (contrast < chance * (stiffness(0, 1) + 1) && misfits_(i, j) < chance)
                continue;
            for (const auto& [row, column] : {std::pair(i, j), std::pair(j, i)}) {
                evidence_.pull(row, column) = partition_.pull(row, column);
                evidence_.stiffness(row, column) = partition_.stiffness(row, column);
            }
            evidence_.coupling(i, j) = partition_.coupling(i, j);
        }
}

/// In a cell, the outputs are Gaussian, and correlated only as their noise dictates.
template <typename HasOwnLevel>
void Meter::add_cell(const Scene& scene, const Eigen::Ref<const Matrix>& moments, double count,
                     bool counts_spans, HasOwnLevel&& has_own_level, Evidence& evidence)
{
    const int size = scene.size();
    powers_.resize(size);
    for (int i = 0; i < size; ++i)
        powers_[i] = power(i) * (has_own_level(i) ? moments(i, i).real() : 1);
    own_powers_ = powers_;
    remove_crosstalk(own_powers_);
    for (int i = 0; i < size; ++i) {
        const double signal = combiner_->signal(i);
        const bool own = has_own_level(i);
        const double spill = own && !counts_spans ? kSpill * power(i) : 0;
        // A cell that holds only noise says nothing of the columns, even if that is misjudged.
        levels_[i] =
            own ? level_from(own_powers_[i] - spill, signal, 1 + signal) : scene.sources[i].level;
        powers_[i] = std::max(powers_[i], signal * (1 - signal)) + spill +
                     kNegligible * kNegligible * power(i);
    }
    for (int j = 1; j < size; ++j)
        for (int i = 0; i < j; ++i) {
            const double b_i = combiner_->signal(i), b_j = combiner_->signal(j);
            const double span = std::min(scene.sources[i].span, scene.sources[j].span);
            // With no floor the noise is a guess, and so is the correlation that it gives.
            const double guessed =
                scene.has_floor ? 0 : kUnknown * std::norm(combiner_->error(i, j));
            const double weight =
                1 / ((counts_spans ? span : 1) * powers_[i] * powers_[j] / count + guessed);
            Complex excess =
                moments(i, j) * (amplitudes_[i] * amplitudes_[j]) +
                combiner_->error(i, j) * (1 + b_i * (levels_[i] - 1) + b_j * (levels_[j] - 1));
            for (int k = 0; k < size; ++k)
                if (k != i && k != j)
                    excess -= (levels_[k] - 1) * combiner_->error(i, k) * combiner_->error(k, j);
            if (window_->layout().real)
                excess = excess.real();
            const double by_j = b_i * b_j * levels_[j], by_i = b_i * b_j * levels_[i];
            evidence.pull(i, j) += weight * by_j * excess;
            evidence.pull(j, i) += weight * by_i * std::conj(excess);
            evidence.stiffness(i, j) += weight * by_j * by_j;
            evidence.stiffness(j, i) += weight * by_i * by_i;
            evidence.coupling(i, j) += weight * by_i * by_j;
            misfits_(i, j) += weight * std::norm(excess) * by_i * by_j / (powers_[i] * powers_[j]);
            misfits_(j, i) += levels_[i] + levels_[j] > 0;
        }
}

kernels::Plane Meter::scored(const Source& source, int i, kernels::ErrorSums& sums)
{
    errors_.reserve(1, window_->padded());
    sums = kernels::apply_score(source.score.shape, &lines_[i * lines_per_source_], outputs_[i],
                                errors_[0], window_->padded());
    return errors_[0];
}

/// The score of output i is correlated with each signal that leaks into it.
void Meter::add_score(Scene& scene, int i)
{
    Source& source = scene.sources[i];
    if (!source.has_shape || source.quiet)
        return;
    const int size = scene.size();
    const size_t padded = window_->padded();
    const double count = window_->count();
    kernels::ErrorSums error;
    const kernels::Plane errors = scored(source, i, error);
    // The score is as slow as the output, in the share that it keeps of its correlation. But it
    // lacks the output's carrier, so its own correlation bounds that.
    const Complex own = kernels::lagged_correlation(outputs_[i], outputs_[i], 1, 0, padded) / count;
    const double correlation = std::norm(error.lagged / (error.energy + 1e-30));
    const double kept = std::min(correlation / (std::norm(own) + 1e-9), 1.0);
    source.score_span = std::min(1 + (source.span - 1) * kept, 3 * span_of(correlation));

    products_.resize(size);
    kernels::correlate(outputs_, size, errors, padded, products_.data());
    const double b_i = combiner_->signal(i);
    const double fitted = source.score.sure_merit / source.score.merit;
    const double variance = std::max(error.energy / count, 1 / source.score.merit) / fitted / count;
    if (scene.dc.size() && scene.crop.decimation == 1) {
        const double scale = amplitudes_[i] / b_i;
        evidence_.offsets[i] = scale * window_->mean_of(errors);
        evidence_.offset_stiffness[i] = 1 / (variance * source.score_span * scale * scale);
    }
    for (int j = 0; j < size; ++j) {
        if (j == i)
            continue;
        const Source& other = scene.sources[j];
        const double b_j = combiner_->signal(j), scale = b_j / (amplitudes_[i] * amplitudes_[j]);
        // The part along the output itself would only change its level, and weights that suit the
        // other's usual level leave a known trace of it at any other.
        const double changed = b_j * (other.level - 1);
        const double trace = 1 - b_i + changed -
                             b_i * (1 - b_i) / power(i) * (1 + b_i * (source.level - 1) + changed);
        const Complex excess =
            (std::conj(products_[j]) - std::conj(products_[i]) * correlation_(i, j)) / count +
            trace * combiner_->error(i, j) / (amplitudes_[i] * amplitudes_[j]);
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
