#pragma once

#include <gnuradio/amlss/api.h>
#include <gnuradio/amlss/status.h>
#include <gnuradio/sync_block.h>

namespace gr::amlss
{

/*!
 * \brief What all separators share: one input per antenna, one output per source, a "status"
 * message output and a "command" message input.
 *
 * Every method may be called from any thread while the flowgraph runs.
 */
class AMLSS_API separator_block : virtual public gr::sync_block
{
public:
    //! Forgets all that was learned.
    virtual void reset() = 0;

    //! A frozen block separates with what it has, and learns nothing.
    virtual void set_frozen(bool frozen) = 0;
    virtual bool frozen() const = 0;

    //! Loads weights in the form that demixing() returns. Only linear blocks take them.
    virtual void set_demixing(const matrix& weights) = 0;

    //! Samples between two status messages. One is also sent when a source appears or leaves.
    virtual void set_status_interval(int samples) = 0;

    //! Samples by which the outputs lag the inputs.
    virtual int latency() const = 0;

    //! When the input ends, the block also puts out the latency() samples that it still holds.
    virtual void set_flush(bool flush) = 0;

    //! All that the block knows, at one instant.
    virtual amlss::status status() const = 0;

    matrix mixing() const { return status().mixing; }
    matrix demixing() const { return status().demixing; }
    std::vector<float> sinr_db() const { return status().sinr_db; }
    std::vector<bool> locked() const { return status().locked; }
};

} // namespace gr::amlss
