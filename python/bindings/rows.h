// NumPy arrays as the channels that the core takes.
#pragma once

#include "bindings.h"

#include "core/checks.h"

/// Pointers to the rows of `x`, which must be `count` channels of the named kind.
inline std::vector<const amlss::Sample*> rows_of(const SampleArray& x, int count, const char* kind)
{
    amlss::require(x.ndim() == 2 && x.shape(0) == count, "the array must have the shape (", count,
                   " ", kind, ", samples)");
    std::vector<const amlss::Sample*> rows;
    for (int row = 0; row < count; ++row)
        rows.push_back(x.data() + row * x.shape(1));
    return rows;
}

inline std::vector<amlss::Sample*> rows_to_fill(SampleArray& y)
{
    std::vector<amlss::Sample*> rows;
    for (py::ssize_t row = 0; row < y.shape(0); ++row)
        rows.push_back(y.mutable_data() + row * y.shape(1));
    return rows;
}

/// Calls `process(in, out, length)` without the GIL, and returns what it put out.
template <typename Process>
SampleArray process_rows(const SampleArray& x, int num_inputs, const char* kind, int num_outputs,
                         Process&& process)
{
    const auto in = rows_of(x, num_inputs, kind);
    const py::ssize_t length = x.shape(1);
    SampleArray y({py::ssize_t(num_outputs), length});
    const auto out = rows_to_fill(y);
    {
        const py::gil_scoped_release release;
        process(in.data(), out.data(), length);
    }
    return y;
}
