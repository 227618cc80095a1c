#pragma once

#include "core/checks.h"

#include <optional>

namespace amlss
{

/// An engine whose ports can be kept for chosen transmitters.
class Pinnable
{
public:
    virtual ~Pinnable() = default;

    /// An empty column, or no frequency, takes that pin away.
    virtual void pin_column(int port, const std::vector<Sample>& column) = 0;
    virtual void pin_frequency(int /*port*/, std::optional<double> /*hertz*/)
    {
        require(false, "only wideband_cc pins a port to a frequency");
    }
};

template <typename Engine>
Pinnable& pinnable(Engine& engine)
{
    const auto found = dynamic_cast<Pinnable*>(&engine);
    require(found, "only separator_cc and wideband_cc pin their ports");
    return *found;
}

} // namespace amlss
