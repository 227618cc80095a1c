#include "core/channel/oracle.h"

#include <Eigen/Cholesky>

namespace amlss
{

namespace
{
constexpr double kPathsDiffer = 1e-10; // of their power, so that equal delays can be factored

double correlation(const Oracle::Path& a, const Oracle::Path& b)
{
    const double angle = M_PI * (a.delay - b.delay);
    return a.source != b.source ? 0 : angle == 0 ? 1 : std::sin(angle) / angle;
}
} // namespace

Oracle::Oracle(int num_antennas, int num_sources)
    : noise_powers_(num_antennas), heard_(num_antennas, DelayLine::kLongestWrite + kPadding),
      lines_(num_sources)
{
}

void Oracle::lay_out(const std::vector<Path>& paths, int latency)
{
    const int size = paths.size();
    Eigen::MatrixXd covariance(size, size);
    for (int row = 0; row < size; ++row)
        for (int column = 0; column < size; ++column)
            covariance(row, column) =
                correlation(paths[row], paths[column]) + kPathsDiffer * (row == column);
    const Eigen::MatrixXd factor = covariance.llt().matrixL();

    shares_.clear();
    for (int path = 0; path < size; ++path)
        for (int column = 0; column <= path; ++column)
            if (std::abs(factor(path, column)) > kPathsDiffer)
                shares_.push_back({path, column, float(factor(path, column))});
    num_columns_ = size;
    columns_.resize(noise_powers_.size() * size);
    latency_ = Delay(latency);
    for (DelayLine& line : lines_)
        line.reserve(latency);
}

void Oracle::steer(int antenna, const GainCurve* gains, float noise_gain)
{
    noise_powers_[antenna] = double(noise_gain) * noise_gain;
    GainCurve* const row = &columns_[antenna * num_columns_];
    std::fill_n(row, num_columns_, GainCurve());
    for (const auto& [path, column, weight] : shares_) {
        row[column].start += weight * gains[path].start;
        row[column].slope += weight * gains[path].slope;
        row[column].bend += weight * gains[path].bend;
    }
}

void Oracle::process(size_t first, Outputs out, size_t count)
{
    const int num_sources = lines_.size();
    estimate_sources({int(noise_powers_.size()), num_sources, int(num_columns_), columns_.data(),
                      noise_powers_.data(), first},
                     heard_.data(), out, count);
    for (int source = 0; source < num_sources; ++source) { // which also removes any overflow
        lines_[source].write(out[source], count);
        lines_[source].read(latency_, out[source], count);
    }
}

} // namespace amlss
