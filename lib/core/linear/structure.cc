#include "core/linear/structure.h"

namespace amlss::linear
{

namespace
{
/// How far the noise level may be off: measured on a floor, and only bounded without one.
constexpr double kMeasuredDoubt = 0.2, kBoundedDoubt = 0.5;

/// An estimate contradicts a fact when its squared distance is this many times its variance.
double contradiction(int dimensions)
{
    return dimensions + 2 * std::sqrt(dimensions) + 1;
}

/// The share to keep of a deviation from a fact. `variance` is the deviation's own along each
/// dimension, and `doubt` the fact's.
double share_kept(double deviation, int dimensions, double variance, double doubt)
{
    const double unexplained = 1 - contradiction(dimensions) * (variance + doubt) / deviation;
    return std::max(doubt / (doubt + variance), unexplained);
}

double own_variance(const Source& source)
{
    return source.gaussian ? kUnknown : source.variance;
}

/// What remains of an axis's power once the noise is taken out, as a share. A minimum-error
/// output has the square root of this on top of an orthonormal set of weights.
double signal_share(const Subspace& subspace, double level, int axis)
{
    return axis > subspace.rank() ? 1 : std::max(1 - level / subspace.powers()[axis], 0.05);
}

/// For minimum-error outputs with whitened weights a and b: the inner product of the orthonormal
/// weights behind them, and the correlation of their errors on that scale.
template <typename A, typename B>
std::pair<Complex, Complex> error_terms(const Subspace& subspace, double level, const A& a,
                                        const B& b)
{
    Complex inner = 0, error = 0;
    for (int axis = 1; axis <= subspace.live(); ++axis) {
        const Complex term = std::conj(a[axis]) * b[axis] / signal_share(subspace, level, axis);
        inner += term;
        error += term * (level / subspace.powers()[axis]);
    }
    return {inner, error};
}

/// The share of a minimum-error output that is noise and interference.
template <typename V>
double least_error(const Subspace& subspace, double level, const V& v)
{
    const auto [inner, error] = error_terms(subspace, level, v, v);
    return std::min(error.real() / inner.real(), 1.0);
}

/// The correlation of two minimum-error outputs, and its variance from doubt about the noise.
struct Expected {
    Complex correlation;
    double variance;
};

template <typename A, typename B>
Expected expected_between(const Subspace& subspace, double level, const A& a, const B& b)
{
    const Complex correlation = -error_terms(subspace, level, a, b).second;
    const double doubt = subspace.floor_size() ? kMeasuredDoubt : kBoundedDoubt;
    return {correlation, doubt * doubt * std::norm(correlation)};
}

/// The noise level at which the source's least error would be `error`.
double level_for(const Subspace& subspace, const Source& source, double error)
{
    std::array<Complex, kMaxInputs + 1> v;
    for (int axis = 1; axis <= subspace.live(); ++axis)
        v[axis] = subspace.colouring().col(axis).dot(source.weights);
    double level = error / noise_gain(subspace, source);
    for (int iteration = 0; iteration < 4; ++iteration)
        level *= std::pow(error / least_error(subspace, level, v), 0.6);
    return level;
}

/// Sets `v` to the source's whitened free weights, less what is likely error on the constant and
/// the floor. What stays there starts its leak.
void keep_to_signal_axes(const Subspace& subspace, double level, Source& source, Matrix::ColXpr v)
{
    const int floor = subspace.floor_size();
    const double variance = own_variance(source), sampling = 1 / subspace.count();
    v.noalias() = subspace.colouring().adjoint().lazyProduct(source.free_weights);
    v.normalize();
    limit_constant(v);
    const double mean_kept = share_kept(std::norm(v[0]), 1, variance, sampling);
    v[0] *= mean_kept;

    double doubt = 0; // of the floor's axes, which tilt towards weak signals
    for (int axis = 1; axis <= subspace.rank(); ++axis) {
        const double excess = std::max(subspace.powers()[axis] / level - 1, 0.1);
        doubt += std::norm(v[axis]) * sampling / (excess * excess);
    }
    auto on_floor = v.segment(1 + subspace.rank(), floor);
    const double kept = share_kept(on_floor.squaredNorm(), floor, variance, doubt);
    on_floor *= kept;
    v.normalize();
    source.leak = source.shared + (subspace.has_dc() * mean_kept + floor * kept) * variance;
}
} // namespace

double noise_gain(const Subspace& subspace, const Source& source)
{
    double sum = 0;
    for (int row = 1; row < source.weights.size(); ++row)
        if (subspace.gains()[row] > 0)
            sum += std::norm(source.weights[row] / subspace.gains()[row]);
    return sum;
}

double noise_level_bound(const Subspace& subspace, const Sources& sources)
{
    double level = HUGE_VAL;
    for (const Source& source : sources)
        level = std::min(level, source.noise_bound() / noise_gain(subspace, source));
    return level;
}

double noise_level(const Subspace& subspace, const Sources& sources)
{
    if (subspace.floor_size())
        return subspace.floor_level();
    double level = subspace.powers()[subspace.live()];
    for (const Source& source : sources)
        level = std::min({level, level_for(subspace, source, source.noise_bound()),
                          source.spectral_floor / noise_gain(subspace, source)});
    return level;
}

bool leans_on_floor(const Subspace& subspace, const Source& source)
{
    const int size = subspace.floor_size();
    const double on_floor =
        subspace.whitened(source.free_weights).segment(1 + subspace.rank(), size).squaredNorm();
    return on_floor > 3 * contradiction(size) * own_variance(source) + 0.02 * source.noise;
}

Structure::Structure(const Layout& layout)
    : free_(layout.rows(), layout.rows()), improved_(layout.rows())
{
}

void Structure::impose(const Subspace& subspace, Sources& sources)
{
    const int count = sources.size();
    const double level = noise_level(subspace, sources);
    for (int i = 0; i < count; ++i) {
        keep_to_signal_axes(subspace, level, sources[i], free_.col(i));
        // Signal axes that belong to no source hold echoes, which do little harm.
        if (!sources[i].gaussian)
            sources[i].leak += std::max(subspace.rank() - count, 0) * sources[i].variance;
    }
    for (int i = 0; i < count; ++i) {
        sources[i].noise = least_error(subspace, level, free_.col(i));
        improved_ = free_.col(i);
        for (int j = 0; j < count; ++j)
            if (j != i)
                decorrelate(subspace, level, sources, i, j);
        improved_.normalize();
        sources[i].weights.noalias() = subspace.whitening().lazyProduct(improved_);
    }
}

/// Takes from output i the share of its correlation with output j that is likely its own error.
void Structure::decorrelate(const Subspace& subspace, double level, Sources& sources, int i, int j)
{
    Source& source = sources[i];
    const bool by_spectrum = source.gaussian && sources[j].gaussian;
    const double own = by_spectrum ? source.variance : own_variance(source);
    const Expected expected = expected_between(subspace, level, free_.col(j), free_.col(i));
    const double doubt = (by_spectrum ? sources[j].variance : own_variance(sources[j])) +
                         expected.variance + (by_spectrum ? 0 : source.colour / subspace.count());
    const Complex excess = free_.col(j).dot(free_.col(i)) - expected.correlation;
    const double kept = share_kept(std::norm(excess), 1, 2 * own, 2 * doubt);
    improved_ -= ((1 - kept) * excess) * free_.col(j);
    source.leak += kept * own;
}

void estimate_mixing(const Subspace& subspace, Sources& sources)
{
    const int count = sources.size();
    if (count == 0)
        return;
    Matrix v = whitened(subspace, sources);
    v.colwise().normalize();
    // The samples' chance correlation would put some of each column into the others.
    Matrix measured = v.adjoint() * v, believed = measured;
    measured.diagonal().array() += 1e-9;
    const double level = noise_level(subspace, sources);
    for (int i = 0; i < count; ++i)
        for (int j = 0; j < count; ++j)
            if (i != j) {
                const Expected expected = expected_between(subspace, level, v.col(i), v.col(j));
                const double kept =
                    expected.variance / (expected.variance + sources[i].colour / subspace.count());
                believed(i, j) = kept * measured(i, j) + (1 - kept) * expected.correlation;
            }
    const Matrix mixing = subspace.colouring() * (v * solve_positive(measured, believed));
    for (int i = 0; i < count; ++i) {
        sources[i].column = mixing.col(i) * std::sqrt(std::max(1 - sources[i].noise, 0.1));
        sources[i].column[0] = 0;
    }
}

} // namespace amlss::linear
