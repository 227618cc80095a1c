#include "core/scene/combiner.h"

#include "core/numerics/eigenvectors.h"

namespace amlss::linear
{

void Combiner::aim(Scene& scene)
{
    const int size = scene.size();
    gram_.noalias() = scene.columns.adjoint().lazyProduct(scene.columns);
    gram_.diagonal() *= 1 + 1e-13; // two columns may coincide
    root.setZero(size, size);
    whiten(gram_, root);
    basis.noalias() = scene.columns.lazyProduct(root);
    dual.noalias() = basis.lazyProduct(root.adjoint());

    gram_.diagonal().array() += scene.noise;
    inverse_.setZero(size, size);
    whiten(gram_, inverse_);
    log_determinant = scene.floor_size() * std::log(scene.noise);
    for (int i = 0; i < size; ++i)
        log_determinant -= 2 * std::log(inverse_(i, i).real());
    error.noalias() = inverse_.lazyProduct(inverse_.adjoint());
    weights.noalias() = scene.columns.lazyProduct(error);
    error *= scene.noise;
    for (int i = 0; i < size; ++i)
        scene.sources[i].noise = std::min(error(i, i).real(), 1.0);
}

} // namespace amlss::linear
