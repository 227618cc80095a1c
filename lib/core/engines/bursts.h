#pragma once

#include "core/bursts/burst.h"

#include <memory>

namespace amlss
{

/// Finds the packets in an array's stream, and separates each from the others. Its results do not
/// depend on how the stream is cut. It is not thread-safe.
class BurstSeparator
{
public:
    /// What lasts longer than `max_length` is cut there, and is background if it stays. A pause of
    /// up to `max_gap` samples never ends a packet.
    BurstSeparator(int num_antennas, int max_length, int max_gap);
    ~BurstSeparator();

    int num_antennas() const;

    /// Takes the next samples. The first `max_length` of a stream are held to learn the background.
    void process(Inputs in, size_t count);

    /// Ends the stream, so that every burst is put out. Another may follow; the count of samples
    /// goes on, and the senders stay known.
    void finish();

    /// As `finish`, and then forgets the senders, whose columns a retune changes.
    void reset();

    /// The bursts that are complete, in the order of their ends, roughly. The caller clears them.
    std::vector<Burst>& bursts();

    /// No later burst starts before this sample.
    int64_t settled() const;

private:
    class Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace amlss
