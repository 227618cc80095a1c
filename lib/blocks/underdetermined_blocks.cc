// The blocks that also separate more sources than there are antennas.
#include "blocks/separator_shell.h"
#include "core/underdetermined/engines.h"

#include <gnuradio/amlss/constant_envelope_cc.h>
#include <gnuradio/amlss/joint_detector_cc.h>
#include <gnuradio/amlss/nonsparse_blk.h>
#include <gnuradio/amlss/spectral_blk.h>

namespace gr::amlss
{

using namespace ::amlss::underdetermined;

joint_detector_cc::sptr joint_detector_cc::make(int num_antennas, int num_sources,
                                                const std::vector<gr_complex>& constellation,
                                                double samples_per_symbol, double excess_bw)
{
    return make_shell<joint_detector_cc>(
        "joint_detector_cc",
        make_joint_engine(num_antennas, num_sources, constellation, samples_per_symbol, excess_bw));
}

constant_envelope_cc::sptr constant_envelope_cc::make(int num_antennas, int num_sources)
{
    return make_shell<constant_envelope_cc>(
        "constant_envelope_cc", make_constant_envelope_engine(num_antennas, num_sources));
}

template <class T>
typename nonsparse_blk<T>::sptr nonsparse_blk<T>::make(int num_antennas, int num_sources)
{
    constexpr bool real = std::is_same_v<T, float>;
    return make_shell<nonsparse_blk>(real ? "nonsparse_ff" : "nonsparse_cc",
                                     make_nonsparse_engine(num_antennas, num_sources, real),
                                     sizeof(T));
}

template <class T>
typename spectral_blk<T>::sptr spectral_blk<T>::make(int num_antennas, int num_sources,
                                                     int fft_size)
{
    constexpr bool real = std::is_same_v<T, float>;
    return make_shell<spectral_blk>(real ? "spectral_ff" : "spectral_cc",
                                    make_spectral_engine(num_antennas, num_sources, fft_size, real),
                                    sizeof(T));
}

template class nonsparse_blk<gr_complex>;
template class nonsparse_blk<float>;
template class spectral_blk<gr_complex>;
template class spectral_blk<float>;

} // namespace gr::amlss
