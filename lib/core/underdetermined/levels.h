// The level and the covariance of raw samples, whatever impulses and NaN lie among them.
#pragma once

#include "core/underdetermined/small_matrix.h"

namespace amlss::underdetermined
{

/// Whether a sample is finite and not zero.
inline bool is_usable(Sample value)
{
    const double size = double(std::abs(value.real())) + std::abs(value.imag());
    return size > 0 && size < HUGE_VAL;
}

/// Zero for an antenna that is silent.
Gains unit_gains(const Span& span);

/// Of the samples times `gains`.
Small scaled_covariance(const Span& span, const Gains& gains);

} // namespace amlss::underdetermined
