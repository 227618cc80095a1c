// The posterior of a long row of symbols that each interfere with their neighbours.
#pragma once

#include "core/types.h"

namespace amlss::shaped
{

/// For symbols s of one modulus, the log-likelihood is 2 Re(s^H y) - s^H G s, where G is banded.
/// Adding to G's diagonal changes no odds, and with G + I = L^H L the terms |z - L s|^2 of the
/// symbols so far are their likelihood if the later ones are Gaussian. So a beam of the best
/// paths seldom loses the true one.
struct Trellis {
    static constexpr int kWidest = 128; ///< Paths. A clear scene keeps only a few of them.

    /// Sizes G and y, and zeroes G.
    void prepare(int symbols, int neighbours);

    /// The real parts of G(row, row), G(row, row - 1) and so on; the imaginary ones lie `stride`
    /// on.
    float* row(int index) { return gram.data() + 2 * stride * size_t(index + band); }

    /// Takes G with its diagonal loaded. Keeps up to `width` paths, and merges those whose last
    /// `memory` symbols agree. Fails if G is not clearly positive.
    bool solve(const std::vector<Sample>& points, int width, int memory);

    int count = 0, band = 0, stride = 0;
    std::vector<float> gram;
    std::vector<Sample> matched; ///< y

    std::vector<Sample> mean;    ///< Of each symbol.
    std::vector<Sample> drawn;   ///< One path from the posterior.
    std::vector<float> surprise; ///< Minus the log-probability of each step of that path.

    struct Edge {
        uint16_t from, to; ///< Paths before and after the symbol.
        int point;
        float share; ///< Of the probability of `to`.
    };
    std::vector<Edge> edges;
    std::vector<int> first_edge; ///< Of each symbol.
    std::vector<float> scratch;

private:
    void trace_back(const std::vector<Sample>& points);
};

} // namespace amlss::shaped
