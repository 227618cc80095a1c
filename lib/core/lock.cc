#include "core/lock.h"

#include <algorithm>
#include <cmath>

namespace amlss
{

const char* word_for(const Claim& claim)
{
    switch (claim.doubt) {
    case Doubt::acquiring:
        return "acquiring";
    case Doubt::quiet:
        return "quiet";
    case Doubt::mixture:
        return "mixture";
    case Doubt::too_fast:
        return "changing too fast";
    case Doubt::poor_fit:
        return "poor fit";
    case Doubt::none:
        break;
    }
    return claim.band_sinr > 1 ? "locked" : "weak";
}

float decibels(double ratio)
{
    const double level = ratio > 0 ? 10 * std::log10(ratio) : Status::no_sinr_db;
    return std::clamp<double>(level, Status::no_sinr_db, -Status::no_sinr_db);
}

void report_claim(const Claim& claim, int port, Status& status)
{
    status.state[port] = word_for(claim);
    status.locked[port] = status.state[port] == "locked";
    status.sinr_db[port] = decibels(claim.sinr);
    status.band_sinr_db[port] = decibels(claim.band_sinr);
    status.bands[port] = claim.band;
    status.source_ids[port] = claim.source < 0 ? port : claim.source;
}

} // namespace amlss
