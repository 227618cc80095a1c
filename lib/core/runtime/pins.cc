#include "core/runtime/pins.h"

#include "core/checks.h"

namespace amlss
{

namespace
{
/// A pin is met by a column of which it explains this share. On a real array a bearing reaches
/// 0.97, and a neighbour half a beam away 0.8.
constexpr double kPinnedShare = 0.85;

/// A pinned port changes hands only to a transmitter that meets the pin this many times better.
constexpr double kLoyalty = 2;

/// 0 for not at all.
double merit(const Applicant& applicant, const Pin& pin)
{
    double merit = 1;
    if (const auto& hertz = pin.frequency) // a narrow one goes before a wide one over it
        merit = (applicant.low <= *hertz && *hertz <= applicant.high) /
                (std::abs(*hertz - applicant.centre) + applicant.high - applicant.low);
    if (pin.column.size()) {
        const double alike = applicant.column.size() ? alikeness(pin.column, applicant.column) : 0;
        merit *= (alike > kPinnedShare) / (1.01 - alike);
    }
    return merit;
}
} // namespace

void follow_pins(const std::vector<Pin>& pins, const std::vector<Applicant>& applicants)
{
    for (const Applicant& one : applicants)
        if (*one.port >= 0 && pins[*one.port].is_set() && !(merit(one, pins[*one.port]) > 0))
            *one.port = -1;
    for (int port = 0; port < int(pins.size()); ++port) {
        if (!pins[port].is_set())
            continue;
        int *best = nullptr, *old = nullptr;
        double most = 0;
        for (const Applicant& one : applicants) {
            const bool holds = *one.port == port;
            const bool is_free = holds || *one.port < 0 || !pins[*one.port].is_set();
            const double meets = merit(one, pins[port]) * (holds ? kLoyalty : 1);
            old = holds ? one.port : old;
            if (is_free && one.is_heard && meets > most)
                most = meets, best = one.port;
        }
        if (best && old)
            *old = -1;
        if (best)
            *best = port;
    }
}

Vector checked_pin(int port, int num_ports, const std::vector<Sample>& column, int antennas)
{
    in_range("port", port, 0, num_ports - 1);
    const Vector pin =
        Eigen::Map<const Eigen::VectorXcf>(column.data(), column.size()).cast<Complex>();
    require(column.empty() || (pin.size() == antennas && pin.allFinite() && !pin.isZero(0)),
            "a pinned column must have a finite gain for each of the ", antennas,
            " antennas, not all zero; or be empty, to free the port");
    return pin;
}

} // namespace amlss
