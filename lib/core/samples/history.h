#pragma once

#include "core/types.h"

namespace amlss::linear
{

/// The latest run of a stream's samples, by their positions in it.
class History
{
public:
    explicit History(int num_inputs) : rows_(num_inputs), pointers_(num_inputs) {}

    /// Appends samples that begin at `position`. Those before `needed_from` may be dropped.
    void append(Inputs in, size_t count, uint64_t position, uint64_t needed_from)
    {
        if (first_ + rows_[0].size() != position) // they do not join on
            first_ = 0, needed_from = UINT64_MAX;
        const size_t held = rows_[0].size(), unneeded = std::min(needed_from - first_, held);
        if (2 * unneeded >= held) {
            for (auto& row : rows_)
                row.erase(row.begin(), row.begin() + unneeded);
            first_ = position - (held - unneeded);
        }
        for (size_t input = 0; input < rows_.size(); ++input)
            rows_[input].insert(rows_[input].end(), in[input], in[input] + count);
    }

    Inputs from(uint64_t position)
    {
        for (size_t input = 0; input < rows_.size(); ++input)
            pointers_[input] = rows_[input].data() + (position - first_);
        return pointers_.data();
    }

private:
    std::vector<std::vector<Sample>> rows_;
    std::vector<const Sample*> pointers_;
    uint64_t first_ = 0;
};

} // namespace amlss::linear
