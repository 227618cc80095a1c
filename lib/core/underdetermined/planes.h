#pragma once

#include "core/underdetermined/span.h"

namespace amlss::underdetermined
{

/// Rows of floats, with a whole vector of slack before and after each.
class Planes
{
public:
    Planes(int rows, int length)
        : stride_(size_t(length + 3 * kMaxLanes - 1) / kMaxLanes * kMaxLanes),
          values_(rows * stride_ + kMaxLanes)
    {
    }
    float* operator[](int row) { return values_.data() + kMaxLanes + row * stride_; }
    const float* operator[](int row) const { return values_.data() + kMaxLanes + row * stride_; }

private:
    size_t stride_;
    std::vector<float> values_;
};

} // namespace amlss::underdetermined
