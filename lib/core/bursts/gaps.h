#pragma once

#include "core/bursts/traffic.h"

namespace amlss::bursts
{

/// A fit under another packet takes the two to be uncorrelated, which keyed carriers are not. If
/// the other is pulsed, this corrects the column by the samples of `window` in its gaps.
void fit_in_gaps(const Traffic& traffic, Packet& packet, const Packet& other, Stretch window);

} // namespace amlss::bursts
