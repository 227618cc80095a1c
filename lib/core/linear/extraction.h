#pragma once

#include "core/linear/meter.h"
#include "core/linear/scene.h"

namespace amlss::linear
{

/// Pulls independent outputs from one window.
class Extraction
{
public:
    Extraction(const Window& window, const Subspace& subspace, Meter& meter);

    /// The most independent outputs among `size` axes from `first` on, measured but not refined.
    Sources rotate(int first, int size);

    /// Separates the first `size` axes, then refines each output over all of them under its own
    /// score. Returns a source for each axis that is no mirror image.
    Sources separate(int size);

    /// Refines earlier sources on this window. Each replaces the one of `sources` that it
    /// resembles, if it is better, or joins them if it resembles none.
    void compare_with(const Sources& earlier, Sources& sources);

    /// Moves the source's delay to the middle tap, if that costs little.
    void centre_in_time(Source& source);

    /// Sources with these whitened columns as weights, measured but not refined.
    Sources measure(const Matrix& columns);

    /// Newton steps on the likelihood of each source that is not Gaussian.
    void refine(Sources& sources);

    /// Moves Gaussian sources apart where their spectra differ.
    void separate_by_spectra(Sources& sources);

private:
    void read(const std::vector<Source*>& sources, const std::vector<int>& degrees);
    double step(Source& source) const;
    Source refined(const Vector& column);
    bool may_be_stuck(const Source& source) const;
    void escape_false_optima(Sources& sources);
    void restart_between(Source& a, Source& b);
    bool depend(const Source& a, const Source& b, bool strictly) const;
    bool drop_dependent(Sources& sources, bool strictly) const;
    Sources complete(const Sources& sources);

    const Window& window_;
    const Subspace& subspace_;
    Meter& meter_;
    std::vector<int> axes_; // of the last rotation
};

} // namespace amlss::linear
