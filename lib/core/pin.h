// What users ask of a port, so that the receiver behind it gets the transmitter that they want.
#pragma once

#include "core/checks.h"
#include "core/matrix.h"

namespace amlss
{

/// A pin is met by a column of which it explains this share. On a real array a bearing reaches
/// 0.97, and a neighbour half a beam away 0.8.
constexpr double kPinnedShare = 0.85;

/// The share of one column that the other explains, from 0 to 1.
inline double alikeness(const Vector& a, const Vector& b)
{
    const double powers = a.squaredNorm() * b.squaredNorm();
    return powers > 0 ? std::norm(a.dot(b)) / powers : 0;
}

/// A user's column for a port. An empty one takes the pin away.
inline Vector checked_pin(int port, int num_ports, const std::vector<Sample>& column, int antennas)
{
    in_range("port", port, 0, num_ports - 1);
    const Vector pin = Eigen::Map<const Eigen::VectorXcf>(column.data(), column.size()).cast<Complex>();
    require(column.empty() || (pin.size() == antennas && pin.allFinite() && !pin.isZero(0)),
            "a pinned column must have a finite gain for each of the ", antennas,
            " antennas, not all zero; or be empty, to free the port");
    return pin;
}

} // namespace amlss
