"""The separator's small objects, each against plain NumPy or known truth."""

import air_signals as air
import amlss_probes as probes
import numpy as np
import pytest
from amlss_probes import Samples
from lock_scenes import distinct_columns
from scenes import QPSK, gaussian, rotation, waveforms

LENGTH, TRIES = 4096, 40


def noisy(rng, signal, error):
    """One row of which this share is noise."""
    return Samples(np.sqrt(1 - error) * signal + np.sqrt(error) * gaussian(rng, 1, signal.size))


def heard(rng, columns, sources, noise=0.01):
    return columns @ sources + np.sqrt(noise) * gaussian(rng, len(columns), sources.shape[1])


def alignment(a, b):
    return abs(np.vdot(a, b)) ** 2 / (np.vdot(a, a) * np.vdot(b, b)).real


@pytest.mark.parametrize("size", [1, 4, 40])
def test_chance_seldom_passes_its_bounds(rng, size):
    assert np.mean(rng.gamma(size, size=100000) > probes.chance_gain(size)) < np.exp(-9)
    noise = gaussian(rng, 200, size, 64)
    highest = np.linalg.eigvalsh(noise @ noise.conj().swapaxes(1, 2) / 64)[:, -1]
    assert highest.max() < probes.chance_spread(size, 64) < 2.5 * highest.mean()


@pytest.mark.parametrize("size", [1, 2, 5, 40])
def test_decompositions_agree_with_numpy(rng, size):
    x = gaussian(rng, size, 2 * size) * 10 ** rng.uniform(-2, 0, (size, 1))
    moments = x @ x.conj().T
    values, vectors = probes.eigenvectors(moments)
    assert values == pytest.approx(np.linalg.eigvalsh(moments)[::-1], rel=1e-6)
    assert (vectors * values) @ vectors.conj().T == pytest.approx(moments, abs=1e-9)
    whitening = probes.whitening(moments)
    assert whitening.conj().T @ moments @ whitening == pytest.approx(np.eye(size), abs=1e-6)


def test_the_combiner_is_the_minimum_error_beamformer(rng):
    columns = gaussian(rng, 5, 3)
    moments = columns @ columns.conj().T + 0.1 * np.eye(5)
    weights, error, log_determinant = probes.combiner(columns, 0.1)
    assert weights == pytest.approx(np.linalg.solve(moments, columns))
    assert error == pytest.approx(np.eye(3) - weights.conj().T @ columns)
    assert log_determinant == pytest.approx(np.linalg.slogdet(moments)[1])


@pytest.mark.parametrize("error", [0.003, 0.01])
@pytest.mark.parametrize(
    ("kind", "proof"), [("qpsk", "rings"), ("qam16", "rings"), ("shaped", "clock")]
)
def test_a_proof_is_near_the_true_error(rng, kind, proof, error):
    signal = noisy(rng, waveforms(rng, [kind], LENGTH), error)
    assert error / 2 < getattr(signal, f"error_by_{proof}")() < 4 * error


@pytest.mark.parametrize("kind", ["qpsk", "shaped"])
def test_a_weak_second_signal_is_not_proven_away(rng, kind):
    mixture = Samples(np.array([[1, 0.25]]) @ waveforms(rng, [kind, kind], LENGTH))
    assert min(mixture.error_by_rings(), mixture.error_by_clock()) > 0.25**2 / 2.5


def test_the_merit_of_psk_is_half_its_sinr(rng):
    score = noisy(rng, rng.choice(QPSK, (1, LENGTH)), 0.01).score()
    assert score["merit"] == pytest.approx(50, rel=0.15) and score["evidence"] > 1


def test_noise_shows_no_structure(rng):
    shown = 0
    for noise in (Samples(gaussian(rng, 1, LENGTH)) for _ in range(5 * TRIES)):
        has_shape = noise.score()["evidence"] > 1 or noise.error_by_clock() < 0.5
        shown += has_shape or noise.gain_by_levels() > 0 or bool(noise.prefix()) or noise.has_dc()
    assert shown <= 1


def test_levels_gain_what_the_likelihood_says(rng):
    powers = np.repeat([1.8, 0.2, 1.8, 0.2], 4 * LENGTH)
    gain = Samples(np.sqrt(powers) * gaussian(rng, 1, len(powers))).gain_by_levels()
    assert gain == pytest.approx(-np.log(powers).mean(), abs=0.04)


@pytest.mark.parametrize(("size", "prefix"), [(64, 16), (256, 32)])
def test_a_prefix_is_found_with_its_error(rng, size, prefix):
    signal = air.ofdm(rng, 4 * LENGTH, size, prefix, rng.integers(size))
    lag, period, error = noisy(rng, signal, 0.02).prefix()
    assert lag == size and period == pytest.approx(size + prefix, abs=0.1)
    assert error == pytest.approx(0.02, rel=0.4)


def test_dc_is_told_from_a_slow_carrier(rng):
    noise = 0.1 * gaussian(rng, 2, LENGTH)
    assert Samples(noise + 0.05).has_dc()
    assert not Samples(noise + rotation(2.5 / LENGTH, LENGTH)).has_dc()


def test_a_crop_keeps_every_signal(rng):
    centres = rng.random() + np.array([0, rng.uniform(0.1, 0.9)])
    sources = np.array([air.narrow(rng, 256, 64) * rotation(c, 256 * 64) for c in centres])
    decimation, runs = Samples(heard(rng, distinct_columns(rng, 3, 2), sources, 1)).crop()
    assert decimation >= 8
    for edge in np.add.outer(centres, [-0.5 / 64, 0.5 / 64]).ravel():
        assert any((edge - low) % 1 < high - low for low, high in runs)


def test_the_rank_is_the_number_of_sources(rng):
    wrong = 0
    for _ in range(TRIES):
        antennas = rng.integers(3, 9)
        count = rng.integers(antennas - 1)
        x = heard(rng, gaussian(rng, antennas, count), gaussian(rng, count, 1024))
        wrong += Samples(x).rank() != count
    assert wrong <= 1


def test_the_rotation_parts_sources_with_no_guess(rng):
    columns = distinct_columns(rng, 5, 3)
    x = heard(rng, columns, waveforms(rng, ["qpsk", "qam16", "fsk"], LENGTH), 1e-4)
    powers = abs(Samples(x).rotation(3).conj().T @ columns) ** 2
    assert sorted(powers.argmax(1)) == [0, 1, 2]
    assert (powers.max(1) / powers.sum(1)).min() > 0.98


def test_pulses_from_one_direction_are_a_source_and_impulses_are_not(rng):
    columns = distinct_columns(rng, 4, 2)
    x = heard(rng, columns[:, :1], waveforms(rng, ["qpsk"], LENGTH))
    pulsed, clicked = x.copy(), x.copy()
    pulsed[:, 1000:1040] += 10 * columns[:, 1:] * rotation(0.3, 40)
    clicked[:, ::128] += 10 * columns[:, 1:]
    assert alignment(Samples(pulsed).pulses(), columns[:, 1]) > 0.99
    assert Samples(clicked).kept() == LENGTH - 32 and Samples(clicked).pulses() is None


def test_the_watchdog_sleeps_until_a_newcomer(rng):
    alarms = []
    for _ in range(TRIES):
        columns, sources = distinct_columns(rng, 4, 3), gaussian(rng, 3, LENGTH)
        sources[2, :2048] = 0
        alarms.append(probes.watch(heard(rng, columns, sources), columns[:, :2], 0.01))
    assert np.sum((np.array(alarms) <= 2048) | (np.array(alarms) > 2048 + 128)) <= 3


def test_the_sentry_hears_the_first_sample_of_its_own_source_only(rng):
    right = 0
    for _ in range(TRIES):
        columns, sources = distinct_columns(rng, 6, 3), rng.choice(QPSK, (3, LENGTH))
        sources[1, :3000] = sources[2, :1000] = sources[2, 2000:] = 0
        x = heard(rng, columns, sources)
        right += probes.await_return(x, columns[:, :1], 0.01, columns[:, 1]) == 3000
    assert right >= TRIES - 2


@pytest.mark.parametrize("doppler", [0, 1e-4, 5e-4])
def test_the_tracker_follows_fading_and_measures_it(rng, doppler):
    good = 0
    for _ in range(10):
        gains = air.rayleigh(rng, max(doppler, 1e-12), LENGTH, 4, 2)
        x = np.einsum("tan,nt->at", gains, rng.choice(QPSK, (2, LENGTH)))
        columns, found, misfits = probes.track(x + 0.1 * gaussian(rng, 4, LENGTH), gains[16], 0.01)
        worst = min(alignment(columns[:, k], gains[-1, :, k]) for k in range(2))
        good += worst > 0.98 and doppler / 4 <= found <= 4 * doppler and misfits < 8
    assert good >= 6


def test_the_roster_knows_columns_in_any_order_and_after_an_absence(rng):
    columns = np.linalg.qr(gaussian(rng, 4, 4))[0] + 0.1 * gaussian(rng, 4, 4)
    orders = [[0, 1], [1, 0], [2], [1, 2, 0]]
    scenes = [columns[:, order] * rotation(rng.random(), len(order)) for order in orders]
    names = probes.admit(scenes, 3)
    first = [*names[0], *names[2]]
    assert sorted(number for number, _ in first) == sorted(port for _, port in first) == [0, 1, 2]
    assert names == [[first[k] for k in order] for order in orders]


def test_the_roster_follows_a_retune(rng):
    columns = distinct_columns(rng, 6, 2)
    retuned = np.exp(2j * np.pi * rng.random((6, 1))) * columns[:, ::-1]
    before, after = probes.admit([columns, retuned], 2)
    assert after == before[::-1]
