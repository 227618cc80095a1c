#include "core/channel/delay_profiles.h"

#include "core/checks.h"

#include <cmath>
#include <map>

namespace amlss
{

namespace
{
struct Profile {
    std::vector<double> nanoseconds, powers_db;
};

const std::map<std::string, Profile> kProfiles = {
    {"FLAT", {{0}, {0}}},
    {"EPA", {{0, 30, 70, 90, 110, 190, 410}, {0, -1, -2, -3, -8, -17.2, -20.8}}},
    {"EVA",
     {{0, 30, 150, 310, 370, 710, 1090, 1730, 2510},
      {0, -1.5, -1.4, -3.6, -0.6, -9.1, -7, -12, -16.9}}},
    {"ETU", {{0, 50, 120, 200, 230, 500, 1600, 2300, 5000}, {-1, -1, -1, 0, 0, 0, -3, -5, -7}}},
};
} // namespace

std::vector<Tap> delay_profile(std::string name)
{
    for (char& letter : name)
        letter = std::toupper(static_cast<unsigned char>(letter));
    require(kProfiles.count(name), "delay_profiles must be flat, EPA, EVA or ETU, not ", name);
    const Profile& profile = kProfiles.at(name);
    std::vector<Tap> taps;
    double total = 0;
    for (size_t index = 0; index < profile.nanoseconds.size(); ++index) {
        taps.push_back(
            {profile.nanoseconds[index] * 1e-9, std::pow(10, profile.powers_db[index] / 10)});
        total += taps.back().power;
    }
    for (Tap& tap : taps)
        tap.power /= total;
    return taps;
}

} // namespace amlss
