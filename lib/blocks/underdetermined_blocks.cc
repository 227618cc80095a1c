// The blocks that also separate more sources than there are antennas.
#include "blocks/separator_shell.h"
#include "core/underdetermined/engines.h"

#include <gnuradio/amlss/constant_envelope_cc.h>
#include <gnuradio/amlss/joint_detector_cc.h>
#include <gnuradio/amlss/nonsparse_cc.h>
#include <gnuradio/amlss/nonsparse_ff.h>
#include <gnuradio/amlss/spectral_cc.h>
#include <gnuradio/amlss/spectral_ff.h>

namespace gr::amlss
{

using namespace ::amlss::underdetermined;

joint_detector_cc::sptr joint_detector_cc::make(int num_antennas, int num_sources,
                                                const std::vector<gr_complex>& constellation)
{
    return make_shell<joint_detector_cc>(
        "joint_detector_cc", make_joint_engine(num_antennas, num_sources, constellation));
}

constant_envelope_cc::sptr constant_envelope_cc::make(int num_antennas, int num_sources)
{
    return make_shell<constant_envelope_cc>(
        "constant_envelope_cc", make_constant_envelope_engine(num_antennas, num_sources));
}

nonsparse_cc::sptr nonsparse_cc::make(int num_antennas, int num_sources)
{
    return make_shell<nonsparse_cc>("nonsparse_cc",
                                    make_nonsparse_engine(num_antennas, num_sources, false));
}

spectral_cc::sptr spectral_cc::make(int num_antennas, int num_sources, int fft_size)
{
    return make_shell<spectral_cc>(
        "spectral_cc", make_spectral_engine(num_antennas, num_sources, fft_size, false));
}

nonsparse_ff::sptr nonsparse_ff::make(int num_antennas, int num_sources)
{
    return make_shell<nonsparse_ff>(
        "nonsparse_ff", make_nonsparse_engine(num_antennas, num_sources, true), sizeof(float));
}

spectral_ff::sptr spectral_ff::make(int num_antennas, int num_sources, int fft_size)
{
    return make_shell<spectral_ff>("spectral_ff",
                                   make_spectral_engine(num_antennas, num_sources, fft_size, true),
                                   sizeof(float));
}

} // namespace gr::amlss
