"""The joint detector against the detector that knows the channel."""

from itertools import product

import numpy as np
import pytest
from flowgraphs import stream
from gnuradio import amlss
from scenes import QAM16, QPSK, assign, gaussian, mixed, normalised, rotation, ula
from underdetermined_scenes import THREE

BPSK = np.array([1, -1], complex)
PSK8 = np.exp(0.25j * np.pi * np.arange(8))


def transmit(rng, antennas, angles, points, snr_db, offset=0.0, length=6000):
    """The symbols, each source's carrier and the scene."""
    symbols = rng.choice(points, (len(angles), length))
    carriers = np.array([rotation(rng.uniform(-offset, offset), length) for _ in angles])
    carriers *= np.exp(2j * np.pi * rng.random((len(angles), 1)))
    return symbols, carriers, mixed(rng, ula(antennas, angles), symbols * carriers, snr_db)


def error_rate(symbols, y, points):
    y = y[assign(symbols, y)[1]]
    y = y * np.exp(1j * np.angle(np.sum(symbols * y.conj(), axis=1, keepdims=True)))
    return np.mean(points[abs(y[..., None] - points).argmin(-1)] != symbols)


def informed_error_rate(symbols, carriers, scene, points, span):
    joint = np.array(list(product(points, repeat=len(symbols)))).T
    decided = [
        joint[:, np.sum(abs(x[:, None] - scene.mixing * turn @ joint) ** 2, axis=0).argmin()]
        for x, turn in zip(scene.x.T[span], carriers.T[span], strict=True)
    ]
    return np.mean(np.transpose(decided) != symbols[:, span])


@pytest.mark.parametrize(
    "antennas, angles, points, snr_db, offset",
    [
        (2, THREE, QPSK, 10, 0),
        (2, THREE, QPSK, 18, 1e-3),
        (2, (-55, -20, 10, 45), QPSK, 18, 1e-4),
        (4, (-60, -33, -10, 10, 30, 55), QPSK, 11, 0),
        (2, (-55, -20, 10, 45), BPSK, 12, 1e-4),
        (2, THREE, PSK8, 20, 1e-4),
        (2, THREE, normalised(QAM16), 26, 0),
        (1, (0,), QPSK, 10, 1e-4),
    ],
)
def test_errs_as_little_as_the_informed_detector(rng, antennas, angles, points, snr_db, offset):
    symbols, carriers, scene = transmit(rng, antennas, angles, points, snr_db, offset)
    block = amlss.joint_detector_cc(antennas, len(angles), points.tolist())
    y = stream(block, scene.x, len(angles))
    span = slice(4000, None)
    best = informed_error_rate(symbols, carriers, scene, points, span)
    assert error_rate(symbols[:, span], y[:, span], points) <= 1.5 * best + 0.003
    assert all(block.locked())


def test_beats_the_best_beamformer_on_close_sources(rng):
    """By how much depends on the sources' phases, so several are drawn."""
    rates = np.zeros(2)
    for _ in range(8):
        symbols, _, scene = transmit(rng, 4, (0, 3), QPSK, 14, length=3000)
        y = amlss.separate(scene.x, 2, method="joint", constellation=QPSK).sources
        rates += error_rate(symbols, y, QPSK), error_rate(symbols, scene.oracle, QPSK)
    assert rates[0] < 0.8 * rates[1]


def test_leaves_a_false_optimum(rng):
    """Many starts on these sources end in one; none may last."""
    for _ in range(12):
        symbols, _, scene = transmit(rng, 2, (-50, -15, 15, 50), BPSK, 20, length=4000)
        y = amlss.Separator(2, 4, method="joint", constellation=BPSK).process(scene.x)
        assert error_rate(symbols[:, 3000:], y[:, 3000:], BPSK) < 0.02


def test_a_source_that_pauses_returns_to_its_port(rng):
    symbols = rng.choice(QPSK, (3, 30000))
    symbols[1, 6000:18000] = 0
    separator = amlss.Separator(2, 3, method="joint", constellation=QPSK)
    y = separator.process(mixed(rng, ula(2, THREE), symbols, 22).x)
    ports = assign(symbols[:, 4000:6000], y[:, 4000:6000])[1]
    sinr_db, later_ports = assign(symbols[:, 24000:], y[:, 24000:])
    assert list(later_ports) == list(ports) and min(sinr_db) > 12
    assert not y[ports[1], 14000:18000].any()
    assert [e.appeared for e in separator.events if e.port == ports[1]][-2:] == [False, True]


def test_outputs_lie_on_the_given_points(rng):
    symbols, _, scene = transmit(rng, 2, (0, 30), normalised(QAM16), 30, length=2000)
    found = amlss.separate(scene.x, 2, method="joint", constellation=QAM16)
    assert abs(found.sources[..., None] - QAM16).min(-1).max() < 0.01
    assert np.mean(abs(scene.x - found.mixing @ found.sources) ** 2) < 0.01


@pytest.mark.parametrize("points", [QPSK, PSK8])
def test_impulses_in_a_clean_scene_spoil_only_their_own_symbols(rng, points):
    """With so little noise, their metrics lose all precision."""
    symbols, _, scene = transmit(rng, 3, THREE, points, 60)
    hit = np.arange(6000) % 97 == 0
    x = scene.x + hit * np.logspace(0, 6, 6000) * gaussian(rng, 3, 6000)
    y = amlss.Separator(3, 3, method="joint", constellation=points).process(x)
    clean = ~hit & (np.arange(6000) > 2000)
    assert abs(y).max() < 1.01 and error_rate(symbols[:, clean], y[:, clean], points) == 0


def test_real_symbols_on_real_sensors(rng):
    symbols = rng.choice([1.0, -1.0], (3, 3000))
    x = [[1, 0.3, -0.6], [0.2, 0.9, 0.8]] @ symbols + 0.05 * rng.normal(size=(2, 3000))
    y = amlss.separate(x, 3, method="joint", constellation=[1, -1]).sources
    assert np.isrealobj(y) and error_rate(symbols, y, BPSK) < 0.01


def test_a_jammer_is_taken_for_noise(rng):
    symbols, _, scene = transmit(rng, 3, THREE, QPSK, 20, length=4000)
    x = scene.x + 3 * ula(3, [-70]) * gaussian(rng, 4000)
    y = amlss.separate(x, 3, method="joint", constellation=QPSK).sources
    assert error_rate(symbols, y, QPSK) < 0.02


@pytest.mark.parametrize(
    "num_sources, points, cause",
    [
        (7, QPSK, "4096 joint symbols"),
        (4, QAM16, "4096 joint symbols"),
        (2, [], "at least 2 points"),
        (2, [1, 1], "twice"),
        (2, [1, np.nan], "finite"),
        (2, [100, -100], "scale them down"),
        (0, QPSK, "num_sources"),
    ],
)
def test_refuses_impossible_settings(num_sources, points, cause):
    with pytest.raises(ValueError, match=cause):
        amlss.joint_detector_cc(2, num_sources, list(points))
