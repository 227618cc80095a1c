#pragma once

#include "core/band/directory.h"

namespace amlss::wideband
{

/// Where a port's transmitter lies from some output sample on, in hertz.
struct Tuning {
    uint64_t position;
    int port;
    double frequency, width;
    double centre; ///< The frequency that is at the port's 0 Hz.
};

/// One frame of one transmitter. Its inverse transform, unscaled, adds to those that overlap it.
struct Spectrum {
    int source;
    int64_t start; ///< In the input.
    double dial;   ///< The frequency of bin 0, in hertz.
    int first_bin;
    std::vector<Sample> bins;
};

/// The synthesis half of the filter bank, for one output.
class Port
{
public:
    /// With `is_tuned`, its transmitter is moved to 0 Hz.
    Port(int number, Framing framing, bool is_tuned)
        : number_(number), framing_(framing), is_tuned_(is_tuned)
    {
    }

    struct Frame {
        int64_t quarter;   ///< Its start in the input, in overlaps.
        uint64_t position; ///< Its start in the output.
        int input_size;
        Fft& fft;
        std::vector<Sample>& scratch;
        std::vector<Event>& events;
        std::vector<Tuning>& tunings;
        std::vector<Spectrum>* spectra; ///< If given, they take the place of the samples.
    };

    /// Makes the next hop of samples from the port's transmitter, if it has one.
    void render(const Transmitter* holder, const Frame& frame);

    /// Copies samples of that hop.
    void read(int first, int count, Sample* out) const;

    bool is_playing() const { return is_playing_; }

private:
    void tune(const Transmitter& holder, const Frame& frame);
    void announce(const Transmitter* holder, const Frame& frame);
    static Spectrum spectrum(int source, const Transmitter::Part& part, const Frame& frame);
    void place(const Transmitter::Part& part, const Frame& frame) const;

    const int number_;
    const Framing framing_;
    const bool is_tuned_;
    std::vector<Sample> samples_; // the hop and the overlap after it
    int id_ = -1;
    bool is_playing_ = false, is_retuned_ = false, is_silent_ = true, has_tail_ = false;
    double dial_ = 0;
    int shift_ = 0;    // in bins
    double turns_ = 0; // of phase, that retuning has added
};

} // namespace amlss::wideband
