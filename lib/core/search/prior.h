#pragma once

#include "core/scene/scene.h"

namespace amlss::linear
{

/// What a search may take from the past.
struct Prior {
    std::vector<Remembered> sources; ///< The most recently heard first.
    const Scene* scene = nullptr;    ///< The one in use, if any.
    double noise = HUGE_VAL;         ///< The last that was measured, in raw units and uncropped.
    double noise_span = HUGE_VAL;    ///< Its span, in raw samples, or 1 if it was white.
    bool is_stale = false;           ///< That scene has long failed, so its bands need not be kept.
    bool is_moving = false;          ///< Its drift would pass for unequal noise.
    bool keeps_dc = false;           ///< The window is too short to judge that scene's DC anew.
    bool is_last = false;            ///< No more samples will come, so few must do.
    bool is_survey = false;          ///< That scene stands, unless the window shows more.
};

} // namespace amlss::linear
