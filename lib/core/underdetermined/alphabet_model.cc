#include "core/underdetermined/alphabet_model.h"

namespace amlss::underdetermined
{

namespace
{
constexpr double kExplainedAtStart = 0.8; // the rest is noise, which smooths the likelihood
constexpr double kMomentum = 0.7;         // carries EM over the plateau around a random start
constexpr double kCalmGain = 2e-3;        // nats per sample: EM has converged once it gains less...
constexpr int kCalmIterations = 4;        // ...in this many iterations, which outlast an overshoot
constexpr int kMostIterations = 80;       // of one stage: a start that needs more is lost
constexpr double kLoading = 1e-4; // symbols that never change leave their covariance singular
} // namespace

void AlphabetModel::begin(const Span& window, int attempt)
{
    random_.seed(attempt);
    const Small covariance = measure(window);
    mixing_ = random_mixing(covariance, kExplainedAtStart);
    noise_ = covariance - outer(mixing_, mixing_);
    attempt_ = attempt;
    stage_ = iteration_ = calm_iterations_ = 0;
    xx_ = Small::Zero(antennas, antennas);
    xs_ = Small::Zero(antennas, sources);
    ss_ = Small::Zero(sources, sources);
    weight_ = 0;
    prepare();
}

int AlphabetModel::refine(const Span& window)
{
    if (stage_ < 0)
        return 0;
    const Span part = working_part(window);
    infer(part);
    const double log_likelihood = evidence().log_likelihood / std::max(moments_.count, 1.f);
    const double progress = iteration_ ? log_likelihood - last_log_likelihood_ : 1;
    last_log_likelihood_ = log_likelihood;
    refine_more(part);
    learn(0);
    const Small solution = mixing_;
    const bool record = !iteration_ || log_likelihood > best_log_likelihood_ + kCalmGain;
    best_log_likelihood_ = record ? log_likelihood : best_log_likelihood_;
    calm_iterations_ = record ? 0 : calm_iterations_ + 1;
    if (calm_iterations_ == kCalmIterations || ++iteration_ == kMostIterations) {
        stage_ = part.count < window.count ? stage_ + 1 : -1;
        iteration_ = calm_iterations_ = 0;
    } else if (iteration_ > 1 && progress > 0) {
        mixing_ += kMomentum * (solution - last_solution_);
    }
    last_solution_ = solution;
    prepare();
    return part.count;
}

Evidence AlphabetModel::examine(const Span& window)
{
    infer(window);
    return evidence();
}

/// What a transmitter sends beyond the alphabet looks like noise along its column, and is missing
/// from its estimate. So that noise counts as error, but for the half that lies along a ring.
double AlphabetModel::error(int source, const Evidence& evidence) const
{
    const double across = plan.symmetry ? 1 : 0.5;
    return evidence.error(source) + across / (1 + snr(source, evidence) / dimension());
}

/// The noise along the column, less what the antennas' own, independent noise puts there.
double AlphabetModel::misfit(int source) const
{
    double own_snr = kTinyEnergy;
    for (int a = 0; a < antennas; ++a)
        own_snr += std::norm(mixing_(a, source)) * whitener_.col(a).squaredNorm();
    return dimension() * (1 / (gram_(source, source).real() + kTinyEnergy) - 1 / own_snr);
}

void AlphabetModel::prepare()
{
    whitener_ = whitener(noise_);
    log_noise_volume_ = dimension() * log_volume(whitener_);
    whitener_ *= std::sqrt(dimension());
    whitened_mixing_ = product(whitener_, mixing_);
    gram_ = inner(whitened_mixing_, whitened_mixing_);
}

void AlphabetModel::learn(double memory)
{
    if (moments_.count == 0)
        return;
    const double kept = std::max(1 - moments_.count / memory, 0.0);
    weight_ = kept * weight_ + moments_.weight;
    xx_ = kept * xx_ + from_table(moments_.xx, antennas, antennas);
    xs_ = kept * xs_ + from_table(moments_.xs, antennas, sources);
    ss_ = kept * ss_ + from_table(moments_.ss, sources, sources);

    Small loaded = ss_;
    loaded.diagonal().array() += kLoading * weight_;
    mixing_ = product(xs_, inverse(loaded));
    noise_ = (xx_ - outer(mixing_, xs_)) / weight_;
    // Very few samples leave the noise singular. With more, its deep nulls on a jammer must stay.
    const double doubt = std::min(std::pow((antennas + sources) / weight_, 2), 1.0);
    const Column variances = noise_.diagonal().real().cwiseMax(0).cast<Complex>();
    noise_ *= 1 - doubt;
    noise_.diagonal() = variances.array() + plan.noise_floor;
}

void AlphabetModel::turn(int source, Complex phasor)
{
    mixing_.col(source) *= phasor;
    xs_.col(source) *= phasor;
    ss_.col(source) *= phasor;
    ss_.row(source) *= std::conj(phasor);
}

Evidence AlphabetModel::evidence() const
{
    Evidence found;
    found.count = moments_.count;
    found.log_likelihood = moments_.log_likelihood + found.count * (log_prior_ - log_noise_volume_);
    found.xx = from_table(moments_.xx, antennas, antennas);
    for (int i = 0; i < sources; ++i) {
        found.recovered[i] = moments_.recovered[i];
        const double outliers = moments_.count - moments_.weight;
        found.missed[i] =
            std::max(moments_.ss[i][i].real() - moments_.recovered[i], 0.f) + outliers;
    }
    return found;
}

} // namespace amlss::underdetermined
