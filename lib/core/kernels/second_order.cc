#include "core/kernels/second_order.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/second_order.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

template <typename D>
HWY_INLINE void split_span(D d, const Sample* samples, size_t first, size_t last, Plane plane)
{
    for (size_t t = first; t < last; t += hn::Lanes(d)) {
        hn::Vec<D> re, im;
        hn::LoadInterleaved2(d, reinterpret_cast<const float*>(samples + t), re, im);
        hn::StoreU(finite_or_zero(re), d, plane.re + t);
        hn::StoreU(finite_or_zero(im), d, plane.im + t);
    }
}

void Split(const Sample* samples, size_t count, Plane plane, size_t at)
{
    const size_t whole = count - count % kLanes;
    plane = {plane.re + at, plane.im + at};
    split_span(kTag, samples, 0, whole, plane);
    split_span(hn::CappedTag<float, 1>(), samples, whole, count, plane);
}

void MarkPresent(const Planes& planes, int rows, size_t length)
{
    for (size_t t = 0; t < length; t += kLanes) {
        Real bits = hn::Zero(kTag);
        for (int row = 1; row < rows; ++row) {
            const Pair x = load(planes[row], t);
            bits = hn::Max(bits, hn::Max(hn::Abs(x.re), hn::Abs(x.im)));
        }
        store({hn::IfThenElseZero(hn::Gt(bits, all(0.f)), all(1.f)), all(0.f)}, planes[0], t);
    }
}

/// One tile of the covariance, from row i and column j. On the diagonal, only its lower half.
template <int kHeight, int kWidth, bool kDiagonal>
void covariance_tile(const Planes& x, int rows, int i, int j, size_t first, size_t last,
                     Complex* sums)
{
    const hn::ScalableTag<double> wide;
    const hn::Rebind<float, decltype(wide)> narrow;
    using Doubles = hn::Vec<decltype(wide)>;
    const Plane a = x[i], b = x[j];
    const size_t stride = x.stride();
    Doubles re[kHeight][kWidth], im[kHeight][kWidth];
    for (int p = 0; p < kHeight; ++p)
        for (int q = 0; q < kWidth; ++q)
            re[p][q] = im[p][q] = hn::Zero(wide);
    for (size_t t = first; t < last; t += hn::Lanes(wide)) {
        Doubles b_re[kWidth], b_im[kWidth];
        for (int q = 0; q < kWidth; ++q) {
            b_re[q] = hn::PromoteTo(wide, hn::Load(narrow, b.re + q * stride + t));
            b_im[q] = hn::PromoteTo(wide, hn::Load(narrow, b.im + q * stride + t));
        }
        for (int p = 0; p < kHeight; ++p) {
            const Doubles a_re =
                kDiagonal ? b_re[p] : hn::PromoteTo(wide, hn::Load(narrow, a.re + p * stride + t));
            const Doubles a_im =
                kDiagonal ? b_im[p] : hn::PromoteTo(wide, hn::Load(narrow, a.im + p * stride + t));
            for (int q = 0; q < (kDiagonal ? p + 1 : kWidth); ++q) {
                re[p][q] = hn::MulAdd(a_im, b_im[q], hn::MulAdd(a_re, b_re[q], re[p][q]));
                if (!kDiagonal || q < p)
                    im[p][q] = hn::NegMulAdd(a_re, b_im[q], hn::MulAdd(a_im, b_re[q], im[p][q]));
            }
        }
    }
    for (int p = 0; p < kHeight; ++p)
        for (int q = 0; q < (kDiagonal ? p + 1 : kWidth); ++q) {
            const double real = total(re[p][q]), imag = total(im[p][q]);
            sums[i + p + (j + q) * rows] = {real, imag};
            sums[j + q + (i + p) * rows] = {real, -imag};
        }
}

constexpr int kSide = kLanes == 16 ? 3 : 2; // what the registers hold

template <int kHeight>
void covariance_rows(const Planes& x, int rows, int i, size_t first, size_t last, Complex* sums)
{
    for (int j = 0; j < i; j += kSide)
        covariance_tile<kHeight, kSide, false>(x, rows, i, j, first, last, sums);
    covariance_tile<kHeight, kHeight, true>(x, rows, i, i, first, last, sums);
}

void Covariance(const Planes& x, int rows, size_t first, size_t last, Complex* sums)
{
    int i = 0;
    for (; i + kSide <= rows; i += kSide)
        covariance_rows<kSide>(x, rows, i, first, last, sums);
    if (rows - i == 2)
        covariance_rows<2>(x, rows, i, first, last, sums);
    else if (rows - i == 1)
        covariance_rows<1>(x, rows, i, first, last, sums);
}

template <int kRows>
HWY_INLINE void mix_rows(const Sample* weights, const Planes& x, int x_rows, const Planes& y,
                         int first_row, size_t length)
{
    const Plane origin = x[0];
    const size_t stride = x.stride();
    Plane out[kRows];
    for (int row = 0; row < kRows; ++row)
        out[row] = y[first_row + row];
    weights += first_row * x_rows;
    // The constant seldom has weight, and a whitening is triangular.
    int lowest = x_rows, highest = 0;
    for (int entry = 0; entry < kRows * x_rows; entry += x_rows)
        for (int k = 0; k < x_rows; ++k)
            if (weights[entry + k] != Sample()) {
                lowest = HWY_MIN(lowest, k);
                highest = HWY_MAX(highest, k);
            }
    for (size_t t = 0; t < length; t += kLanes) {
        Pair sums[kRows];
        for (Pair& sum : sums)
            sum = zero_pair();
        for (int k = lowest; k <= highest; ++k) {
            const Pair sample = load(origin, k * stride + t);
            for (int row = 0; row < kRows; ++row)
                add_product(sums[row], all(weights[row * x_rows + k]), sample);
        }
        for (int row = 0; row < kRows; ++row)
            store(sums[row], out[row], t);
    }
    for (int row = 0; row < kRows; ++row)
        store(zero_pair(), out[row], length);
}

void Mix(const Sample* weights, const Planes& x, int x_rows, const Planes& y, int y_rows,
         size_t length)
{
    int row = 0;
    for (; row + 4 <= y_rows; row += 4)
        mix_rows<4>(weights, x, x_rows, y, row, length);
    for (; row + 2 <= y_rows; row += 2)
        mix_rows<2>(weights, x, x_rows, y, row, length);
    if (row < y_rows)
        mix_rows<1>(weights, x, x_rows, y, row, length);
}

template <int kRows>
HWY_INLINE void correlate_rows(const Planes& x, int first_row, Plane y, size_t length,
                               Complex* sums)
{
    Pair lanes[kRows];
    for (Pair& sum : lanes)
        sum = zero_pair();
    for (size_t t = 0; t < length; t += kLanes) {
        const Pair sample = load(y, t);
        for (int row = 0; row < kRows; ++row)
            add_outer(lanes[row], load(x[first_row + row], t), sample);
    }
    for (int row = 0; row < kRows; ++row)
        sums[first_row + row] = total(lanes[row]);
}

void Correlate(const Planes& x, int rows, Plane y, size_t length, Complex* sums)
{
    int row = 0;
    for (; row + 4 <= rows; row += 4)
        correlate_rows<4>(x, row, y, length, sums);
    for (; row < rows; ++row)
        correlate_rows<1>(x, row, y, length, sums);
}

Complex LaggedCorrelation(Plane a, Plane b, size_t lag, size_t first, size_t last)
{
    constexpr size_t kChains = 2 * Planes::kPadding / kLanes; // hides the latency of the adds
    Pair lanes[kChains];
    for (Pair& sum : lanes)
        sum = zero_pair();
    last -= (last - first) % Planes::kPadding;
    size_t t = first;
    for (; t + kChains * kLanes <= last; t += kChains * kLanes)
        for (size_t k = 0; k < kChains; ++k)
            add_outer(lanes[k], load(a, t + k * kLanes + lag), load(b, t + k * kLanes));
    for (; t < last; t += kLanes)
        add_outer(lanes[0], load(a, t + lag), load(b, t));
    for (size_t k = 1; k < kChains; ++k)
        add_product(lanes[0], lanes[k], all(1.f));
    return total(lanes[0]);
}

EnergySums DropAbove(float limit, const Planes& z, int z_rows, const Planes& x, int x_rows,
                     size_t length)
{
    Real energies = all(0.f), squares = all(0.f);
    bool any_dropped = false;
    for (size_t t = 0; t < length; t += kLanes) {
        Real energy = all(0.f);
        for (int row = 0; row < z_rows; ++row)
            energy = hn::Add(energy, power(load(z[row], t)));
        energies = hn::Add(energies, energy);
        squares = hn::MulAdd(energy, energy, squares);
        const auto kept = hn::Le(energy, all(limit));
        if (hn::AllTrue(kTag, kept))
            continue;
        any_dropped = true;
        for (int row = 0; row < x_rows; ++row)
            store(only_where(kept, load(x[row], t)), x[row], t);
    }
    return {total(energies), total(squares), any_dropped};
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(Split);
HWY_EXPORT(MarkPresent);
HWY_EXPORT(Covariance);
HWY_EXPORT(Mix);
HWY_EXPORT(Correlate);
HWY_EXPORT(LaggedCorrelation);
HWY_EXPORT(DropAbove);

void split(const Sample* samples, size_t count, Plane plane, size_t at)
{
    HWY_DYNAMIC_DISPATCH(Split)(samples, count, plane, at);
}

void mark_present(const Planes& planes, int rows, size_t length)
{
    HWY_DYNAMIC_DISPATCH(MarkPresent)(planes, rows, length);
}

void covariance(const Planes& x, int rows, size_t first, size_t last, Complex* sums)
{
    HWY_DYNAMIC_DISPATCH(Covariance)(x, rows, first, last, sums);
}

void mix(const Sample* weights, const Planes& x, int x_rows, const Planes& y, int y_rows,
         size_t length)
{
    HWY_DYNAMIC_DISPATCH(Mix)(weights, x, x_rows, y, y_rows, length);
}

void correlate(const Planes& x, int rows, Plane y, size_t length, Complex* sums)
{
    HWY_DYNAMIC_DISPATCH(Correlate)(x, rows, y, length, sums);
}

Complex lagged_correlation(Plane a, Plane b, size_t lag, size_t first, size_t last)
{
    return HWY_DYNAMIC_DISPATCH(LaggedCorrelation)(a, b, lag, first, last);
}

EnergySums drop_above(float limit, const Planes& z, int z_rows, const Planes& x, int x_rows,
                      size_t length)
{
    return HWY_DYNAMIC_DISPATCH(DropAbove)(limit, z, z_rows, x, x_rows, length);
}
} // namespace amlss::kernels
#endif
