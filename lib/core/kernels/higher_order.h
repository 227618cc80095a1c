// Statistics of the outputs' distributions. `length` is always padded, and results are sums.
#pragma once

#include "core/kernels/planes.h"

#include <array>

namespace amlss::kernels
{

/// Scores are polynomials in u = (p - 1) / (p + 1), where p = |y|^2. Since u is bounded, so is
/// the pull of any one sample. Degree 5 is the lowest that follows the three rings of 16-QAM.
constexpr int kMaxDegree = 5;

/// A signal on one line (BPSK, AM) turns with its carrier, so the line is found anew this often.
constexpr size_t kLineBlock = 64;

struct RadialSums {
    std::array<double, kMaxDegree + 2> plain{};        ///< u^k
    std::array<double, 2 * kMaxDegree + 1> weighted{}; ///< p u^k
    double squared_power = 0;                          ///< p^2
    double on_line = 0;                                ///< |sum of y^2|, over each kLineBlock

    double count() const { return plain[0]; }
    double energy() const { return weighted[0]; }
};

/// Sums over the samples where `present` is one. `lines` gets exp(j arg y^2) of each kLineBlock.
RadialSums radial_sums(Plane y, const float* present, size_t length, Sample* lines);

struct ScoreShape {
    std::array<float, kMaxDegree + 1> radial{}; ///< Coefficients of u^k.
    float off_line = 0;
};

struct ErrorSums {
    double energy;  ///< |e|^2
    Complex lagged; ///< e(t + 1) conj(e(t))
};

/// e = radial(u) y + off_line (y - line conj(y)).
ErrorSums apply_score(const ScoreShape& shape, const Sample* lines, Plane y, Plane e,
                      size_t length);

/// The fourth-order cumulants of two white signals, with p = |a|^2, q = |b|^2 and c = a conj(b).
struct PairCumulants {
    double pp, qq, pq;
    Complex pc, qc, cc;
};

/// `count` is the number of samples present.
PairCumulants pair_cumulants(Plane a, Plane b, size_t length, double count);

/// (a, b) becomes (cosine a + sine b, cosine b - conj(sine) a).
void rotate_pair(Plane a, Plane b, float cosine, Sample sine, size_t length);

} // namespace amlss::kernels
