#include "core/rules/assessment.h"

#include <algorithm>

namespace amlss::rules
{

namespace
{
constexpr int kFewestSamples = 128; // fourth moments of fewer say nothing
constexpr double kChance = 8; // 4 deviations, if only a quarter of the samples are independent
constexpr double kLockedLeakage = 0.1;  // other sources and jitter lie 10 dB down
constexpr double kCopyCoherence = 0.8;  // two outputs this alike carry one source
constexpr double kNoiseImpurity = 0.5;  // an SINR of 0 dB; below it, only kurtosis shows a source
constexpr double kLeastPower = 1e-30;   // keeps a silent output from dividing by zero
constexpr double kLeastImpurity = 1e-6; // no estimate claims more than 60 dB

/// The moments of outputs of unit power.
class Moments
{
public:
    explicit Moments(const Matrix& y)
        : y_(y), power_(y.cwiseAbs2()), count_(y.rows()), pseudo_(y.cols()), fourth_(y.cols())
    {
        for (int i = 0; i < y.cols(); ++i) {
            pseudo_[i] = pseudo(i, i);
            fourth_[i] = power_.col(i).squaredNorm() / count_;
        }
    }

    double fourth(int i) const { return fourth_[i]; }
    Complex pseudo(int i, int j) const { return y_.col(i).cwiseProduct(y_.col(j)).sum() / count_; }
    Complex correlation(int i, int j) const { return y_.col(i).dot(y_.col(j)) / count_; }
    bool non_gaussian(int i) const { return std::abs(kurtosis(i)) > 2 * chance(); }

    /// The power of source j in output i, and of source i in output j.
    std::pair<double, double> leakage(int i, int j) const
    {
        if (std::abs(kurtosis(i)) < std::abs(kurtosis(j))) {
            const auto [into_j, into_i] = leakage(j, i);
            return {into_i, into_j};
        }
        if (!non_gaussian(i))
            return {1, 1};
        // To first order, a cross-cumulant gives one gain, and the correlation the sum of both.
        const Complex correlation = this->correlation(i, j), paired = pseudo(i, j);
        const Complex cubic = y_.col(i).cwiseProduct(power_.col(i)).dot(y_.col(j)) / count_;
        const Complex into_j =
            (cubic - 2.0 * correlation - std::conj(pseudo_[i]) * paired) / kurtosis(i);
        // That order is blind to an even mixture, in which the powers depend on each other.
        const double shared = power_.col(i).dot(power_.col(j)) / count_ - 1 -
                              std::norm(correlation) - std::norm(paired);
        const double spread = std::sqrt(std::abs((fourth_[i] - 1) * (fourth_[j] - 1)));
        const double even = (std::abs(shared) - chance() * spread) /
                            (std::abs(kurtosis(i)) + std::abs(kurtosis(j)));
        return {std::max(std::norm(correlation - into_j), even), std::max(std::norm(into_j), even)};
    }

private:
    double kurtosis(int i) const { return fourth_[i] - 2 - std::norm(pseudo_[i]); }
    double chance() const { return kChance / std::sqrt(count_); }

    const Matrix& y_;
    const Eigen::MatrixXd power_;
    const double count_;
    Vector pseudo_;
    RealVector fourth_;
};

/// The share of an output that is no constant envelope: exact for PSK and FM, too high for others.
double envelope_impurity(double fourth_moment, bool real)
{
    return 1 - std::sqrt(std::max(0.0, real ? (3 - fourth_moment) / 2 : 2 - fourth_moment));
}

/// The strongest direction beyond the sources holds the noise; failing that, the weakest does.
double noise_power(const Matrix& x, int live_antennas, int ports)
{
    const int direction = std::clamp(live_antennas - 1, 0, ports);
    return std::max(principal_axes(x.transpose()).values()[direction], 0.0);
}
} // namespace

void assess(const Eigen::MatrixXcf& all_x, const Eigen::MatrixXcf& all_y,
            const SmallMatrix& demixing, bool real, Status& status)
{
    std::vector<int> sound;
    for (int time = 0; time < all_y.rows(); ++time)
        if (!all_y.row(time).isZero(0))
            sound.push_back(time);
    const int antennas = all_x.cols(), ports = all_y.cols(), count = sound.size();
    if (count < kFewestSamples)
        return;
    const Matrix x = all_x(sound, Eigen::seqN(0, antennas)).cast<Complex>();
    Matrix y = all_y(sound, Eigen::seqN(0, ports)).cast<Complex>();

    for (int antenna = 0; antenna < antennas; ++antenna)
        if (x.col(antenna).isZero(0))
            status.bad_antennas.push_back(antenna);
    const double noise = noise_power(x, antennas - status.bad_antennas.size(), ports);

    RealVector leakage(ports), noise_share(ports);
    for (int i = 0; i < ports; ++i) {
        const double power = std::max(y.col(i).squaredNorm() / count, kLeastPower);
        // Each of the present and the past weights brings half of the jitter between them.
        const Vector weights = demixing.row(i).transpose();
        leakage[i] = (x * weights - y.col(i)).squaredNorm() / (2 * count * power);
        noise_share[i] = noise * weights.squaredNorm() / power;
        y.col(i) /= std::sqrt(power);
    }
    const Moments moments(y);
    RealVector mirrored = RealVector::Zero(ports); // two BPSK in quadrature look like one QPSK
    for (int i = 0; i < ports; ++i)
        for (int j = 0; j < i; ++j) {
            const auto [into_i, into_j] = moments.leakage(i, j);
            const double mirror = std::norm(moments.pseudo(i, j)) / 4;
            leakage[i] += into_i, leakage[j] += into_j;
            mirrored[i] += mirror, mirrored[j] += mirror;
        }
    for (int i = 0; i < ports; ++i) {
        if (moments.fourth(i) == 0)
            continue;
        const double envelope = envelope_impurity(moments.fourth(i), real);
        const double modelled = std::min(noise_share[i] + leakage[i], envelope);
        const double impurity =
            std::clamp(std::max(modelled, 2 * mirrored[i]), kLeastImpurity, 1 - kLeastImpurity);
        status.sinr_db[i] = 10 * std::log10(1 / impurity - 1);
        status.locked[i] = std::min(leakage[i], envelope) + mirrored[i] < kLockedLeakage &&
                           (impurity < kNoiseImpurity || moments.non_gaussian(i));
        for (int j = 0; j < i; ++j)
            if (status.locked[j] && std::norm(moments.correlation(i, j)) > kCopyCoherence)
                status.locked[i] = false;
        status.model_fit += std::max(0.0, 1 - leakage[i] - mirrored[i]) / ports;
    }
}

} // namespace amlss::rules
