#include "core/scene/combiner.h"

#include "core/numerics/eigenvectors.h"
#include "core/numerics/products.h"

namespace amlss::linear
{

void Combiner::aim(Scene& scene)
{
    const int size = scene.size();
    set_inner(gram_, scene.columns, scene.columns, adjoint_);
    gram_.diagonal() *= 1 + 1e-13; // two columns may coincide
    root.setZero(size, size);
    whiten(gram_, root);
    set_product(basis, scene.columns, root);
    set_outer(inverse, root, basis);

    gram_.diagonal().array() += scene.noise;
    factor_.setZero(size, size);
    whiten(gram_, factor_);
    log_determinant = scene.floor_size() * std::log(scene.noise);
    for (int i = 0; i < size; ++i)
        log_determinant -= 2 * std::log(factor_(i, i).real());
    set_outer(error, factor_, factor_);
    set_product(weights, scene.columns, error);
    error *= scene.noise;
    for (int i = 0; i < size; ++i)
        scene.sources[i].noise = std::min(error(i, i).real(), 1.0);
}

} // namespace amlss::linear
