#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief A separator that learns after every sample, at a fixed rate.
 *
 * The rules share these arguments:
 * - initial_mixing: antennas x sources. Left empty, the rule starts in the signal subspace of the
 *   first 256 samples, and is silent until then.
 * - score: "sub_gaussian" for PSK, QAM and FM, or "super_gaussian" for speech and spiky signals.
 */
class AMLSS_API sample_rule_block : public separator_block
{
public:
    //! From 0 to 1.
    virtual void set_learning_rate(double rate) = 0;
    virtual double learning_rate() const = 0;
};

} // namespace gr::amlss
