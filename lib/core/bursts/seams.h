#pragma once

#include "core/bursts/edges.h"

#include <optional>

namespace amlss::bursts
{

/// A packet that follows another at once, from nearly the same direction, is first taken for more
/// of that one. This finds the pause between the two, by the change of column or level across it.
std::optional<Stretch> find_seam(const Traffic& traffic, const Edges& edges, const Packet& packet);

} // namespace amlss::bursts
