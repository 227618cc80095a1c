// Products of small complex matrices, stored column by column.
#pragma once

#include "core/types.h"

namespace amlss::kernels
{

/// The right factor: entry (k, j) is at data[k * row_step + j * column_step].
struct Factor {
    const Complex* data;
    int row_step, column_step;
    bool conjugated;
};

/// c += scale a b, where a is rows x inner and c is rows x columns.
void add_product(const Complex* a, int rows, int inner, Factor b, int columns, double scale,
                 Complex* c);

} // namespace amlss::kernels
