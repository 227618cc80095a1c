#pragma once

#include "core/underdetermined/mixture_kernel.h"

#include <Eigen/Core>

namespace amlss::underdetermined
{

/// The weights of each source's states from block to block: the paper's online update, with its
/// forgetting applied towards both the past and the future. Sources whose states do not persist
/// from one block to the next keep their usual weights.
class LocalWeights
{
public:
    /// Samples on each side that a block's weights depend on.
    static constexpr int kReach = 128;

    /// Of the regression below: past it, the neighbours predict better than the usual weights.
    static constexpr float kLeastSlope = 0.5f;

    /// Per source, sums that regress a block's occupancy on that of its neighbours.
    struct Persistence {
        std::array<float, kMostSources> shared{}, spread{};

        void merge(float kept, const Persistence& fresh);
        bool holds(int source) const { return shared[source] > kLeastSlope * spread[source]; }
        bool holds_for_any() const;
    };

    LocalWeights(int sources, int longest);

    /// Gives the blocks of `count` samples the `usual` weights.
    void start(const PerState& usual, int count);

    /// From the occupancy under the usual weights.
    Persistence measure();

    /// Takes each block's weights from its neighbours' occupancy. Its own is left out, so that the
    /// likelihood gains little by chance.
    void update(const Persistence& persistence);

    /// From the block that holds `sample` on.
    const PerState* weights(int sample) const { return &weights_[sample / kBlock]; }
    PerState* occupancy() { return occupancy_.data(); }

private:
    using Shares = Eigen::Array<float, kMostStates, 1>;

    static Shares shares(const PerState& block, int source)
    {
        return Shares::Map(block[source].data());
    }
    void average_neighbours(const std::vector<PerState>& blocks, int source,
                            std::vector<Shares>& averages);

    const int sources_;
    int blocks_ = 0;
    PerState usual_;
    std::vector<PerState> weights_, occupancy_;
    std::vector<Shares> found_, assumed_, padded_;
};

} // namespace amlss::underdetermined
