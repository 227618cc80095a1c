#include "core/audit/directions.h"

#include "core/numerics/eigenvectors.h"

namespace amlss::audit
{

namespace
{
constexpr double kLoading = 1e-5; // of an antenna's power: above the rounding of float sums
constexpr double kBlur =
    0.25; // of a port's power: its own source, a little astray, predicts little
constexpr double kChanceMargin = 2; // over what chance predicts on average, summed over the cells

Matrix loaded(Matrix covariance, double loading)
{
    covariance.diagonal().array() += loading;
    return covariance;
}

Matrix inverse_of(const Matrix& covariance)
{
    return linear::solve_positive(covariance,
                                  Matrix::Identity(covariance.rows(), covariance.rows()));
}
} // namespace

Matrix follow_columns(const Stretch& stretch, Eigen::MatrixXcf& y)
{
    const int length = stretch.count() / Stretch::kBlocks;
    const Matrix precision = inverse_of(loaded(stretch.covariance, kLoading));
    Matrix columns = Matrix::Zero(stretch.x.cols(), y.cols());
    for (int first = 0; first < stretch.count(); first += length) {
        const Matrix gains = sum_of_products(stretch.x, y, first, length);
        for (int port = 0; port < y.cols(); ++port) {
            const Vector beam = precision.lazyProduct(columns.col(port));
            const Complex turn = std::polar(1.0, std::arg(beam.dot(gains.col(port))));
            columns.col(port) += gains.col(port) * std::conj(turn);
            y.col(port).segment(first, length) *= Sample(turn);
        }
    }
    return columns / stretch.count();
}

double received_share(const Stretch& stretch, const Vector& column)
{
    return column.dot(linear::solve_positive(loaded(stretch.covariance, kLoading), column).col(0))
        .real();
}

Remainder remainder_beside(const Stretch& stretch, const Matrix& columns)
{
    const int antennas = columns.rows();
    if ((stretch.y_levels.array() > 0).count() >= stretch.live_antennas())
        return {};
    const Matrix gram = columns.adjoint().lazyProduct(columns);
    const Matrix beams =
        linear::solve_positive(loaded(gram, kLoading * kLoading * antennas), columns.adjoint());
    const Matrix outside = Matrix::Identity(antennas, antennas) - columns.lazyProduct(beams);
    const Matrix half = outside.lazyProduct(stretch.covariance);
    linear::Eigenvectors axes(antennas);
    axes.compute(half.lazyProduct(outside));
    Eigen::VectorXcf waveform = Eigen::VectorXcf::Zero(stretch.count());
    for (int antenna = 0; antenna < antennas; ++antenna)
        waveform += stretch.x.col(antenna) * Sample(std::conj(axes.vectors()(antenna, 0)));
    const float power = waveform.squaredNorm() / stretch.count();
    if (!(power > kLoading))
        return {};
    return {waveform * (1 / std::sqrt(power)), power};
}

double concentration(const Eigen::Ref<const Eigen::VectorXcf>& values)
{
    const double energy = values.squaredNorm();
    const double squares = values.cwiseAbs2().squaredNorm();
    return squares > 0 ? values.size() * squares / (2 * energy * energy) : 1;
}

Cells::Cells(const Eigen::MatrixXcf& x, const Eigen::MatrixXcf& y, int count)
{
    const int length = x.rows() / count;
    for (int first = 0; first < x.rows(); first += length) {
        Cell cell{sum_of_products(x, x, first, length), sum_of_products(x, y, first, length),
                  RealVector(y.cols()), RealVector(y.cols())};
        for (int port = 0; port < y.cols(); ++port) {
            const auto values = y.col(port).segment(first, length);
            cell.energies[port] = values.squaredNorm();
            cell.samples[port] = length / std::max(concentration(values), 1.0);
        }
        cells_.push_back(std::move(cell));
    }
}

double Cells::foreign_share(int port, const Vector& column, double oversampling) const
{
    const double power = column.squaredNorm();
    double foreign = 0, total = 0;
    for (const Cell& cell : cells_) {
        const double energy = cell.energies[port];
        total += energy;
        if (!(power * energy > 0))
            continue;
        const double blur = kBlur * power * energy + kLoading * cell.xx.trace().real();
        Matrix precision = inverse_of(loaded(cell.xx, blur));
        const Vector beam = precision.lazyProduct(column);
        precision -= beam.lazyProduct(beam.adjoint()) / beam.dot(column).real();
        const double predicted =
            cell.xy.col(port).dot(precision.lazyProduct(cell.xy.col(port))).real();
        const double directions = column.size() - 1 - blur * precision.trace().real();
        foreign +=
            predicted - kChanceMargin * directions * energy * oversampling / cell.samples[port];
    }
    return foreign / total;
}

} // namespace amlss::audit
