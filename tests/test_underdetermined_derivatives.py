"""The kernels against likelihoods written plainly here, and their derivatives against finite
differences of those."""

from itertools import product

import amlss_probes as probes
import numpy as np
import pytest
from scenes import QAM16, QPSK, gaussian, normalised
from scipy.special import gamma, logsumexp, softmax
from scipy.stats import gennorm

LENGTH = 96


def draw(rng, real, *shape):
    return rng.normal(size=shape) if real else gaussian(rng, *shape)


def gradient(function, point, step=1e-5):
    """By the real parts, plus j times that by the imaginary parts if `point` is complex."""
    result = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        for unit in (1, 1j) if np.iscomplexobj(point) else (1,):
            nudge = np.zeros_like(point)
            nudge[index] = step * unit
            result[index] += unit * (function(point + nudge) - function(point - nudge)) / (2 * step)
    return result


def assert_close(found, expected, tolerance=1e-3):
    np.testing.assert_allclose(found, expected, atol=tolerance * np.max(np.abs(expected)))


def mixture(x, mixing, weights, means, variances, noise):
    """The log-likelihood, without its terms in pi, the posterior means, and their energies."""
    half = 1 if np.iscomplexobj(x) else 0.5
    logs, estimates, doubts = [], [], []
    for states in product(range(weights.shape[1]), repeat=len(weights)):
        chosen = np.arange(len(weights)), states
        covariance = mixing * variances[chosen] @ mixing.conj().T + np.diag(noise)
        error = x - (mixing @ means[chosen])[:, None]
        pull = np.linalg.solve(covariance, error)
        misfit = np.sum(error.conj() * pull, 0).real + np.linalg.slogdet(covariance)[1]
        logs.append(np.log(weights[chosen]).sum() - half * misfit)
        shared = mixing * variances[chosen]
        estimates.append(means[chosen][:, None] + shared.conj().T @ pull)
        known = np.sum(shared.conj() * np.linalg.solve(covariance, shared), 0).real
        doubts.append((variances[chosen] - known)[:, None])
    odds = softmax(logs, 0)
    energies = np.einsum("kt,knt->n", odds, np.abs(estimates) ** 2 + doubts)
    return logsumexp(logs, 0).sum(), np.einsum("kt,knt->nt", odds, estimates), energies


@pytest.mark.parametrize("antennas, real", [(2, True), (2, False), (3, True), (3, False)])
def test_the_mixture_model(rng, on_each_instruction_set, antennas, real):
    model = {
        "x": draw(rng, real, antennas, LENGTH - 19),
        "mixing": draw(rng, real, antennas, 3),
        "weights": softmax(rng.normal(size=(3, 2)), 1),
        "means": 0.5 * draw(rng, real, 3, 2),
        "variances": rng.uniform(0.2, 1, (3, 2)),
        "noise": rng.uniform(0.3, 0.6, antennas),
    }
    log_likelihood, sources, energies = mixture(**model)
    slopes = {
        name: gradient(lambda value, name=name: mixture(**{**model, name: value})[0], model[name])
        for name in ("mixing", "means", "variances", "noise", "weights")
    }
    half = 0.5 if real else 1
    for found in on_each_instruction_set(lambda: probes.mixture(**model, real=real)).values():
        assert found["log_likelihood"] == pytest.approx(log_likelihood, rel=1e-4)
        assert_close(found["sources"], sources)
        assert_close(found["energies"][:3], energies)
        for name in "mixing", "means":
            assert_close(2 * half * np.array(found[name]), slopes[name])
        for name in "variances", "noise":
            assert_close(half * np.array(found[name]), slopes[name])
        assert_close(found["counts"] / model["weights"], slopes["weights"])


def penalty(shape, real, power):
    dimensions = 1 if real else 2
    return (power * gamma((dimensions + 2) / shape) / gamma(dimensions / shape)) ** (shape / 2)


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("shape", [0.7, 1, 2, 4])
def test_the_noise_penalty(shape, real):
    for power in 0.1, 1, 7:
        step = 1e-3 * power
        low, middle, high = penalty(shape, real, power + step * np.arange(-1, 2))
        expected = middle, (high - low) / (2 * step), (high - 2 * middle + low) / step**2
        found = probes.noise_penalty(shape, real, power)
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-6)
    size = np.linspace(1e-6, 60, 600000)
    density = np.exp(-penalty(shape, real, size**2)) * (1 if real else size)
    assert np.average(size**2, weights=density) == pytest.approx(1, rel=1e-2)


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("shape", [1, 2, 3])
def test_newtons_steps_approach_the_most_probable_sources(rng, shape, real):
    mixing, variances = draw(rng, real, 6, 2), rng.uniform(0.5, 2, (2, 1))
    noise = rng.uniform(0.05, 0.2, (6, 1))
    x = mixing @ draw(rng, real, 2, 32) + noise**0.5 * draw(rng, real, 6, 32)
    covariance = mixing * variances.T @ mixing.conj().T + np.diagflat(noise)
    start = variances * mixing.conj().T @ np.linalg.solve(covariance, x)
    visible = np.minimum(np.mean(abs(x - mixing @ start) ** 2 / noise, 1), 1).mean()

    def cost(s):
        power = abs(x - mixing @ s) ** 2 / noise + max(1 - visible, 0.1)
        prior = np.sum(abs(s) ** 2 / variances) * (0.5 if real else 1)
        return penalty(shape, real, power).sum() + prior

    found = np.array(
        probes.newton(x, mixing, start, np.tile(variances, 32), noise[:, 0], shape, real)
    )
    left = np.linalg.norm(gradient(cost, found.real if real else found))
    assert left < 0.2 * np.linalg.norm(gradient(cost, start)) + 1e-2


@pytest.mark.parametrize("scale", [0.2, 1, 3])
@pytest.mark.parametrize("shape", [0.7, 1, 2, 4])
def test_the_shape_of_plain_noise_is_recovered_at_any_scale(rng, shape, scale):
    real = gennorm.rvs(shape, size=20000, random_state=rng)
    sizes = rng.gamma(2 / shape, size=20000) ** (1 / shape)  # of circular complex noise
    for values, is_real in (real, True), (sizes, False):
        found = probes.shape_estimator((scale * normalised(values)) ** 2, is_real)
        assert found == pytest.approx(shape, rel=0.12)


@pytest.mark.parametrize("antennas", [2, 3, 4, 5])
def test_the_local_gaussian_model(rng, on_each_instruction_set, antennas):
    x, mixing = gaussian(rng, antennas, LENGTH), gaussian(rng, antennas, 4)
    variances = rng.exponential(size=(4, LENGTH))

    def solve(mixing):
        covariance = np.einsum("an,nt,bn->tab", mixing, variances, mixing.conj())
        covariance += 0.3 * np.eye(antennas)
        pull = np.linalg.solve(covariance, x.T[..., None])[..., 0].T
        misfit = np.vdot(x, pull).real + np.linalg.slogdet(covariance)[1].sum()
        return -misfit, variances * (mixing.conj().T @ pull)

    slopes = gradient(lambda mixing: solve(mixing)[0], mixing)
    results = on_each_instruction_set(lambda: probes.spectra(x, mixing, variances, 0.3))
    for found in results.values():
        assert found["log_likelihood"] == pytest.approx(solve(mixing)[0], rel=1e-4)
        assert_close(found["sources"], solve(mixing)[1])
        assert_close(2 * np.array(found["mixing"]), slopes)


@pytest.mark.parametrize(
    "points, count",
    [
        (QPSK, 1),
        (QPSK, 2),
        (QPSK, 3),
        (QPSK * np.exp(0.3j), 4),
        (normalised(np.array([-3, -1, 1, 3]) + 0j), 4),
        (normalised(QAM16), 2),
        (np.array([1, -1], complex), 8),
    ],
)
def test_the_joint_posterior(rng, on_each_instruction_set, points, count):
    mixing, times = 2 * gaussian(rng, 2, count), np.arange(LENGTH - 5)
    phases, frequencies = rng.normal(size=count), 1e-3 * rng.normal(size=count)
    joint = np.array(list(product(points, repeat=count)))
    middle = phases + frequencies * times.mean()

    def carriers(middle, frequencies):
        return np.exp(1j * (middle[:, None] + np.outer(frequencies, times - times.mean())))

    sent = rng.choice(points, (count, len(times))) * carriers(middle, frequencies)
    x = mixing @ sent + gaussian(rng, 2, len(times))

    def logs(*carrier):
        expected = np.einsum("an,kn,nt->kat", mixing, joint, carriers(*carrier))
        return -np.sum(abs(x - expected) ** 2, axis=1)

    exact = logs(middle, frequencies)
    by_phase = gradient(lambda value: logsumexp(logs(value, frequencies), 0).sum(), middle)
    by_frequency = gradient(lambda value: logsumexp(logs(middle, value), 0).sum(), frequencies)
    results = on_each_instruction_set(
        lambda: probes.symbols(x, mixing, points, phases, frequencies)
    )
    for found in results.values():
        assert found["log_likelihood"] == pytest.approx(logsumexp(exact, 0).sum(), abs=0.02)
        assert_close(found["sources"], joint.T @ softmax(exact, 0))
        assert_close(2 * np.array(found["phases"][:count]), by_phase)
        assert_close(2 * np.array(found["frequencies"][:count]), by_frequency)
