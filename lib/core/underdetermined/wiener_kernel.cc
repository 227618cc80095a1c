#include "core/underdetermined/wiener_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/wiener_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
namespace
{

/// Noise in proportion to each antenna's power keeps a float Cholesky factor accurate.
constexpr float kLoading = 1e-5f;

/// Keeps an average finite where no point counts.
constexpr float kTiny = 1e-12f;

/// x ~ N(0, C) in each lane, with C = A V A^H + N. `Antennas` is their number, or 0 for any.
template <int Antennas>
class LocalGaussian
{
public:
    static constexpr int kRoom = Antennas ? Antennas : kMostAntennas;

    HWY_INLINE explicit LocalGaussian(const Mixing& mixing) : mixing_(mixing)
    {
        for (int a = 0; a < antennas(); ++a) {
            for (int b = 0; b <= a; ++b) {
                for (int i = 0; i < mixing.sources; ++i) {
                    const Sample entry = -mixing.entries[a][i] * std::conj(mixing.entries[b][i]);
                    minus_outer_[a][b][i] = {entry.real(), entry.imag()};
                }
            }
        }
    }

    HWY_INLINE int antennas() const { return Antennas ? Antennas : mixing_.antennas; }

    /// Loads the points from `at` on; `noise` has an entry for each antenna.
    HWY_INLINE void solve(Inputs points, const Planes& variances, const Real* noise, int at)
    {
        Real size = all(0.f);
        Pair x[kRoom];
        for (int a = 0; a < antennas(); ++a) {
            x[a] = load(points[a] + at);
            size = size + power(x[a]);
        }
        counts = one_if(size > all(0.f));
        for (int i = 0; i < mixing_.sources; ++i)
            variance[i] = load(variances[i] + at);
        factorise(noise);
        whiten(x, white_x);
    }

    /// For column a of `source`: a^H C^-1 x, and a^H C^-1 a. Leaves a whitened in `white_column`.
    HWY_INLINE void project(int source, Pair& evidence, Real& precision)
    {
        Pair column[kRoom];
        for (int a = 0; a < antennas(); ++a)
            column[a] = all(mixing_.entries[a][source]);
        whiten(column, white_column);
        evidence = zero_pair();
        precision = all(0.f);
        for (int a = 0; a < antennas(); ++a) {
            add_outer(evidence, white_x[a], white_column[a]);
            precision = precision + power(white_column[a]);
        }
    }

    /// Takes a whitened vector the rest of the way to C^-1 times the vector.
    HWY_INLINE void finish(Pair* white) const
    {
        for (int a = antennas() - 1; a >= 0; --a) {
            for (int b = a + 1; b < antennas(); ++b)
                add_outer(white[a], white[b], minus_lower_[b][a]);
            white[a] = times(white[a], inverse_pivot_[a]);
        }
    }

    HWY_INLINE Real log_density() const
    {
        Real sum = all(0.f);
        for (int a = 0; a < antennas(); ++a)
            sum = sum + all(2.f) * logarithm(inverse_pivot_[a]) - power(white_x[a]);
        return sum;
    }

    /// The trace of C^-1.
    HWY_INLINE Real total_precision() const
    {
        Real sum = all(0.f);
        Pair unit[kRoom], white[kRoom];
        for (int axis = 0; axis < antennas(); ++axis) {
            for (int a = 0; a < antennas(); ++a)
                unit[a] = all(Sample(a == axis));
            whiten(unit, white);
            for (int a = axis; a < antennas(); ++a)
                sum = sum + power(white[a]);
        }
        return sum;
    }

    Real counts; ///< 1 where the point is not zero, else 0.
    Real variance[kMostSources];
    Pair white_x[kRoom], white_column[kRoom];

private:
    HWY_INLINE void factorise(const Real* noise)
    {
        for (int a = 0; a < antennas(); ++a) {
            for (int b = 0; b <= a; ++b) {
                Pair entry = zero_pair();
                for (int i = 0; i < mixing_.sources; ++i) {
                    const auto& [re, im] = minus_outer_[a][b][i];
                    add_product(entry, Pair{all(re), all(im)}, variance[i]);
                }
                const Real least = hn::NegMulAdd(entry.re, all(kLoading), noise[a]);
                for (int c = 0; c < b; ++c)
                    add_outer(entry, minus_lower_[a][c], minus_lower_[b][c]);
                if (b < a)
                    minus_lower_[a][b] = times(entry, inverse_pivot_[b]);
                else
                    inverse_pivot_[a] = all(1.f) / hn::Sqrt(hn::Max(least - entry.re, least));
            }
        }
    }

    HWY_INLINE void whiten(const Pair* vector, Pair* white) const
    {
        for (int a = 0; a < antennas(); ++a) {
            Pair rest = vector[a];
            for (int b = 0; b < a; ++b)
                add_product(rest, minus_lower_[a][b], white[b]);
            white[a] = times(rest, inverse_pivot_[a]);
        }
    }

    const Mixing& mixing_;
    std::array<float, 2> minus_outer_[kRoom][kRoom][kMostSources]; ///< Each column's -a a^H.
    Pair minus_lower_[kRoom][kRoom]; ///< The Cholesky factor below its diagonal, negated.
    Real inverse_pivot_[kRoom];
};

/// The sum over a point's neighbours in time and frequency, weighted 1, 2, 1 along each.
HWY_INLINE Real around(const float* point, int stride)
{
    const float *before = point - stride, *after = point + stride;
    const Real corners = load(before - 1) + load(before + 1) + load(after - 1) + load(after + 1);
    const Real sides = load(before) + load(after) + load(point - 1) + load(point + 1);
    return hn::MulAdd(hn::MulAdd(load(point), all(2.f), sides), all(2.f), corners);
}

template <int Antennas>
void filter_points(const Mixing& mixing, Inputs x, const Planes& variances, const Planes& noise,
                   int count, Outputs s)
{
    LocalGaussian<Antennas> local(mixing);
    Real floor[kMostAntennas], precision;
    Pair evidence;
    for (int at = 0; at < count; at += kLanes) {
        for (int a = 0; a < local.antennas(); ++a)
            floor[a] = load(noise[a] + at);
        local.solve(x, variances, floor, at);
        for (int i = 0; i < mixing.sources; ++i) {
            local.project(i, evidence, precision);
            store(times(evidence, local.variance[i]), s[i] + at);
        }
    }
}

template <int Antennas>
void refine_points(const Mixing& mixing, const Spectra& spectra, float noise, Planes& work,
                   Planes& variances)
{
    LocalGaussian<Antennas> local(mixing);
    Real floor[kMostAntennas], precision;
    Pair evidence;
    std::fill_n(floor, local.antennas(), all(noise));
    const int stride = spectra.stride, end = (spectra.instants + 1) * stride;
    for (int at = stride; at < end; at += kLanes) {
        local.solve(spectra.x, variances, floor, at);
        for (int i = 0; i < mixing.sources; ++i) {
            local.project(i, evidence, precision);
            const Pair mean = times(evidence, local.variance[i]);
            store(power(mean), work[2 * i] + at);
            store(local.variance[i] * precision * local.counts, work[2 * i + 1] + at);
        }
    }
    // MacKay's rule: the energy of the estimates over the share of them that the data determine.
    for (int i = 0; i < mixing.sources; ++i)
        for (int at = stride; at < end; at += kLanes)
            store(around(work[2 * i] + at, stride) /
                      (around(work[2 * i + 1] + at, stride) + all(kTiny)),
                  variances[i] + at);
}

template <int Antennas>
void estimate_points(const Mixing& mixing, Inputs x, const Planes& variances, float noise,
                     int first, int count, Outputs s, SpectralSums& sums)
{
    LocalGaussian<Antennas> local(mixing);
    constexpr int kRoom = LocalGaussian<Antennas>::kRoom;
    const int antennas = local.antennas();
    Real floor[kRoom], points = all(0.f), log_likelihood = all(0.f), precision;
    Real stiffness[kMostSources], recovered[kMostSources], missed[kMostSources];
    Pair slope[kMostSources][kRoom], pull[kRoom], evidence;
    std::fill_n(floor, antennas, all(noise));
    for (int i = 0; i < mixing.sources; ++i) {
        stiffness[i] = recovered[i] = missed[i] = all(0.f);
        std::fill_n(slope[i], antennas, zero_pair());
    }
    for (int at = first; at < first + count; at += kLanes) {
        local.solve(x, variances, floor, at);
        points = points + local.counts;
        log_likelihood = hn::MulAdd(local.log_density(), local.counts, log_likelihood);
        const Real total_precision = local.total_precision();
        for (int i = 0; i < mixing.sources; ++i) {
            local.project(i, evidence, precision);
            const Real variance = local.variance[i] * local.counts, share = variance * precision;
            const Pair mean = times(evidence, variance);
            store(mean, s[i] + at);
            recovered[i] = recovered[i] + power(mean);
            missed[i] = hn::MulAdd(variance, hn::Max(all(1.f) - share, all(0.f)), missed[i]);
            stiffness[i] = hn::MulAdd(variance * share,
                                      hn::Max(total_precision - precision, all(0.f)), stiffness[i]);
            for (int a = 0; a < antennas; ++a) {
                pull[a] = times(local.white_column[a], hn::Neg(variance));
                add_outer(pull[a], local.white_x[a], mean);
            }
            local.finish(pull);
            for (int a = 0; a < antennas; ++a)
                slope[i][a] = plus(slope[i][a], pull[a]);
        }
    }
    sums.count = total(points);
    sums.log_likelihood = total(log_likelihood);
    for (int i = 0; i < mixing.sources; ++i) {
        sums.stiffness[i] = total(stiffness[i]);
        sums.recovered[i] = total(recovered[i]);
        sums.missed[i] = total(missed[i]);
        for (int a = 0; a < antennas; ++a)
            sums.slope[a][i] = total(slope[i][a]);
    }
}

/// Calls `kernel` with the number of antennas as a constant, or with 0 for a large array.
template <typename Kernel>
HWY_INLINE void for_antennas(const Mixing& mixing, const Kernel& kernel)
{
    switch (mixing.antennas) {
    case 2:
        return kernel(std::integral_constant<int, 2>());
    case 3:
        return kernel(std::integral_constant<int, 3>());
    case 4:
        return kernel(std::integral_constant<int, 4>());
    default:
        return kernel(std::integral_constant<int, 0>());
    }
}

} // namespace

void wiener_filter_lanes(const Mixing& mixing, Inputs x, const Planes& variances,
                         const Planes& noise, int count, Outputs s)
{
    for_antennas(mixing, [&](auto antennas) HWY_ATTR {
        filter_points<decltype(antennas)::value>(mixing, x, variances, noise, count, s);
    });
}

void start_variances_lanes(const Mixing& mixing, const Spectra& spectra, Planes& work,
                           Planes& variances, float* leftover)
{
    const int stride = spectra.stride, end = (spectra.instants + 1) * stride;
    float *const powers = work[2 * mixing.sources], *const counts = work[2 * mixing.sources + 1];
    for (int row = 0; row < 2 * mixing.sources + 2; ++row)
        std::fill_n(work[row] + end, stride + 1, 0.f);
    Pair x[kMostAntennas];
    for (int at = stride; at < end; at += kLanes) {
        Real size = all(0.f);
        for (int a = 0; a < mixing.antennas; ++a) {
            x[a] = load(spectra.x[a] + at);
            size = size + power(x[a]);
        }
        store(size, powers + at);
        store(one_if(size > all(0.f)), counts + at);
        for (int i = 0; i < mixing.sources; ++i) {
            Pair along = zero_pair();
            for (int a = 0; a < mixing.antennas; ++a)
                add_outer(along, x[a], all(mixing.entries[a][i]));
            store(power(along), work[i] + at);
        }
    }
    for (int at = stride; at < end; at += kLanes) {
        const Real share = load(counts + at) / (around(counts + at, stride) + all(kTiny));
        Real most = all(0.f);
        for (int i = 0; i < mixing.sources; ++i) {
            const Real along = around(work[i] + at, stride) * share;
            store(along * all(0.5f), variances[i] + at); // the other columns take a part
            most = hn::Max(most, along);
        }
        const Real left = hn::MulSub(around(powers + at, stride), share, most);
        store(hn::Max(left, load(counts + at) * all(kTiny)), leftover + at);
    }
}

void refine_variances_lanes(const Mixing& mixing, const Spectra& spectra, float noise, Planes& work,
                            Planes& variances)
{
    for_antennas(mixing, [&](auto antennas) HWY_ATTR {
        refine_points<decltype(antennas)::value>(mixing, spectra, noise, work, variances);
    });
}

void estimate_spectra_lanes(const Mixing& mixing, Inputs x, const Planes& variances, float noise,
                            int first, int count, Outputs s, SpectralSums& sums)
{
    for_antennas(mixing, [&](auto antennas) HWY_ATTR {
        estimate_points<decltype(antennas)::value>(mixing, x, variances, noise, first, count, s,
                                                   sums);
    });
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(wiener_filter_lanes);
HWY_EXPORT(start_variances_lanes);
HWY_EXPORT(refine_variances_lanes);
HWY_EXPORT(estimate_spectra_lanes);

void wiener_filter(const Mixing& mixing, Inputs x, const Planes& variances, const Planes& noise,
                   int count, Outputs s)
{
    HWY_DYNAMIC_DISPATCH(wiener_filter_lanes)(mixing, x, variances, noise, count, s);
}

void start_variances(const Mixing& mixing, const Spectra& spectra, Planes& work, Planes& variances,
                     float* leftover)
{
    HWY_DYNAMIC_DISPATCH(start_variances_lanes)(mixing, spectra, work, variances, leftover);
}

void refine_variances(const Mixing& mixing, const Spectra& spectra, float noise, Planes& work,
                      Planes& variances)
{
    HWY_DYNAMIC_DISPATCH(refine_variances_lanes)(mixing, spectra, noise, work, variances);
}

void estimate_spectra(const Mixing& mixing, Inputs x, const Planes& variances, float noise,
                      int first, int count, Outputs s, SpectralSums& sums)
{
    HWY_DYNAMIC_DISPATCH(estimate_spectra_lanes)(mixing, x, variances, noise, first, count, s,
                                                 sums);
}
} // namespace amlss::underdetermined
#endif
