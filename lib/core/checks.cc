#include "core/checks.h"

#include <cmath>

namespace amlss
{

void require_linear_sizes(int num_antennas, int num_sources)
{
    require(num_sources <= num_antennas, "a linear method cannot separate ", num_sources,
            " sources with ", num_antennas,
            " antennas. Lower num_sources, or choose a method by the signals: \"joint\" for "
            "synchronous symbols of a known constellation, \"constant_envelope\" for FM, FSK and "
            "GMSK, \"spectral\" for speech and signals that overlap only partly, \"nonsparse\" for "
            "other non-Gaussian signals");
}

void require_matrix(const char* name, const Rows& matrix, int rows, int columns)
{
    require(matrix.size() == size_t(rows), name, " must have ", rows, " rows, not ", matrix.size());
    for (const auto& row : matrix) {
        require(row.size() == size_t(columns), "each row of ", name, " must have ", columns,
                " entries, not ", row.size());
        for (const Sample entry : row)
            require(std::isfinite(entry.real()) && std::isfinite(entry.imag()), name,
                    " must be finite, but holds ", entry);
    }
}

} // namespace amlss
