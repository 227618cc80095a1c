#include "core/track/motion.h"

#include "core/numerics/chance.h"
#include "core/numerics/products.h"

#include <Eigen/LU>

#include <utility>

namespace amlss::linear
{

namespace
{
/// The fastest Doppler, in cycles per independent sample, and the ratio of each to the next.
constexpr double kFastestDoppler = 4e-3, kDopplerRatio = 2;

/// Under Clarke's spectrum a gain's velocity wanders by this times (2 pi f)^3 a sample.
constexpr double kWander = 0.1;

/// The share of a filter's log-likelihood that lasts from one frame to the next.
constexpr double kLasting = 0.995;

int pair_index(int i, int j)
{
    return j * (j - 1) / 2 + i;
}

/// Frames say nothing trustworthy of two Gaussians until a search has parted them.
bool is_followed(const Source& a, const Source& b)
{
    const auto has_steady_shape = [](const Source& source) {
        return source.has_shape && !source.varies;
    };
    return has_steady_shape(a) || has_steady_shape(b) ||
           ((a.is_sender() || b.is_sender()) && (a.established || a.is_resolved()) &&
            (b.established || b.is_resolved()));
}

double turn_rate(double doppler)
{
    return 2 * M_PI * doppler;
}
} // namespace

template <typename Action>
void Motion::each_coordinate(Filter& filter, const Scene& scene, const Combiner& combiner,
                             Action&& action)
{
    for (int j = 0; j < scene.size(); ++j) {
        const double power = scene.columns.col(j).squaredNorm() / scene.live();
        action(filter.floors[j], 0, j, power);
        for (int i = 0; i < scene.size(); ++i)
            if (i != j)
                action(filter.pairs[pair_index(std::min(i, j), std::max(i, j))], int(i > j), j,
                       power * combiner.root.row(i).squaredNorm());
    }
}

void Motion::start(const Scene& scene, const Combiner& combiner, double time)
{
    time_ = time;
    best_ = 0;
    double doppler = kFastestDoppler / (scene.least_span() * scene.crop.decimation);
    for (int k = filters_.size() - 1; k >= 0; --k, doppler /= kDopplerRatio) {
        Filter& filter = filters_[k];
        filter.doppler = k ? doppler : 0;
        filter.pairs.clear();
        filter.floors.clear();
        filter.likelihood = 0;
        filter.running = true;
        take_columns(filter, scene, combiner, 0);
    }
}

void Motion::add(const Scene& scene, const Combiner& combiner)
{
    for (Filter& filter : filters_)
        take_columns(filter, scene, combiner, scene.size() - 1);
}

/// Believes the scene's columns from `first` on.
void Motion::take_columns(Filter& filter, const Scene& scene, const Combiner& combiner, int first)
{
    const int size = scene.size(), added = size - first;
    filter.columns.conservativeResize(scene.columns.rows(), size);
    filter.velocities.conservativeResize(scene.columns.rows(), size);
    filter.columns.rightCols(added) = scene.columns.rightCols(added);
    filter.velocities.rightCols(added).setZero();
    filter.pairs.resize(size * (size - 1) / 2, Eigen::Matrix4d::Zero());
    filter.floors.resize(size, Eigen::Matrix2d::Zero());
    each_coordinate(filter, scene, combiner, [&](auto& covariance, int at, int j, double scale) {
        if (covariance(at, at) > 0)
            return;
        const Source& source = scene.sources[j];
        const int half = covariance.rows() / 2;
        const double unknown = half > 1 ? kUnknown : scale;
        const double known =
            std::max(half > 1 ? source.variance : 0, scale * source.floor_variance);
        covariance(at, at) = source.held || j < first ? std::min(unknown, known) : unknown;
        covariance(at + half, at + half) = scale * std::pow(turn_rate(filter.doppler), 2) / 2;
    });
}

void Motion::predict(const Scene& scene, const Combiner& combiner, double time, bool alert)
{
    const double elapsed = time - std::exchange(time_, time);
    // Only the believed filter's neighbours run. One that joins begins as a copy of it.
    for (int k = 0; k < int(filters_.size()); ++k) {
        Filter& filter = filters_[k];
        const bool runs = k >= best_ - 1 && (k <= best_ + 1 || alert);
        const bool is_hopeless = filter.likelihood < filters_[best_].likelihood - 4 * kSurprise;
        if (runs && (!filter.running || is_hopeless)) {
            const double doppler = filter.doppler;
            filter = filters_[best_];
            filter.doppler = doppler;
            filter.likelihood -= k < best_ ? 2 * kSurprise : 0;
            if (k == 0)
                filter.velocities.setZero();
            each_coordinate(
                filter, scene, combiner, [&](auto& covariance, int at, int, double scale) {
                    const int speed = at + covariance.rows() / 2;
                    if (k > best_)
                        covariance(speed, speed) += scale * std::pow(turn_rate(doppler), 2) / 2;
                    if (k == 0) {
                        covariance.row(speed).setZero();
                        covariance.col(speed).setZero();
                    }
                });
        }
        filter.running = runs;
    }
    for (Filter& filter : filters_) {
        if (!filter.running || filter.doppler == 0)
            continue;
        const double step = std::min(elapsed, 1 / turn_rate(filter.doppler)); // then it has turned
        const double wander = kWander * std::pow(turn_rate(filter.doppler), 3) * step;
        filter.columns += step * filter.velocities;
        each_coordinate(filter, scene, combiner, [&](auto& covariance, int at, int, double scale) {
            const int speed = at + covariance.rows() / 2;
            covariance.row(at) += step * covariance.row(speed);
            covariance.col(at) += step * covariance.col(speed);
            covariance(at, at) += scale * wander * step * step / 3;
            covariance(at, speed) += scale * wander * step / 2;
            covariance(speed, at) += scale * wander * step / 2;
            covariance(speed, speed) += scale * wander;
        });
    }
}

/// The filter's columns are the scene's times (1 + inside_), plus beyond_.
void Motion::take_offsets(Filter& filter, const Scene& scene, const Combiner& combiner)
{
    set_product(inside_, combiner.inverse, filter.columns);
    // A column's own gain cannot be measured, so every filter takes the scene's.
    for (int j = 0; j < scene.size(); ++j)
        if (const double size = std::norm(inside_(j, j)); size > kUnknown) {
            const Complex inverse = std::conj(inside_(j, j)) / size;
            inside_.col(j) *= inverse;
            filter.columns.col(j) *= inverse;
            filter.velocities.col(j) *= inverse;
        }
    beyond_ = filter.columns;
    add_product(beyond_, scene.columns, inside_, -1);
}

bool Motion::is_jump(const Scene& scene, const Combiner& combiner, const Evidence& evidence)
{
    Filter& filter = filters_[best_];
    take_offsets(filter, scene, combiner);
    for (int j = 0; j < scene.size(); ++j) {
        if (const double stiffness = evidence.floor_stiffness[j]; stiffness > 0) {
            const double moved =
                (evidence.floor_pull.col(j) / stiffness - beyond_.col(j)).squaredNorm();
            const double chance =
                chance_gain(scene.floor_size()) * (1 / stiffness + filter.floors[j](0, 0));
            if (moved > chance + kSameColumn * scene.columns.col(j).squaredNorm())
                return true;
        }
        for (int i = 0; i < j; ++i) {
            // What a copy has in common with its source depends on what that sends.
            if (!is_followed(scene.sources[i], scene.sources[j]) || scene.sources[i].is_copy() ||
                scene.sources[j].is_copy())
                continue;
            const Eigen::Matrix2d stiffness = evidence.stiffness_of(i, j);
            const Eigen::Vector2cd offset(inside_(i, j), std::conj(inside_(j, i)));
            const Eigen::Vector2cd pull = evidence.pull_on(i, j) - stiffness * offset;
            // A leak counts against the level that its output has now.
            const double ratio = scene.sources[i].quiet || scene.sources[j].quiet
                                     ? 1
                                     : scene.sources[i].level / scene.sources[j].level;
            Eigen::Matrix2d allowed = filter.pairs[pair_index(i, j)].topLeftCorner<2, 2>();
            allowed.diagonal() +=
                Eigen::Vector2d(ratio, 1 / ratio).cwiseMin(1) * (kSameColumn / chance_gain(2));
            const Eigen::Matrix2d spread =
                stiffness + stiffness * allowed * stiffness + Eigen::Matrix2d::Identity();
            if (pull.dot(spread.inverse() * pull).real() > 2 * chance_gain(2))
                return true;
        }
    }
    return false;
}

void Motion::update(const Scene& scene, const Combiner& combiner, const Evidence& evidence, Of what,
                    bool every_pair)
{
    const int size = scene.size(), slot = what == Of::velocities;
    for (Filter& filter : filters_) {
        if (!filter.running)
            continue;
        take_offsets(filter, scene, combiner);
        if (what == Of::velocities) {
            inside_.setZero();
            beyond_.setZero();
        }
        double likelihood = 0;
        for (int order = 0; order < 2; ++order) {
            inside_moves_[order].setZero(size, size);
            moves_[order].resize(scene.columns.rows(), size);
        }
        for (int j = 0; j < size; ++j) {
            Eigen::Matrix2d& covariance = filter.floors[j];
            const double stiffness = evidence.floor_stiffness[j];
            const double spread = 1 + stiffness * covariance(slot, slot);
            const auto pull = evidence.floor_pull.col(j) - stiffness * beyond_.col(j);
            const Eigen::Vector2d gains = covariance.col(slot) / spread;
            for (int order = 0; order < 2; ++order)
                moves_[order].col(j) = gains[order] * pull;
            likelihood += beyond_.col(j).dot(evidence.floor_pull.col(j) + pull).real() +
                          gains[slot] * pull.squaredNorm() - scene.floor_size() * std::log(spread);
            covariance -= stiffness * spread * gains * gains.transpose();
        }
        for (int j = 1; j < size; ++j)
            for (int i = 0; i < j; ++i) {
                if (!every_pair && !is_followed(scene.sources[i], scene.sources[j]))
                    continue;
                Eigen::Matrix4d& covariance = filter.pairs[pair_index(i, j)];
                const Eigen::Matrix2d stiffness = evidence.stiffness_of(i, j);
                const Eigen::Vector2cd offset(inside_(i, j), std::conj(inside_(j, i)));
                const Eigen::Vector2cd pull = evidence.pull_on(i, j) - stiffness * offset;
                const Eigen::Matrix<double, 4, 2> seen = covariance.middleCols<2>(2 * slot);
                const Eigen::Matrix2d spread =
                    Eigen::Matrix2d::Identity() + stiffness * seen.middleRows<2>(2 * slot);
                const Eigen::Matrix<double, 4, 2> gains = seen * spread.inverse();
                const Eigen::Vector4cd move = gains * pull;
                for (int order = 0; order < 2; ++order) {
                    inside_moves_[order](i, j) = move[2 * order];
                    inside_moves_[order](j, i) = std::conj(move[2 * order + 1]);
                }
                likelihood += offset.dot(evidence.pull_on(i, j) + pull).real() +
                              pull.dot(move.segment<2>(2 * slot)).real() -
                              std::log(std::abs(spread.determinant()));
                const Eigen::Matrix4d reduced = covariance - gains * stiffness * seen.transpose();
                covariance = (reduced + reduced.transpose()) / 2;
            }
        for (int order = 0; order < 2; ++order)
            add_product(moves_[order], scene.columns, inside_moves_[order]);
        if (!std::isfinite(likelihood + moves_[0].squaredNorm() + moves_[1].squaredNorm()))
            continue;
        filter.velocities += moves_[1];
        // A still column is only corrected, which leaves its output's gain and phase alone. A
        // moving one changes as little as it can, so its phase follows the middle of the array.
        if (filter.doppler == 0)
            filter.columns += moves_[0];
        for (int j = 0; j < size && filter.doppler > 0; ++j) {
            auto column = filter.columns.col(j);
            const double power = column.squaredNorm();
            moves_[0].col(j) -= column * (column.dot(moves_[0].col(j)) / power);
            column += moves_[0].col(j) *
                      std::min(1.0, std::sqrt(kUnknown * power / moves_[0].col(j).squaredNorm()));
            filter.velocities.col(j) -=
                column * (column.dot(filter.velocities.col(j)) / column.squaredNorm());
        }
        filter.likelihood = kLasting * filter.likelihood + likelihood;
    }
    // Each step of Doppler must earn its place. Among Gaussians, changes of level mimic motion.
    const double first_step = is_all_gaussian(scene) ? 2 * kSurprise : kSurprise / 3;
    const auto merit = [&](int k) {
        return filters_[k].likelihood - k / 4.0 - (k > 0) * first_step;
    };
    for (int k = 0; k < int(filters_.size()); ++k)
        if (filters_[k].running && merit(k) > merit(best_))
            best_ = k;
    const double best = filters_[best_].likelihood;
    for (Filter& filter : filters_)
        filter.likelihood -= best;
}

void Motion::expect(double time, double duration, Scene& scene, const Combiner& combiner) const
{
    const Filter& filter = filters_[best_];
    const double ahead = filter.doppler ? std::min(time - time_, 1 / turn_rate(filter.doppler)) : 0;
    scene.columns = filter.columns + ahead * filter.velocities;
    tally_leaks(scene, [&](int i, int j) {
        const Eigen::Matrix4d& p = filter.pairs[pair_index(i, j)];
        if (filter.doppler == 0)
            return Eigen::Matrix2d(p.topLeftCorner<2, 2>());
        Eigen::Matrix2d errors = p.topLeftCorner<2, 2>() +
                                 ahead * (p.topRightCorner<2, 2>() + p.bottomLeftCorner<2, 2>()) +
                                 ahead * ahead * p.bottomRightCorner<2, 2>();
        errors(0, 0) +=
            std::norm(combiner.inverse.row(i).conjugate().dot(filter.velocities.col(j))) *
            duration * duration / 12;
        errors(1, 1) +=
            std::norm(combiner.inverse.row(j).conjugate().dot(filter.velocities.col(i))) *
            duration * duration / 12;
        return errors;
    });
    for (int j = 0; j < scene.size(); ++j)
        scene.sources[j].floor_variance =
            scene.floor_size()
                ? filter.floors[j](0, 0) * scene.live() / scene.columns.col(j).squaredNorm()
                : 0;
}

void Motion::drop(int column)
{
    for (Filter& filter : filters_) {
        for (int j = filter.floors.size() - 1; j > 0; --j)
            for (int i = j - 1; i >= 0; --i)
                if (i == column || j == column)
                    filter.pairs.erase(filter.pairs.begin() + pair_index(i, j));
        filter.floors.erase(filter.floors.begin() + column);
        remove_column(filter.columns, column);
        remove_column(filter.velocities, column);
    }
}

void Motion::scale(int column, double factor)
{
    for (Filter& filter : filters_)
        if (filter.running) {
            filter.columns.col(column) *= factor;
            filter.velocities.col(column) *= factor;
        }
}

} // namespace amlss::linear
