#include "core/align/asymmetry.h"

#include <algorithm>

namespace amlss::alignment
{

namespace
{
constexpr double kUnevenOdds = 3;   // noise, and sources that the array hardly parts, give less
constexpr double kLeastRest = 0.05; // of an antenna's power: how little is left says nothing more
} // namespace

bool shows_delay(Spectra& spectra, const std::vector<int>& antennas, const RealVector& present,
                 const RealVector& moves)
{
    const int count = antennas.size();
    for (int k = 0; k < count; ++k)
        spectra.add_to_basis(k, antennas[k], present[k]);
    Eigen::MatrixXcf& basis = spectra.workspace();
    const auto odds = [&](int k, double move) {
        spectra.advanced(antennas[k], present[k] + move, basis.col(count).data());
        double predicted = 0;
        for (int column = 0; column < count; ++column)
            predicted += std::norm(basis.col(column).dot(basis.col(count)));
        return predicted / (1 - predicted + kLeastRest);
    };
    for (int k = 0; k < count; ++k)
        if (moves[k] != 0 && odds(k, moves[k]) > kUnevenOdds * odds(k, -moves[k]))
            return true;
    return false;
}

} // namespace amlss::alignment
