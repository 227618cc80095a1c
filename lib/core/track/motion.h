#pragma once

#include "core/scene/meter.h"

#include <array>

namespace amlss::linear
{

/// Kalman filters of the columns and their velocities, one for each of some Doppler frequencies.
/// The one that has lately predicted best is believed. Times are in raw samples.
class Motion
{
public:
    /// Believes the scene's columns at `time`, as surely as its sources say if they are held.
    void start(const Scene& scene, const Combiner& combiner, double time);

    /// Moves on to `time`. When `alert`, every Doppler is tried.
    void predict(const Scene& scene, const Combiner& combiner, double time, bool alert);

    /// Whether a column has jumped further than the believed Doppler or chance would take it.
    bool is_jump(const Scene& scene, const Combiner& combiner, const Evidence& evidence);

    /// What evidence tells of: the columns, or their velocities, which must still be zero.
    enum class Of { columns, velocities };
    void update(const Scene& scene, const Combiner& combiner, const Evidence& evidence, Of what,
                bool every_pair = false);

    /// Sets the scene's columns to those expected at `time`, and the errors that they will leave
    /// if they serve for `duration`.
    void expect(double time, double duration, Scene& scene, const Combiner& combiner) const;

    /// Takes in the scene's last column.
    void add(const Scene& scene, const Combiner& combiner);
    void drop(int column);
    void scale(int column, double factor);
    void pause(double samples) { time_ += samples; }

    /// In cycles per sample.
    double doppler() const { return filters_[best_].doppler; }
    auto velocity(int column) const { return filters_[best_].velocities.col(column); }

private:
    struct Filter {
        double doppler = 0;
        Matrix columns, velocities;
        std::vector<Eigen::Matrix4d> pairs;  ///< Of C(i, j), conj(C(j, i)), and their velocities.
        std::vector<Eigen::Matrix2d> floors; ///< Of each column along a direction of the floor.
        double likelihood = 0;
        bool running = false;
    };

    /// Calls `action(covariance, index, column, scale)` for each coordinate: `scale` is the
    /// variance that it has when its column is drawn anew.
    template <typename Action>
    void each_coordinate(Filter& filter, const Scene& scene, const Combiner& combiner,
                         Action&& action);
    void take_columns(Filter& filter, const Scene& scene, const Combiner& combiner, int first);
    void take_offsets(Filter& filter, const Scene& scene, const Combiner& combiner);

    std::array<Filter, 12> filters_; // from still to fastest
    int best_ = 0;
    double time_ = 0;
    Matrix inside_, beyond_, inside_moves_[2], moves_[2];
};

} // namespace amlss::linear
