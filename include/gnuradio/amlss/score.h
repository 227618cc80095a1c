#pragma once

#include <cmath>
#include <cstdint>

namespace gr::amlss
{

//! How well one sent signal came out.
struct score {
    int port = -1;      //!< Where it last was; -1 for none.
    double delay = 0;   //!< Of that port, in samples.
    double sinr_db = 0; //!< Within 150 dB of 0.
    uint64_t symbols = 0, symbol_errors = 0;
    uint64_t bits = 0, bit_errors = 0; //!< Point k carries the bits of k.
    uint64_t port_changes = 0;

    //! The rates are NaN while nothing has been counted.
    double symbol_error_rate() const { return symbols ? double(symbol_errors) / symbols : NAN; }
    double bit_error_rate() const { return bits ? double(bit_errors) / bits : NAN; }
};

} // namespace gr::amlss
