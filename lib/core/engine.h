// What every separation method offers to the blocks and to the array interface.
#pragma once

#include "core/types.h"

#include <gnuradio/amlss/status.h>

namespace amlss
{

using Status = gr::amlss::status;

/// A source appeared on a port, or left it.
struct Event {
    uint64_t position; ///< Output samples since the engine was made.
    int port;
    bool appeared;
    int source = port; ///< The transmitter's number, for methods that tell transmitters apart.
};

/// One step of an engine's reasoning.
struct Decision {
    struct Candidate {
        std::string name;
        int columns;
        double likelihood; ///< The logarithm, for one sample.
    };

    uint64_t position = 0; ///< Input samples so far.
    std::string action;
    uint64_t samples = 0; ///< That it rests on.
    std::vector<Candidate> candidates;
    int sources = 0;    ///< On the air afterwards.
    int decimation = 1; ///< Of the samples learned from.
    double doppler = 0; ///< In cycles per sample.
};

/// A streaming separator on plain buffers. It is not thread-safe.
///
/// Whatever bits come in, `process` does not throw, its outputs lie within kOutputLimit, and they
/// do not depend on how the stream is cut into calls. Real signals travel as complex samples with
/// no imaginary part.
class Engine
{
public:
    Engine(int num_antennas, int num_sources);
    virtual ~Engine() = default;

    int num_antennas() const { return num_antennas_; }
    int num_sources() const { return num_sources_; }

    /// The sources, and after them any other output.
    virtual int num_outputs() const { return num_sources_; }

    /// Separates the next samples of a stream. The outputs lag by `latency()`.
    void process(Inputs in, Outputs out, size_t count);

    /// Separates a whole record from its first sample, in step with it. Call it on a new engine.
    void process_record(Inputs in, Outputs out, size_t count);

    virtual size_t latency() const { return 0; }

    /// Forgets all that was learned. Samples already in a delay line still come out.
    virtual void reset() = 0;

    /// The channel changes at the next input sample, as it does on a retune.
    virtual void reacquire() { reset(); }

    /// A frozen engine separates with what it has, and learns nothing.
    void set_frozen(bool frozen) { frozen_ = frozen; }
    bool frozen() const { return frozen_; }

    /// Loads weights in the form of Status::demixing. Only linear methods take them.
    virtual void set_demixing(const Rows& weights);

    virtual Status status() const = 0;

    /// Events in the samples put out so far, oldest first. The caller clears them.
    std::vector<Event>& events() { return events_; }

    /// While tracing, a method that decides anything adds to decisions(). The caller clears them.
    void set_tracing(bool tracing) { tracing_ = tracing; }
    std::vector<Decision>& decisions() { return decisions_; }

    /// The samples put out so far; during `separate`, those before that call.
    uint64_t position() const { return position_; }

protected:
    virtual void separate(Inputs in, Outputs out, size_t count) = 0;

    /// By default: `prime`, then stream the record and enough zeros to flush the latency.
    virtual void separate_record(Inputs in, Outputs out, size_t count);

    /// Learns from a record before its first sample is separated.
    virtual void prime(Inputs /*in*/, size_t /*count*/) {}

    bool tracing() const { return tracing_; }

    /// A status of the right shape with no source.
    Status idle_status() const;

private:
    const int num_antennas_;
    const int num_sources_;
    bool frozen_ = false, tracing_ = false;
    uint64_t position_ = 0;
    std::vector<Event> events_;
    std::vector<Decision> decisions_;
};

} // namespace amlss
