// The formats of the status, trace and command messages.
#pragma once

#include "core/engine.h"

#include <gnuradio/gr_complex.h>
#include <pmt/pmt.h>

namespace gr::amlss
{

pmt::pmt_t dictionary(std::initializer_list<std::pair<const char*, pmt::pmt_t>> fields);

pmt::pmt_t status_message(const status& status, uint64_t position);

/// A block that registers this output sends its engine's decisions there.
const pmt::pmt_t& trace_port();
pmt::pmt_t trace_message(const ::amlss::Decision& decision);

/// Carries out a command. A bad one throws, and changes nothing.
void obey(const pmt::pmt_t& command, ::amlss::Engine& engine);

} // namespace gr::amlss
