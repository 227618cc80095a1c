#include "core/search/subspace.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/scene/source.h"
#include "core/sources/cells.h"

namespace amlss::linear
{

Subspace::Subspace(const Window& window, const RealVector& known, double known_noise)
    : count(window.count() / window.noise_span() / (window.layout().real ? 2 : 1)), window_(&window)
{
    RealVector equal(window.layout().inputs());
    for (int input = 0; input < equal.size(); ++input)
        equal[input] = !window.is_faulty(input);
    const RealVector input_powers = window.moments().diagonal().real();
    const double highest = input_powers.cwiseProduct(equal).maxCoeff();
    const RealVector even = (equal.array() > 0).select((highest / input_powers.array()).sqrt(), 0);
    const bool known_fits = known.size() && ((known.array() > 0) == (equal.array() > 0)).all();

    decompose(known_fits ? known : equal);
    if (known_fits && known_noise > 0 &&
        std::abs(std::log(floor_power() / known_noise)) > std::log(kLoudest / 4) &&
        floor_size() > 0)
        decompose(equal); // the receivers have changed
    for (const RealVector& tried : {equal, even}) {
        const RealVector ratios = (equal.array() > 0).select(tried.array() / gains.array(), NAN);
        if (ratios.maxCoeff<Eigen::PropagateNumbers>() <
            std::sqrt(kNoiseMismatch) * ratios.minCoeff<Eigen::PropagateNumbers>())
            continue;
        Subspace other = *this;
        other.decompose(tried);
        if (other.rank < rank)
            *this = other;
    }
}

void Subspace::decompose(const RealVector& tried)
{
    gains = tried;
    const int size = (gains.array() > 0).count();
    Eigenvectors solver(gains.size());
    solver.compute(gains.asDiagonal() * window_->moments() * gains.asDiagonal());
    powers = solver.values().head(size).cwiseMax(solver.values()[0] * 1e-14); // rounding's reach
    axes = solver.vectors().leftCols(size);
    for (rank = size - 1; rank > 0; --rank)
        if (powers[rank - 1] > kNoiseMismatch *
                                   chance_spread(floor_size() + 1, std::max(count - rank, 1.0)) *
                                   floor_power())
            break;
}

Subspace Subspace::with_rank(int signals) const
{
    Subspace other = *this;
    other.rank = signals;
    return other;
}

bool Subspace::floor_is_uneven() const
{
    return floor_size() > 1 && powers[rank] > chance_spread(floor_size(), count) * floor_power();
}

Matrix Subspace::whitening(int first, int size) const
{
    return gains.asDiagonal() * axes.middleCols(first, size) *
           powers.segment(first, size).cwiseSqrt().cwiseInverse().asDiagonal();
}

void Subspace::add_narrow_signals(kernels::Planes& scratch, Transforms& transforms)
{
    const int size = floor_size();
    if (floor_is_rounding() || count < 32 * kShortestWindow)
        return;
    kernels::Planes spectra;
    window_->project(gains.asDiagonal() * axes.rightCols(size) / std::sqrt(floor_power()), scratch);
    Cells bands;
    bands.cut_spectra(spectra, size, take_spectra(scratch, size, *window_, transforms, spectra),
                      window_->count(), kShortestWindow / 2);
    std::vector<double> totals(bands.size());
    for (int k = 0; k < bands.size(); ++k)
        totals[k] = bands.moments(k).trace().real() / size;
    // Noise that filled fewer bands than this would have been cropped.
    const auto high = totals.end() - totals.size() / 8;
    std::nth_element(totals.begin(), high, totals.end());
    const double usual = *high;
    // With one direction, a ripple of the noise cannot be told from a signal.
    const double limit = (size > 1 ? 1 : 2) * kNoiseMismatch * chance_spread(size, bands.count(0));

    Matrix rest = Matrix::Identity(size, size); // the floor's axes, among those it began with
    const Matrix floor = axes.rightCols(size);
    const RealVector floor_powers = powers.tail(size);
    for (int k = 0; k < bands.size() && floor_size() > 0; ++k) {
        if (bands.moments(k).trace().real() < limit * usual + (floor_size() - 1) * usual / 2)
            continue;
        Eigenvectors band(floor_size());
        band.compute(rest.adjoint() * bands.moments(k) * rest);
        const double others = floor_size() > 1 ? band.values().tail(floor_size() - 1).mean() : 0;
        if (band.values()[0] < limit * std::max(usual, others))
            continue;
        rest = rest * band.vectors();
        axes.rightCols(floor_size()) = floor * rest;
        powers.tail(floor_size()) = rest.cwiseAbs2().transpose() * floor_powers;
        ++rank;
        rest = Matrix(rest.rightCols(floor_size()));
        has_narrow_signals = true;
    }
}

bool Subspace::floor_has_shape(kernels::Planes& z) const
{
    // Mardia's kurtosis. Impulsive noise raises it, so a rise counts only if there is nothing else.
    const double size = floor_size(), spread = window_->layout().real ? 2 : 1;
    window_->project(whitening(rank, size), z);
    const double squared = kernels::drop_above(1e30f, z, size, z, 0, window_->padded()).squared;
    const double expected = size * (size + spread);
    const double excess = squared / window_->count() - expected * (1 - 2 / window_->count());
    return (excess < 0 || rank == 0) &&
           excess * excess * count > kSurprise * 2 * spread * spread * expected;
}

} // namespace amlss::linear
