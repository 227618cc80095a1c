#include "core/audit/stretch.h"

#include <algorithm>

namespace amlss::audit
{

namespace
{
/// Fills each column with a channel's samples at `times`, at unit power. Returns their levels.
RealVector gather(Inputs channels, const std::vector<int>& times, Eigen::MatrixXcf& columns)
{
    RealVector levels = RealVector::Zero(columns.cols());
    Vector samples(times.size());
    for (int channel = 0; !times.empty() && channel < columns.cols(); ++channel) {
        for (size_t row = 0; row < times.size(); ++row) {
            const Complex sample = channels[channel][times[row]];
            samples[row] = std::isfinite(sample.real() + sample.imag()) ? sample : 0;
        }
        const double level = levels[channel] = std::sqrt(samples.squaredNorm() / times.size());
        columns.col(channel) = (samples * (level > 0 ? 1 / level : 0)).cast<Sample>();
    }
    return levels;
}
} // namespace

Stretch::Stretch(Inputs in, int antennas, Inputs out, int ports, int count)
{
    std::vector<int> times;
    times.reserve(count);
    for (int time = 0; time < count; ++time)
        if (std::any_of(out, out + ports, [=](const Sample* port) { return port[time] != 0.f; }))
            times.push_back(time);
    times.resize(times.size() < kFewest ? 0 : times.size() / kBlocks * kBlocks);
    x.resize(times.size(), antennas);
    y.resize(times.size(), ports);
    x_levels = gather(in, times, x);
    y_levels = gather(out, times, y);
    covariance = sum_of_products(x, x, 0, x.rows()) / std::max<double>(x.rows(), 1);
}

Matrix sum_of_products(const Eigen::MatrixXcf& a, const Eigen::MatrixXcf& b, int first, int count)
{
    Matrix sums(a.cols(), b.cols());
    for (int i = 0; i < a.cols(); ++i)
        for (int j = 0; j < b.cols(); ++j)
            sums(i, j) = &a == &b && j < i
                             ? std::conj(sums(j, i))
                             : b.col(j).segment(first, count).dot(a.col(i).segment(first, count));
    return sums;
}

} // namespace amlss::audit
