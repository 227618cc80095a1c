// What is taken out of the samples before anything is learned: DC, and the empty spectrum.
#pragma once

#include "core/samples/window.h"

namespace amlss::linear
{

/// Whether the mean is a line at exactly 0 Hz: the same in every part of the window.
bool has_line_at_zero(const Window& window, kernels::Planes& scratch);

/// The bands that hold every signal and the `kept` ones, if they leave most of the spectrum empty.
Crop find_crop(const Window& window, const std::vector<Band>& kept, kernels::Planes& scratch,
               Transforms& transforms);

} // namespace amlss::linear
