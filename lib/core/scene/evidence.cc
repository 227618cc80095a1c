#include "core/scene/evidence.h"

#include <Eigen/LU>

namespace amlss::linear
{

Evidence& Evidence::operator+=(const Evidence& other)
{
    pull += other.pull;
    stiffness += other.stiffness;
    coupling += other.coupling;
    floor_pull += other.floor_pull;
    floor_stiffness += other.floor_stiffness;
    return *this;
}

Evidence velocity_between(const Evidence& early, const Evidence& late, double apart)
{
    const int size = early.pull.rows();
    Evidence velocity = early;
    velocity.clear(size);
    for (int j = 0; j < size; ++j) {
        const double first = early.floor_stiffness[j], second = late.floor_stiffness[j];
        const double scale = apart / (first + second + 1e-200);
        velocity.floor_pull.col(j) =
            scale * (first * late.floor_pull.col(j) - second * early.floor_pull.col(j));
        velocity.floor_stiffness[j] = scale * apart * first * second;
        for (int i = 0; i < j; ++i) {
            const Eigen::Matrix2d ridge =
                1e-3 * Eigen::Matrix2d::Identity(); // either may be singular
            const Eigen::Matrix2d before = early.stiffness_of(i, j) + ridge;
            const Eigen::Matrix2d after = late.stiffness_of(i, j) + ridge;
            const Eigen::Matrix2d spread = apart * (before + after).inverse();
            const Eigen::Vector2cd pull =
                before * spread * late.pull_on(i, j) - after * spread * early.pull_on(i, j);
            const Eigen::Matrix2d stiffness = apart * before * spread * after;
            velocity.pull(i, j) = pull[0];
            velocity.pull(j, i) = std::conj(pull[1]);
            velocity.stiffness(i, j) = stiffness(0, 0);
            velocity.stiffness(j, i) = stiffness(1, 1);
            velocity.coupling(i, j) = (stiffness(0, 1) + stiffness(1, 0)) / 2;
        }
    }
    return velocity;
}

} // namespace amlss::linear
