#include "core/underdetermined/local_weights.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr float kUsualShare = 0.002; // of the usual weights in every block: no state is ruled out
constexpr int kBlocksReached = LocalWeights::kReach / kBlock;
constexpr float kLargestChange = 2; // of a weight in one EM step: more is not extrapolated
constexpr float kTiny = 1e-9f;      // keeps the shares finite where no sample counts
} // namespace

void LocalWeights::Persistence::merge(float kept, const Persistence& fresh)
{
    for (int i = 0; i < kMostSources; ++i) {
        shared[i] = kept * shared[i] + fresh.shared[i];
        spread[i] = kept * spread[i] + fresh.spread[i];
    }
}

bool LocalWeights::Persistence::holds_for_any() const
{
    for (int i = 0; i < kMostSources; ++i)
        if (holds(i))
            return true;
    return false;
}

LocalWeights::LocalWeights(int sources, int longest)
    : sources_(sources), weights_(longest / kBlock + 1), occupancy_(weights_.size()),
      found_(weights_.size()), assumed_(weights_.size()),
      padded_(weights_.size() + 2 * kBlocksReached, Shares::Zero())
{
}

void LocalWeights::start(const PerState& usual, int count)
{
    usual_ = usual;
    blocks_ = (count + kBlock - 1) / kBlock;
    std::fill_n(weights_.begin(), blocks_, usual);
}

/// Under a triangular window, and scaled to a sum of 1.
void LocalWeights::average_neighbours(const std::vector<PerState>& blocks, int source,
                                      std::vector<Shares>& averages)
{
    Shares* const own = &padded_[kBlocksReached];
    for (int block = 0; block < blocks_; ++block)
        own[block] = shares(blocks[block], source);
    std::fill_n(own + blocks_, kBlocksReached, Shares::Zero());
    for (int block = 0; block < blocks_; ++block) {
        Shares reached = Shares::Zero(), sum = kTiny * shares(usual_, source);
        for (int gap = 1; gap <= kBlocksReached; ++gap) {
            reached += own[block - gap] + own[block + gap];
            sum += reached;
        }
        averages[block] = sum / sum.sum();
    }
}

LocalWeights::Persistence LocalWeights::measure()
{
    Persistence found;
    for (int i = 0; i < sources_; ++i) {
        average_neighbours(occupancy_, i, found_);
        Shares mean = Shares::Zero();
        for (int block = 0; block < blocks_; ++block)
            mean += shares(occupancy_[block], i);
        mean /= mean.sum() + kTiny;
        for (int block = 0; block < blocks_; ++block) {
            const Shares own = shares(occupancy_[block], i), predicted = found_[block] - mean;
            found.shared[i] += ((own - own.sum() * mean) * predicted).sum();
            found.spread[i] += own.sum() * predicted.square().sum();
        }
    }
    return found;
}

/// EM alone would take `found_`, and need thirty passes. Its change is taken five times over.
void LocalWeights::update(const Persistence& persistence)
{
    for (int i = 0; i < sources_; ++i) {
        if (!persistence.holds(i))
            continue;
        average_neighbours(occupancy_, i, found_);
        average_neighbours(weights_, i, assumed_);
        for (int block = 0; block < blocks_; ++block) {
            const Shares change = (found_[block] / (assumed_[block] + kTiny)).min(kLargestChange);
            const Shares weights = found_[block] * change.square().square();
            Shares::Map(weights_[block][i].data()) =
                (1 - kUsualShare) * weights / (weights.sum() + kTiny) +
                kUsualShare * shares(usual_, i);
        }
    }
}

} // namespace amlss::underdetermined
