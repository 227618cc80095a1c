#include "core/linear/subspace.h"

namespace amlss::linear
{

namespace
{
/// Nominally equal receivers still differ this much in noise power.
constexpr double kNoiseMismatch = 1.3;

/// Inputs whose powers span less than this are taken to have equal noise.
constexpr double kEqualPowers = 1.5;

/// Standard deviations by which a mean must stand out to count as DC.
constexpr double kDcSigmas = 5;

/// The fit of unequal noise converges slowly, but need only come within kNoiseMismatch.
constexpr int kNoiseFitIterations = 30;

bool beyond_chance(double chi_squared, int degrees)
{
    return chi_squared > degrees + kDcSigmas * std::sqrt(degrees) + kDcSigmas;
}

bool coherent(const Matrix& moments, int a, int b)
{
    return std::norm(moments(a, b)) > (1 - 4 * kLoading) * (moments(a, a) * moments(b, b)).real();
}
} // namespace

Subspace::Subspace(const Layout& layout)
    : layout_(layout), solver_(layout.inputs()), scaled_(layout.inputs(), layout.inputs()),
      whitening_(Matrix::Zero(layout.rows(), layout.rows())), colouring_(whitening_),
      gains_(RealVector::Zero(layout.rows())), powers_(RealVector::Ones(layout.rows()))
{
}

bool Subspace::is_faulty(const Matrix& moments, int row) const
{
    if (moments(row, row).real() <= 0)
        return true;
    int twins = 0, earlier_twins = 0;
    for (int other = 1; other < layout_.rows(); ++other)
        if (other != row && coherent(moments, row, other)) {
            ++twins;
            earlier_twins += other < row;
        }
    // One source without noise makes all inputs coherent, though each is sound.
    return earlier_twins > 0 && (twins < layout_.inputs() - 1 || layout_.inputs() == 2);
}

bool Subspace::faults_differ(const Matrix& moments) const
{
    for (int row = 1; row < layout_.rows(); ++row)
        if (is_faulty(moments, row) != (gains_[row] == 0))
            return true;
    return false;
}

void Subspace::analyse(const Matrix& moments, double count, bool mean_is_dc)
{
    moments_ = moments;
    count_ = count;
    has_dc_ = has_carrier_ = false;
    for (int row = 1; row < layout_.rows(); ++row)
        gains_[row] = !is_faulty(moments, row);
    live_ = int(gains_.sum());
    choose_gains();
    choose_dc(mean_is_dc);
}

void Subspace::update(const Matrix& moments, double count)
{
    moments_ = moments;
    count_ = count;
    decompose();
}

/// Unequal inputs have either equal noise (the antennas differ) or noise in step with their
/// power (the amplifiers do). The one that needs fewer sources wins.
void Subspace::choose_gains()
{
    decompose();
    rank_ = counted_rank();
    const RealVector live = gains_, input_powers = moments_.diagonal().real();
    const double highest = input_powers.cwiseProduct(live).maxCoeff();
    if (((input_powers.array() * kEqualPowers < highest) * (live.array() > 0)).count() == 0)
        return;
    gains_ = (live.array() > 0).select((highest / input_powers.array()).sqrt(), 0);
    decompose();
    if (counted_rank() < rank_) {
        rank_ = counted_rank();
        return;
    }
    gains_ = live;
    decompose();
}

bool Subspace::has_mean() const
{
    return beyond_chance(count_ * whitening_.adjoint().lazyProduct(moments_.col(0)).squaredNorm(),
                         live_);
}

/// A mean that lies among the signals is a source's own carrier. One that reaches the floor is DC.
void Subspace::choose_dc(bool mean_is_dc)
{
    if (!has_mean())
        return;
    const RealVector gains = gains_;
    const int rank = rank_;
    has_dc_ = true;
    gains_ = (gains.array() > 0).cast<double>();
    choose_gains();
    const Vector mean = -whitening_.row(0).adjoint();
    const double slack = 1 + mean.segment(1, rank_).squaredNorm(); // the axes are estimates too
    const double on_floor = mean.segment(1 + rank_, floor_size()).squaredNorm();
    if (mean_is_dc || beyond_chance(count_ * on_floor / slack, floor_size()))
        return;
    has_dc_ = false;
    has_carrier_ = true;
    gains_ = gains;
    rank_ = rank;
    decompose();
}

void Subspace::decompose()
{
    const int inputs = layout_.inputs();
    for (int column = 1; column <= inputs; ++column)
        for (int row = 1; row <= inputs; ++row) {
            const Complex dc = has_dc_ ? moments_(row, 0) * moments_(0, column) : 0;
            scaled_(row - 1, column - 1) =
                (moments_(row, column) - dc) * (gains_[row] * gains_[column]);
        }
    solver_.compute(scaled_);
    const double least = std::max(solver_.values()[0] * 1e-14, 1e-200); // rounding's reach
    whitening_.setZero();
    colouring_.setZero();
    for (int axis = 1; axis <= live_; ++axis) {
        powers_[axis] = std::max(solver_.values()[axis - 1], least);
        const double amplitude = std::sqrt(powers_[axis]);
        for (int row = 1; row <= inputs; ++row) {
            if (gains_[row] == 0)
                continue;
            const Complex entry = solver_.vectors()(row - 1, axis - 1);
            whitening_(row, axis) = entry * (gains_[row] / amplitude);
            colouring_(row, axis) = entry * (amplitude / gains_[row]);
            if (has_dc_)
                whitening_(0, axis) -= moments_(0, row) * whitening_(row, axis);
        }
    }
    if (has_dc_) {
        whitening_(0, 0) = 1;
        colouring_.col(0) = moments_.col(0);
    }
}

Vector Subspace::whitened(const Vector& weights) const
{
    return colouring_.adjoint() * weights;
}

double Subspace::output_power(const Vector& weights) const
{
    return colouring_.adjoint().lazyProduct(weights).squaredNorm();
}

double Subspace::chance_spread(int size) const
{
    // The Marchenko-Pastur edge, with room for its fluctuation.
    const double edge = 1 + (std::sqrt(size) + 2.2) / std::sqrt(count_);
    return edge * edge;
}

int Subspace::counted_rank() const
{
    int rank = std::max(live_ - 1, 0);
    for (double sum = powers_[live_]; rank > 0; sum += powers_[rank--]) {
        const int size = live_ - rank;
        if (powers_[rank] > kNoiseMismatch * chance_spread(size + 1) * sum / size)
            break;
    }
    return rank;
}

double Subspace::floor_level() const
{
    return floor_size() ? powers_.segment(1 + rank_, floor_size()).mean() : 0;
}

bool Subspace::explain_rest_as_noise(const Matrix& signals)
{
    const int size = live_ - signals.cols();
    if (size < 2)
        return false;
    // Beams that null the signals. Their outputs are white, which the noise must account for.
    const Matrix beams =
        whitening_.middleCols(1, live_) * orthogonal_complement(signals.middleRows(1, live_));
    RealVector noise = (gains_.array() > 0).select(gains_.array().square().inverse(), 0);
    Matrix modelled;
    for (int iteration = 0;; ++iteration) {
        modelled = beams.adjoint() * noise.asDiagonal() * beams;
        if (iteration == kNoiseFitIterations)
            break;
        // The fixed point of the Gaussian likelihood.
        const Matrix solved = solve_positive(modelled, beams.adjoint());
        for (int row = 1; row < layout_.rows(); ++row) {
            const double expected = (beams.row(row) * solved.col(row)).value().real();
            if (expected > 0)
                noise[row] *= std::sqrt(solved.col(row).squaredNorm() / expected);
        }
    }
    Eigenvectors spread(size);
    spread.compute(modelled);
    const double allowed = kNoiseMismatch * chance_spread(size) * chance_spread(size);
    if (!(spread.values()[0] < allowed * spread.values()[size - 1]))
        return false;
    const double most = noise.maxCoeff();
    gains_ = (gains_.array() > 0).select((most / noise.array().max(most * 1e-12)).sqrt(), 0);
    rank_ = signals.cols();
    decompose();
    return true;
}

} // namespace amlss::linear
