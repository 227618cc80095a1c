#pragma once

#include "core/band/subband.h"
#include "core/runtime/pins.h"

#include <list>

namespace amlss::wideband
{

/// One transmitter, through whichever subbands and pauses it is heard.
struct Transmitter {
    int id = 0, port = -1;
    int64_t last_frame = -1;

    uint64_t key = 0; ///< Of the sighting that it was last heard by.
    Sample gain = 1;  ///< Gives that sighting's output the phase and level that the port has had.
    uint64_t epoch = 0;
    Vector column;

    Interval band, passband; ///< In hertz.
    double room = 0;         ///< The width of its subband, in hertz.
    std::vector<Sample> weights;
    Verdict verdict, settled;

    struct Part {
        Subband::Voice voice;
        Sample gain;
    };
    /// What it sounds as in this frame: more than one, if its separator has renamed it.
    std::vector<Part> parts;

    bool is_heard() const { return !parts.empty(); }
};

/// Every transmitter that was heard, and its port.
class Directory
{
public:
    explicit Directory(int num_ports) : pins_(num_ports) {}

    /// Names the voices of an output frame, which come from the narrowest subband up.
    void update(const std::vector<Subband::Voice>& voices, int64_t frame);

    /// Those of earlier epochs are forgotten, once their last samples are out.
    void forget_before(uint64_t epoch) { first_epoch_ = epoch; }

    Pin& pin(int port) { return pins_[port]; }

    /// Null for a port that no transmitter has had.
    const Transmitter* holder(int port) const;

    const std::list<Transmitter>& transmitters() const { return transmitters_; }

private:
    Transmitter* find(const Subband::Voice& voice, const std::vector<Subband::Voice>& voices);
    void serve_pins();
    void hand_out_ports();

    std::vector<Pin> pins_;
    std::list<Transmitter> transmitters_;
    int next_id_ = 0;
    uint64_t first_epoch_ = 0;
};

} // namespace amlss::wideband
