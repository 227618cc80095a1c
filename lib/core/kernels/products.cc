#include "core/kernels/products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/products.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/// Whole vectors of rows from `row` on, and then the rest with narrower ones.
template <size_t kMostLanes>
HWY_INLINE void add_rows(const double* a, int row, int rows, int inner, Factor b, int columns,
                         double scale, double* c)
{
    const hn::CappedTag<double, kMostLanes> d;
    const int step = hn::Lanes(d) / 2;
    const double sign = b.conjugated ? -scale : scale;
    const auto signs = hn::OddEven(hn::Set(d, sign), hn::Set(d, -sign));
    for (; row + step <= rows; row += step)
        for (int j = 0; j < columns; ++j) {
            auto by_real = hn::Zero(d), by_imag = hn::Zero(d);
            const Complex* entry = b.data + j * b.column_step;
            for (int k = 0; k < inner; ++k, entry += b.row_step) {
                const auto left = hn::LoadU(d, a + 2 * (k * rows + row));
                by_real = hn::MulAdd(left, hn::Set(d, entry->real()), by_real);
                by_imag = hn::MulAdd(left, hn::Set(d, entry->imag()), by_imag);
            }
            double* const sum = c + 2 * (j * rows + row);
            const auto scaled = hn::MulAdd(by_real, hn::Set(d, scale), hn::LoadU(d, sum));
            hn::StoreU(hn::MulAdd(hn::Reverse2(d, by_imag), signs, scaled), d, sum);
        }
    if constexpr (kMostLanes > 2)
        add_rows<kMostLanes / 2>(a, row, rows, inner, b, columns, scale, c);
}

void AddProduct(const Complex* a, int rows, int inner, Factor b, int columns, double scale,
                Complex* c)
{
    add_rows<8>(reinterpret_cast<const double*>(a), 0, rows, inner, b, columns, scale,
                reinterpret_cast<double*>(c));
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(AddProduct);

void add_product(const Complex* a, int rows, int inner, Factor b, int columns, double scale,
                 Complex* c)
{
    HWY_DYNAMIC_DISPATCH(AddProduct)(a, rows, inner, b, columns, scale, c);
}
} // namespace amlss::kernels
#endif
