#include "core/track/sentry.h"

#include "core/kernels/beamform.h"
#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/samples/window.h"

namespace amlss::linear
{

namespace
{
using kernels::Planes;

/// Samples in one pass.
constexpr size_t kPass = 32 * Planes::kPadding;
} // namespace

Sentry::Sentry(int num_inputs)
    : num_inputs_(num_inputs), whitening_(Matrix::Zero(num_inputs, num_inputs)),
      directions_(num_inputs, kMaxAntennas), heard_(1, kPass)
{
}

void Sentry::expect(const Scene& scene, const Remembered& absent)
{
    if (ids_.empty()) {
        moments_.setZero(num_inputs_, num_inputs_);
        if (scene.outside.size())
            moments_ = scene.outside;
        moments_.diagonal().array() += scene.noise;
        for (int i = 0; i < scene.size(); ++i)
            if (!scene.sources[i].quiet)
                moments_ += scene.columns.col(i).lazyProduct(scene.columns.col(i).adjoint());
        whiten(moments_, whitening_);
        whitening_ = scene.gains.asDiagonal() * whitening_;
        dc_.setZero(num_inputs_);
        if (scene.dc.size())
            dc_ = scene.dc;
    }
    auto direction = directions_.col(ids_.size());
    direction = whitening_.adjoint().lazyProduct(absent.column);
    // Every sample is a try, so noise must pass far less often than in other tests.
    const double least = std::max(2 * kSurprise, direction.squaredNorm() / (kLoudest * kLoudest));
    direction.normalize();
    raw_ = whitening_.lazyProduct(direction) / std::sqrt(least);
    weights_.resize(ids_.size() * (num_inputs_ + 1));
    weights_.emplace_back(-raw_.dot(dc_));
    for (const Complex& weight : raw_)
        weights_.emplace_back(std::conj(weight));
    ids_.push_back(absent.source.id);
}

int Sentry::watch(Inputs in, size_t& count)
{
    int first_heard = -1;
    for (size_t index = 0; index < ids_.size(); ++index)
        for (size_t first = 0; first < count; first += kPass) {
            const size_t length = std::min(count - first, kPass);
            kernels::beamform(&weights_[index * (num_inputs_ + 1)],
                              advanced(in, num_inputs_, first).data(), num_inputs_, heard_.data(),
                              1, length);
            const Eigen::Map<Eigen::ArrayXf> parts(reinterpret_cast<float*>(heard_[0]), 2 * length);
            if (2 * parts.square().maxCoeff() < 1)
                continue;
            for (size_t at = first; at < std::min(first + length, count); ++at)
                if (std::norm(heard_[0][at - first]) > 1 && is_from(index, in, at))
                    count = at, first_heard = ids_[index];
        }
    return count == 0 ? first_heard : -1;
}

/// Whether that source explains all that is unexpected in a sample.
bool Sentry::is_from(int index, Inputs in, size_t at)
{
    for (int input = 0; input < num_inputs_; ++input)
        raw_[input] = Complex(in[input][at]) - dc_[input];
    white_ = whitening_.adjoint().lazyProduct(raw_);
    const double along = std::norm(directions_.col(index).dot(white_));
    return white_.squaredNorm() - along <
           chance_gain(num_inputs_ - 1) / 2 + kSameColumn * along / 4;
}

} // namespace amlss::linear
