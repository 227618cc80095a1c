#pragma once

#include "core/matrix.h"

#include <Eigen/Cholesky>

namespace amlss::alignment
{

/// A cheap sign of a slip or a new source: a change in the power at each antenna that the others
/// cannot explain. While they are aligned, that is mostly steady noise.
class SlipAlarm
{
public:
    static constexpr int kSamples = 512; // a power to 0.06 nepers, from an eighth of a hop or less

    explicit SlipAlarm(int num_antennas);

    /// Where the caller puts an antenna's aligned samples.
    Sample* samples(int antenna) { return samples_.col(antenna).data(); }

    /// Takes those samples as the usual ones.
    void arm();

    /// Whether those samples differ from the usual ones.
    bool rings();

private:
    void measure();

    Eigen::MatrixXcf samples_;
    Matrix covariance_, inverse_;
    Eigen::LLT<Matrix> factors_;
    Eigen::ArrayXd unexplained_, usual_; // logarithms
};

} // namespace amlss::alignment
