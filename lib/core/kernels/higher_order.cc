#include "core/kernels/higher_order.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/higher_order.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

HWY_INLINE Real bounded(Real power)
{
    return hn::Div(hn::Sub(power, all(1.f)), hn::Add(power, all(1.f)));
}

RadialSums SumRadially(Plane y, const float* present, size_t length, Sample* lines)
{
    constexpr int kPlain = kMaxDegree + 2, kWeighted = 2 * kMaxDegree + 1;
    RadialSums sums;
    Real plain[kPlain], weighted[kWeighted], squared = all(0.f);
    for (Real& lanes : plain)
        lanes = all(0.f);
    for (Real& lanes : weighted)
        lanes = all(0.f);
    for (size_t first = 0; first < length; first += kLineBlock) {
        Pair pseudo = zero_pair();
        for (size_t t = first; t < HWY_MIN(first + kLineBlock, length); t += kLanes) {
            const Pair sample = load(y, t);
            const Real p = power(sample), u = bounded(p);
            add_product(pseudo, sample, sample);
            squared = hn::MulAdd(p, p, squared);
            Real term = hn::Load(kTag, present + t);
            for (int k = 0; k < kWeighted; ++k) {
                if (k < kPlain)
                    plain[k] = hn::Add(plain[k], term);
                weighted[k] = hn::MulAdd(p, term, weighted[k]);
                term = hn::Mul(term, u);
            }
        }
        const float re = total(pseudo.re), im = total(pseudo.im);
        const float size = std::sqrt(re * re + im * im), inverse = 1 / (size + 1e-30f);
        sums.on_line += size;
        *lines++ = {re * inverse, im * inverse};
    }
    for (int k = 0; k < kPlain; ++k)
        sums.plain[k] = total(plain[k]);
    for (int k = 0; k < kWeighted; ++k)
        sums.weighted[k] = total(weighted[k]);
    sums.squared_power = total(squared);
    return sums;
}

ErrorSums ApplyScore(const ScoreShape& given, const Sample* lines, Plane y, Plane e, size_t length)
{
    const ScoreShape shape = given; // a copy cannot alias the stores
    Real energy = all(0.f);
    for (size_t t = 0; t < length; t += kLanes) {
        const Pair sample = load(y, t);
        const Real u = bounded(power(sample));
        Real gain = all(shape.radial[kMaxDegree]);
        for (int k = kMaxDegree - 1; k >= 0; --k)
            gain = hn::MulAdd(gain, u, all(shape.radial[k]));
        Pair error{hn::Mul(gain, sample.re), hn::Mul(gain, sample.im)};
        if (shape.off_line != 0) {
            Pair off = sample;
            add_outer(off, all(-lines[t / kLineBlock]), sample);
            add_product(error, off, all(shape.off_line));
        }
        energy = hn::Add(energy, power(error));
        store(error, e, t);
    }
    store(zero_pair(), e, length);
    Pair lagged = zero_pair();
    for (size_t t = 0; t < length; t += kLanes)
        add_outer(lagged, load(e, t + 1), load(e, t));
    return {total(energy), total(lagged)};
}

PairCumulants CumulantsOfPair(Plane a, Plane b, size_t length, double count)
{
    // The pseudo-covariances turn with the carrier, so their products are taken block by block.
    constexpr size_t kBlock = 2 * kLineBlock;
    Real pp = all(0.f), qq = all(0.f), pq = all(0.f);
    Pair pc = zero_pair(), qc = zero_pair(), cc = zero_pair();
    PairCumulants pseudo{};
    for (size_t first = 0; first < length; first += kBlock) {
        const size_t last = HWY_MIN(first + kBlock, length);
        Pair aa_lanes = zero_pair(), ab_lanes = zero_pair(), bb_lanes = zero_pair();
        for (size_t t = first; t < last; t += kLanes) {
            const Pair x = load(a, t), y = load(b, t);
            const Real p = power(x), q = power(y);
            Pair c = zero_pair();
            add_outer(c, x, y);
            pp = hn::MulAdd(p, p, pp);
            qq = hn::MulAdd(q, q, qq);
            pq = hn::MulAdd(p, q, pq);
            add_product(pc, c, p);
            add_product(qc, c, q);
            add_product(cc, c, c);
            add_product(aa_lanes, x, x);
            add_product(ab_lanes, x, y);
            add_product(bb_lanes, y, y);
        }
        const Complex aa = total(aa_lanes), ab = total(ab_lanes), bb = total(bb_lanes);
        const double weight = length / (count * (last - first));
        pseudo.pp += weight * std::norm(aa);
        pseudo.qq += weight * std::norm(bb);
        pseudo.pq += weight * std::norm(ab);
        pseudo.pc += weight * aa * std::conj(ab);
        pseudo.qc += weight * ab * std::conj(bb);
        pseudo.cc += weight * aa * std::conj(bb);
    }
    return {(total(pp) - pseudo.pp) / count - 2,      (total(qq) - pseudo.qq) / count - 2,
            (total(pq) - pseudo.pq) / count - 1,      (Complex(total(pc)) - pseudo.pc) / count,
            (Complex(total(qc)) - pseudo.qc) / count, (Complex(total(cc)) - pseudo.cc) / count};
}

void RotatePair(Plane a, Plane b, float cosine, Sample sine, size_t length)
{
    for (size_t t = 0; t < length; t += kLanes) {
        const Pair x = load(a, t), y = load(b, t);
        Pair new_x = zero_pair(), new_y = zero_pair();
        add_product(new_x, x, all(cosine));
        add_product(new_y, y, all(cosine));
        add_product(new_x, y, all(sine));
        add_outer(new_y, x, all(-sine));
        store(new_x, a, t);
        store(new_y, b, t);
    }
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(SumRadially);
HWY_EXPORT(ApplyScore);
HWY_EXPORT(CumulantsOfPair);
HWY_EXPORT(RotatePair);

RadialSums radial_sums(Plane y, const float* present, size_t length, Sample* lines)
{
    return HWY_DYNAMIC_DISPATCH(SumRadially)(y, present, length, lines);
}

ErrorSums apply_score(const ScoreShape& shape, const Sample* lines, Plane y, Plane e, size_t length)
{
    return HWY_DYNAMIC_DISPATCH(ApplyScore)(shape, lines, y, e, length);
}

PairCumulants pair_cumulants(Plane a, Plane b, size_t length, double count)
{
    return HWY_DYNAMIC_DISPATCH(CumulantsOfPair)(a, b, length, count);
}

void rotate_pair(Plane a, Plane b, float cosine, Sample sine, size_t length)
{
    HWY_DYNAMIC_DISPATCH(RotatePair)(a, b, cosine, sine, length);
}
} // namespace amlss::kernels
#endif
