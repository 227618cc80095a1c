#include "core/linear/mirror_images.h"

#include "core/kernels/second_order.h"

namespace amlss::linear
{

namespace
{
/// Radios keep a mirror image at least 20 dB down. An axis with this share of one is left out.
constexpr double kImageRejection = 100, kImageShare = 0.4;
} // namespace

std::vector<int> unmirrored_axes(const Window& window, const Subspace& subspace, int first,
                                 int size, kernels::Planes& scratch)
{
    const RealVector& powers = subspace.powers();
    const int last = first + size - 1;
    const bool possible =
        !window.layout().real && size > 0 && powers[1] > kImageRejection * powers[last];
    if (possible)
        window.project(subspace.whitening().middleCols(1, last), last, scratch);
    const auto share_of_image = [&](int axis, int strong) {
        const Complex sum = kernels::lagged_correlation(
            scratch[axis - 1], mirrored(scratch[strong - 1]), 0, 0, window.padded());
        return std::norm(sum / window.count()) - 1 / subspace.count();
    };
    std::vector<int> axes;
    for (int axis = first; axis <= last; ++axis) {
        double share = 0;
        for (int strong = 1; possible && powers[strong] > kImageRejection * powers[axis]; ++strong)
            share += share_of_image(axis, strong);
        if (share < kImageShare)
            axes.push_back(axis);
    }
    return axes;
}

} // namespace amlss::linear
