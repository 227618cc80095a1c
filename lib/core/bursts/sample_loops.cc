#include "core/bursts/sample_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/bursts/sample_loops.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::bursts::HWY_NAMESPACE
{
using namespace kernels::HWY_NAMESPACE;
using kernels::Plane;
using kernels::Planes;

using Wide = hn::ScalableTag<double>;
using Doubles = hn::Vec<Wide>;
constexpr size_t kWideLanes = hn::MaxLanes(Wide());

/// Zero in the lanes beyond the `left` samples that remain.
template <bool kIsLast>
HWY_INLINE Doubles widened(const float* from, size_t left)
{
    const Doubles value = hn::PromoteTo(Wide(), hn::LoadU(hn::Rebind<float, Wide>(), from));
    return kIsLast ? hn::IfThenElseZero(hn::FirstN(Wide(), left), value) : value;
}

void SumRows(const Planes& x, int rows, size_t first, size_t count, Complex* sums)
{
    for (int row = 0; row < rows; ++row) {
        Pair sum = zero_pair();
        for (size_t t = 0; t < count; t += kLanes)
            sum = plus(sum, only_where(hn::FirstN(kTag, HWY_MIN(count - t, size_t(kLanes))),
                                       load(x[row], first + t)));
        sums[row] = total(sum);
    }
}

void SubtractFromRows(const Complex* offsets, const Planes& x, int rows, size_t first, size_t count)
{
    for (size_t t = 0; t < count; t += kLanes) {
        const Mask inside = hn::FirstN(kTag, HWY_MIN(count - t, size_t(kLanes)));
        for (int row = 0; row < rows; ++row) {
            const Pair offset = only_where(inside, all(Sample(offsets[row])));
            store(minus(load(x[row], first + t), offset), x[row], first + t);
        }
    }
}

/// The moments of rows from i with rows from j. On the diagonal, only the lower half is summed.
template <int kHeight, int kWidth, bool kDiagonal>
struct Tile {
    Doubles re[kHeight][kWidth], im[kHeight][kWidth];

    template <bool kIsLast>
    HWY_INLINE void add(Plane a, Plane b, size_t stride, size_t t, size_t left)
    {
        Doubles b_re[kWidth], b_im[kWidth];
#pragma GCC unroll 4
        for (int q = 0; q < kWidth; ++q) {
            b_re[q] = widened<kIsLast>(b.re + q * stride + t, left);
            b_im[q] = widened<kIsLast>(b.im + q * stride + t, left);
        }
#pragma GCC unroll 4
        for (int p = 0; p < kHeight; ++p) {
            const Doubles a_re =
                kDiagonal ? b_re[p] : widened<kIsLast>(a.re + p * stride + t, left);
            const Doubles a_im =
                kDiagonal ? b_im[p] : widened<kIsLast>(a.im + p * stride + t, left);
#pragma GCC unroll 4
            for (int q = 0; q < (kDiagonal ? p + 1 : kWidth); ++q) {
                re[p][q] = hn::MulAdd(a_im, b_im[q], hn::MulAdd(a_re, b_re[q], re[p][q]));
                if (!kDiagonal || q < p)
                    im[p][q] = hn::NegMulAdd(a_re, b_im[q], hn::MulAdd(a_im, b_re[q], im[p][q]));
            }
        }
    }

    static void sum(const Planes& x, int rows, int i, int j, size_t t, size_t last, Complex* sums)
    {
        Tile tile;
        for (int p = 0; p < kHeight; ++p)
            for (int q = 0; q < kWidth; ++q)
                tile.re[p][q] = tile.im[p][q] = hn::Zero(Wide());
        const Plane a = x[i], b = x[j];
        for (; t + kWideLanes <= last; t += kWideLanes)
            tile.template add<false>(a, b, x.stride(), t, 0);
        if (t < last)
            tile.template add<true>(a, b, x.stride(), t, last - t);
#pragma GCC unroll 4
        for (int p = 0; p < kHeight; ++p)
#pragma GCC unroll 4
            for (int q = 0; q < (kDiagonal ? p + 1 : kWidth); ++q) {
                const double real = total(tile.re[p][q]);
                const double imag = kDiagonal && p == q ? 0 : total(tile.im[p][q]);
                sums[i + p + (j + q) * rows] = {real, imag};
                sums[j + q + (i + p) * rows] = {real, -imag};
            }
    }
};

template <int kHeight>
HWY_INLINE int add_band(const Planes& x, int rows, int i, size_t first, size_t last, Complex* sums)
{
    for (int j = 0; j < i; j += 2)
        Tile<kHeight, 2, false>::sum(x, rows, i, j, first, last, sums);
    Tile<kHeight, kHeight, true>::sum(x, rows, i, i, first, last, sums);
    return i + kHeight;
}

void RowMoments(const Planes& x, int rows, size_t first, size_t count, Complex* sums)
{
    constexpr int kTallest = kLanes == 16 ? 4 : 2; // what the registers hold
    for (int i = 0; i < rows;)
        i = rows - i >= kTallest ? add_band<kTallest>(x, rows, i, first, first + count, sums)
            : rows - i >= 2      ? add_band<2>(x, rows, i, first, first + count, sums)
                                 : add_band<1>(x, rows, i, first, first + count, sums);
}

void WeighRows(const Complex* weights, const Planes& x, int rows, size_t first, size_t count,
               Plane y)
{
    float re[kMaxAntennas], im[kMaxAntennas];
    for (int row = 0; row < rows; ++row) {
        re[row] = weights[row].real();
        im[row] = -weights[row].imag();
    }
    const auto clipped = [](Real part) HWY_ATTR {
        return hn::Min(hn::Max(finite_or_zero(part), all(-kOutputLimit)), all(kOutputLimit));
    };
    const Plane origin = x[0];
    const size_t stride = x.stride();
    for (size_t t = 0; t < count; t += kLanes) {
        Pair sum = zero_pair();
        for (int row = 0; row < rows; ++row)
            add_product(sum, Pair{all(re[row]), all(im[row])},
                        load(origin, row * stride + first + t));
        store({clipped(sum.re), clipped(sum.im)}, y, t);
    }
}

Complex LaggedSum(Plane a, Plane b, size_t lag, size_t count)
{
    Pair sum = zero_pair();
    for (size_t t = 0; t + lag < count; t += kLanes) {
        const Mask inside = hn::FirstN(kTag, HWY_MIN(count - lag - t, size_t(kLanes)));
        add_outer(sum, only_where(inside, load(a, t + lag)), only_where(inside, load(b, t)));
    }
    return total(sum);
}

GapSums SumGaps(Plane a, Plane b, Sample leak, float tolerance, size_t count)
{
    Pair shared = zero_pair();
    Real in_gaps = all(0.f), energy = all(0.f);
    for (size_t t = 0; t < count; t += kLanes) {
        const Mask inside = hn::FirstN(kTag, HWY_MIN(count - t, size_t(kLanes)));
        const Pair own = only_where(inside, load(a, t)), other = only_where(inside, load(b, t));
        const Real root =
            all(tolerance) / (all(tolerance) + power(minus(other, times(own, all(leak)))));
        add_outer(shared, times(other, root * root), own);
        in_gaps = hn::MulAdd(root * root, power(own), in_gaps);
        energy = energy + power(own);
    }
    return {total(shared), total(in_gaps), total(energy)};
}

} // namespace amlss::bursts::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::bursts
{
HWY_EXPORT(SumRows);
HWY_EXPORT(SubtractFromRows);
HWY_EXPORT(RowMoments);
HWY_EXPORT(WeighRows);
HWY_EXPORT(LaggedSum);
HWY_EXPORT(SumGaps);

void sum_rows(const kernels::Planes& x, int rows, size_t first, size_t count, Complex* sums)
{
    HWY_DYNAMIC_DISPATCH(SumRows)(x, rows, first, count, sums);
}

void subtract_from_rows(const Complex* offsets, const kernels::Planes& x, int rows, size_t first,
                        size_t count)
{
    HWY_DYNAMIC_DISPATCH(SubtractFromRows)(offsets, x, rows, first, count);
}

void row_moments(const kernels::Planes& x, int rows, size_t first, size_t count, Complex* sums)
{
    HWY_DYNAMIC_DISPATCH(RowMoments)(x, rows, first, count, sums);
}

void weigh_rows(const Complex* weights, const kernels::Planes& x, int rows, size_t first,
                size_t count, kernels::Plane y)
{
    HWY_DYNAMIC_DISPATCH(WeighRows)(weights, x, rows, first, count, y);
}

Complex lagged_sum(kernels::Plane a, kernels::Plane b, size_t lag, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(LaggedSum)(a, b, lag, count);
}

GapSums gap_sums(kernels::Plane a, kernels::Plane b, Sample leak, float tolerance, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(SumGaps)(a, b, leak, tolerance, count);
}
} // namespace amlss::bursts
#endif
