#include "core/linear/report.h"

#include "core/linear/structure.h"
#include "core/lock.h"

namespace amlss::linear
{

namespace
{
/// An antenna is deaf when it hears this share of what the typical one does, and less than its
/// own noise.
constexpr double kDeafShare = 0.01;

void report_source(const Layout& layout, const Source& source, int port, Status& status)
{
    report_claim({source.locked() ? Doubt::none : Doubt::mixture, source.sinr()}, port, status);
    const auto by_tap = source.column.tail(layout.inputs()).reshaped(layout.antennas, layout.taps);
    Eigen::Index strongest;
    by_tap.colwise().squaredNorm().maxCoeff(&strongest);
    for (int antenna = 0; antenna < layout.antennas; ++antenna)
        status.mixing[antenna][port] = Sample(by_tap(antenna, strongest));
}

std::vector<int> bad_antennas(const Layout& layout, const Subspace& subspace,
                              const Sources& sources)
{
    std::vector<int> bad;
    if (subspace.live() == 0)
        return bad;
    RealVector snr = RealVector::Zero(layout.antennas);
    for (const Source& source : sources)
        for (int input = 0; input < layout.inputs(); ++input)
            snr[input % layout.antennas] +=
                std::norm(source.column[input + 1] * subspace.gains()[input + 1]);
    snr /= noise_level(subspace, sources);
    RealVector sorted = snr;
    std::sort(sorted.begin(), sorted.end());
    const double deaf = std::min(std::max(kDeafShare * sorted[layout.antennas / 2], 0.0), 1.0);
    for (int antenna = 0; antenna < layout.antennas; ++antenna)
        if (subspace.gains()[antenna + 1] == 0 || snr[antenna] < deaf)
            bad.push_back(antenna);
    return bad;
}
} // namespace

void report_beams(const Beams& beams, Status& status)
{
    for (int port = 0; port < beams.num_ports(); ++port) {
        const auto row = beams.of(port);
        status.active[port] = !beams.is_silent(port);
        status.demixing.emplace_back(row.begin() + 1, row.end());
    }
}

void report_sources(const Layout& layout, const Scene& scene, const Roster& roster, bool tracking,
                    bool also_absent, Status& status)
{
    Sources present = scene.sources;
    if (tracking)
        estimate_mixing(scene.subspace, present);
    status.bad_antennas = bad_antennas(layout, scene.subspace, present);
    int reported = 0;
    for (const Roster::Member& member : roster.members()) {
        const auto current = std::find_if(present.begin(), present.end(), [&](const Source& s) {
            return s.identity == member.identity;
        });
        const bool is_absent = current == present.end();
        if (member.port < 0 || (is_absent && !(also_absent && member.settled)))
            continue;
        const Source& source = is_absent ? *member.settled : *current;
        report_source(layout, source, member.port, status);
        for (int input = 0; is_absent && input < layout.inputs(); ++input)
            status.demixing[member.port][input] = Sample(std::conj(source.weights[input + 1]));
        status.model_fit += std::max(1 - source.noise - source.leak, 0.0);
        ++reported;
    }
    status.model_fit /= std::max(reported, 1);
}

} // namespace amlss::linear
