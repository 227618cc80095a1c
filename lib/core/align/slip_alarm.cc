#include "core/align/slip_alarm.h"

#include "core/align/spectrum_kernels.h"

namespace amlss::alignment
{

namespace
{
constexpr double kAlarmingChange = 0.3; // nepers: five deviations for white noise
constexpr double kLoading = 1e-4;       // of each antenna's power: well above the sums' rounding
} // namespace

SlipAlarm::SlipAlarm(int num_antennas)
    : samples_(kSamples, num_antennas), covariance_(Matrix::Zero(num_antennas, num_antennas)),
      inverse_(covariance_), factors_(num_antennas), unexplained_(num_antennas),
      usual_(Eigen::ArrayXd::Zero(num_antennas))
{
}

void SlipAlarm::arm()
{
    measure();
    usual_ = unexplained_;
}

bool SlipAlarm::rings()
{
    measure();
    return ((unexplained_ - usual_).abs() > kAlarmingChange).any();
}

void SlipAlarm::measure()
{
    for (int i = 0; i < samples_.cols(); ++i) {
        auto own = samples_.col(i);
        own.array() -= own.mean();
        const float size =
            std::max(Eigen::Map<Eigen::ArrayXf>(reinterpret_cast<float*>(own.data()), 2 * kSamples)
                         .abs()
                         .maxCoeff(),
                     std::numeric_limits<float>::min());
        own *= 1 / size;
        unexplained_[i] = 2 * std::log(size);
    }
    covariance(samples_.data(), samples_.cols(), kSamples, kSamples, covariance_.data());
    covariance_.diagonal() = (1 + kLoading) * covariance_.diagonal().array() + kLoading;
    inverse_.setIdentity();
    factors_.compute(covariance_).solveInPlace(inverse_);
    unexplained_ -= inverse_.diagonal().real().array().log();
}

} // namespace amlss::alignment
