#pragma once

#include "core/types.h"

#include <memory>

namespace amlss::kernels
{

/// One complex signal, with its real and imaginary parts apart.
struct Plane {
    float* re;
    float* im;
};

/// Signals of one length, laid out for loops that run across time. The kernels work on whole
/// vectors, so a signal must be zero from its end to the next multiple of kPadding.
class Planes
{
public:
    static constexpr size_t kPadding = 16;
    static size_t padded(size_t length) { return (length + kPadding - 1) / kPadding * kPadding; }

    /// Makes room. Growing loses the contents.
    void reserve(int rows, size_t length)
    {
        if (rows <= rows_ && stride_for(length) <= stride_)
            return;
        rows_ = std::max(rows, rows_);
        stride_ = std::max(stride_for(length), stride_);
        size_t bytes = (2 * rows_ * stride_ + kPadding) * sizeof(float);
        storage_.reset(new float[bytes / sizeof(float)]);
        void* start = storage_.get();
        first_ = static_cast<float*>(std::align(kPadding * sizeof(float), 1, start, bytes));
    }

    Plane operator[](int row) const
    {
        return {first_ + 2 * row * stride_, first_ + (2 * row + 1) * stride_};
    }

    /// Floats from one row to the next.
    size_t stride() const { return 2 * stride_; }

private:
    // One spare vector lets a kernel read a sample ahead; an odd count spreads the cache sets.
    static size_t stride_for(size_t length) { return (padded(length) + kPadding) | kPadding; }

    std::unique_ptr<float[]> storage_;
    float* first_ = nullptr;
    int rows_ = 0;
    size_t stride_ = 0;
};

} // namespace amlss::kernels
