#include "core/search/rotation.h"

#include "core/kernels/higher_order.h"

#include <Eigen/Eigenvalues>

namespace amlss::linear
{

namespace
{
/// Sources settle in a few sweeps; Gaussian outputs might turn for ever.
constexpr int kMostSweeps = 12;

/// Refinement finishes the job, so a smaller turn is not worth another sweep.
constexpr double kSettledSine = 0.04;

/// Among Gaussian outputs every turn gains about this, times 1 / samples, by chance.
constexpr double kChanceGain = 4;

Eigen::Matrix3d spread_of(const kernels::PairCumulants& k)
{
    const Complex sum = 2.0 * (k.pc + k.qc), difference = 2.0 * (k.pc - k.qc);
    Eigen::Matrix<double, 4, 3> stokes;
    stokes << k.pp - k.qq, sum.real(), sum.imag(),                    //
        k.pp + k.qq - 2 * k.pq, difference.real(), difference.imag(), //
        difference.real(), 2 * (k.pq + k.cc.real()), 2 * k.cc.imag(), //
        difference.imag(), 2 * k.cc.imag(), 2 * (k.pq - k.cc.real());
    return stokes.transpose() * stokes;
}

/// Turns two outputs (a, b) into (cosine a + sine b, cosine b - conj(sine) a).
struct Rotation {
    double cosine;
    Complex sine;
    double gain; ///< How much more of the spread lies along the best direction than the present.
};

/// The rotation that best diagonalises 2 x 2 matrices together. `spread` sums Re(h h^H) over
/// their Stokes vectors h = (m00 - m11, m01 + m10, j (m10 - m01)).
Rotation best_rotation(const Eigen::Matrix3d& spread, bool real)
{
    Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
    solver.computeDirect(spread);
    Eigen::Vector3d axis = solver.eigenvectors().col(2);
    if (real)
        axis[2] = 0;
    if (!(axis.squaredNorm() > 0.5))
        return {1, 0, 0};
    axis *= std::copysign(1 / axis.norm(), axis[0]);
    const double cosine = std::sqrt((1 + axis[0]) / 2), strength = solver.eigenvalues()[2];
    return {cosine, Complex(axis[1], axis[2]) / (2 * cosine), strength - spread(0, 0)};
}
} // namespace

void rotate_to_independence(const Window& window, Matrix& weights, kernels::Planes& outputs)
{
    const int count = weights.cols();
    window.project(weights, outputs);
    // A pair is looked at again only after one of its outputs has turned.
    std::vector<int> last_turned(count, 0);
    Vector first;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep)
        for (int i = 0; i < count; ++i)
            for (int j = i + 1; j < count; ++j) {
                if (std::max(last_turned[i], last_turned[j]) < sweep)
                    continue;
                const Rotation turn =
                    best_rotation(spread_of(kernels::pair_cumulants(
                                      outputs[i], outputs[j], window.padded(), window.count())),
                                  window.layout().real);
                if (turn.gain * window.count() < kChanceGain)
                    continue;
                kernels::rotate_pair(outputs[i], outputs[j], turn.cosine, Sample(turn.sine),
                                     window.padded());
                first = weights.col(i);
                weights.col(i) = turn.cosine * first + std::conj(turn.sine) * weights.col(j);
                weights.col(j) = turn.cosine * weights.col(j) - turn.sine * first;
                if (count > 2 && std::norm(turn.sine) > kSettledSine * kSettledSine)
                    last_turned[i] = last_turned[j] = sweep + 1;
            }
}

} // namespace amlss::linear
