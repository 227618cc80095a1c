// What users ask of a port, so that the receiver behind it gets the transmitter that they want.
#pragma once

#include "core/matrix.h"

#include <optional>

namespace amlss
{

/// With neither, the port is free for any transmitter.
struct Pin {
    std::optional<double> frequency; ///< In hertz.
    Vector column;

    bool is_set() const { return frequency || column.size(); }
};

/// A transmitter, as pins see it.
struct Applicant {
    int* port; ///< -1 for none.
    bool is_heard;
    Vector column;
    double centre = 0, low = 0, high = 0; ///< In hertz.
};

/// Gives each pinned port to the transmitter that meets it best, and takes it from any other.
void follow_pins(const std::vector<Pin>& pins, const std::vector<Applicant>& applicants);

/// The share of one column that the other explains, from 0 to 1.
inline double alikeness(const Vector& a, const Vector& b)
{
    const double powers = a.squaredNorm() * b.squaredNorm();
    return powers > 0 ? std::norm(a.dot(b)) / powers : 0;
}

/// A user's column for a port. An empty one takes the pin away.
Vector checked_pin(int port, int num_ports, const std::vector<Sample>& column, int antennas);

} // namespace amlss
