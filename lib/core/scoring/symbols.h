// Counts the wrong decisions of a receiver that knows the timing and the gain.
#pragma once

#include "core/scoring/signals.h"

#include <gnuradio/amlss/score.h>

namespace amlss::scoring
{

using Score = gr::amlss::score;

class SymbolCounter
{
public:
    explicit SymbolCounter(const Options& options);

    /// Adds to `score` the symbols in `count` samples, heard as sent + error_scale * errors. A
    /// pause holds no symbols, and nor does a signal that is not made of the points, at any scale.
    /// Where the error is not finite, the decision is the first point.
    void count(const Sample* sent, const Sample* errors, float error_scale, size_t count,
               Score& score) const;

private:
    struct Nearest {
        unsigned point;
        float distance; // squared
    };
    /// The matched filter's output at one phase of the symbol clock.
    struct Symbols {
        std::vector<Sample> values;
        size_t phase;
        double misfit;
    };

    Nearest nearest(Sample value) const;
    float scale_to_points(const Sample* symbols, size_t count) const;
    std::vector<Sample> filtered(const Sample* samples, size_t count, size_t phase) const;
    Symbols find_symbols(const Sample* sent, size_t count) const;
    void decide(const Sample* sent, float sent_scale, const Sample* errors, float error_scale,
                size_t count, Score& score) const;

    std::vector<Sample> points_, pulse_;
    size_t samples_per_symbol_;
    int bits_ = 0;
    float least_gap_ = INFINITY, peak_ = 0; // squared
};

} // namespace amlss::scoring
