// Checks what a method expects of its outputs against the samples, with no model of the sources.
#pragma once

#include "core/audit/stretch.h"
#include "core/fft.h"
#include "core/lock.h"

namespace amlss::audit
{

/// What the samples show of one port.
struct Finding {
    double leak = 0;              ///< At least this share of its power is not its transmitter's.
    Doubt cause = Doubt::mixture; ///< Of the leak.
};

/// A transmitter is independent of all else that the antennas hear. So whatever part of a port
/// depends on the other ports, or on the antennas with the port's own direction nulled, is error.
class Audit
{
public:
    /// Takes stretches of up to `longest` samples, a power of two.
    explicit Audit(int longest) : fft_(longest), longest_(longest) {}

    int longest() const { return longest_; }

    /// One for each port.
    std::vector<Finding> examine(const Stretch& stretch);

private:
    Eigen::MatrixXcf spectra_of(const Eigen::MatrixXcf& columns);

    Fft fft_;
    const int longest_;
};

/// Whether an error that is `shown` refutes a method that `expected` another. Both are shares of
/// the port's power.
bool refutes(double shown, double expected);

/// The claim that survives a finding. The method `expected` a share of error before it, and puts
/// that at `error` in its light.
Claim claim_after(const Finding& finding, double expected, double error);

} // namespace amlss::audit
