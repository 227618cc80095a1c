// The blocks that also separate more sources than there are antennas.
#include "blocks/separator_shell.h"
#include "core/underdetermined/engines.h"

#include <gnuradio/amlss/joint_detector_cc.h>

namespace gr::amlss
{

using namespace ::amlss::underdetermined;

joint_detector_cc::sptr joint_detector_cc::make(int num_antennas, int num_sources,
                                                const std::vector<gr_complex>& constellation)
{
    return make_shell<joint_detector_cc>(
        "joint_detector_cc", make_joint_engine(num_antennas, num_sources, constellation));
}

} // namespace gr::amlss
