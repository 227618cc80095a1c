#pragma once

#include "core/band/sighting.h"
#include "core/band/spectra.h"
#include "core/engine.h"
#include "core/numerics/transforms.h"

#include <map>

namespace amlss::wideband
{

/// What all subbands share.
struct Bank {
    const Spectra& spectra;
    int lookahead; ///< In frames.
    linear::Transforms transforms{};
    uint64_t next_key = 1;
    uint64_t epoch = 0; ///< Counts the retunes and resets, across which columns mean little.
};

/// A run of cells, brought down to its own rate, with a linear separator of its own.
///
/// It learns from the newest frame. Its outputs are the frame that begins `lookahead` hops and one
/// overlap earlier.
class Subband
{
public:
    Subband(Bank& bank, const Cells& cells, const Dial& dial);

    const Cells& cells() const { return cells_; }
    const Dial& dial() const { return dial_; }
    uint64_t epoch() const { return epoch_; }
    int size() const { return framing_.size; }
    int first_bin() const { return cells_.first * kCell; }

    /// The frequency of a place among its bins, in cycles per sample.
    double frequency(double bin) const;

    /// Takes the next frame, less the transmitters of the `narrower` subbands, and learns from the
    /// given share of it.
    void advance(int64_t frame, const std::vector<const Subband*>& narrower, double learned);

    /// Takes zeros for a frame.
    void drain();

    /// A source that sounds in the output frame, between these shares of it.
    struct Voice {
        const Subband* subband;
        const Sighting* sighting;
        int source;
        Interval time;
        double duration; ///< In frames, if it has ended; otherwise very long.
    };
    void list_voices(std::vector<Voice>& voices) const;

    /// Puts the spectrum of a source's output frame in size() `bins`.
    void transform(int source, Sample* bins) const;

    const std::map<int, Sighting>& sightings() const { return sightings_; }
    std::map<int, Sighting>& sightings() { return sightings_; }
    const std::vector<int>& bad_antennas() const { return bad_antennas_; }

    bool holds_a_transmitter() const;

    /// Whether the last frame brought a new source.
    bool has_news() const { return has_news_; }

private:
    /// The separator's samples for which one source held one of its ports.
    struct Stay {
        int port, source;
        int64_t start, stop;
    };

    void gather(int64_t frame);
    void subtract_from(Subband& wider) const;
    void synthesise();
    void silence_outages(int64_t frame);
    void separate(int learned, int64_t frame);
    void take_status(int64_t frame);
    void take_events();
    bool is_ripple_of_dc(const Sighting& sighting) const;
    void measure_sightings(int64_t frame);
    int64_t output_start() const { return int64_t(separator_->position()) - size(); }

    Bank& bank_;
    const Cells cells_;
    const Dial dial_;
    const uint64_t epoch_;
    const Framing framing_;
    const int num_antennas_;
    const int turn_; // the bin that becomes the separator's 0 Hz
    const std::vector<float> taper_;
    std::unique_ptr<Engine> separator_;
    Channels bins_, inputs_, outputs_;
    mutable std::vector<Sample> beam_;
    std::vector<Stay> stays_;
    std::map<int, Sighting> sightings_; // by the separator's numbers
    std::vector<int> bad_antennas_;
    bool has_news_ = false;
};

} // namespace amlss::wideband
