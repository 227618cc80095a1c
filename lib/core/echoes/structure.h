// Turns a rough output into one source's, by what only that source has.
#pragma once

#include "core/echoes/extraction.h"

namespace amlss::echoes
{

/// Above this kurtosis, a shape may be only the changing level of a Gaussian, such as OFDM.
constexpr double kGaussianKurtosis = 1.85;

/// Each moves `source.v` and sets its image, noise and leak, or returns false.
class Structure
{
public:
    Structure(Stack& stack, linear::Transforms& transforms) : stack_(stack), transforms_(transforms)
    {
    }

    /// Newton steps on the likelihood of its amplitudes. The first keep clear of `others`, if
    /// given.
    bool follow_shape(Source& source, const Matrix* others);

    /// Nulls all that does not repeat with its prefix, which is sought if it has none. A window too
    /// short to show one can still tell if it is a `recent` one.
    bool follow_prefix(Source& source, const std::vector<linear::Prefix>& recent);

private:
    Matrix unrepeated(const linear::Prefix& prefix, const linear::Gate& gate, size_t& count);
    Vector as_heard(Source& source) const;
    void prove_shape(Source& source, Plane y, double span, double bound);

    Stack& stack_;
    linear::Transforms& transforms_;
    linear::Folder folder_;
    kernels::Planes scratch_;
};

} // namespace amlss::echoes
