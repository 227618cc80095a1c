"""separator_cc against the beamformer that knows the channel, in still scenes."""

import numpy as np
import pytest
from flowgraphs import run, stream
from gnuradio import amlss
from scenes import (
    QPSK,
    WAVEFORMS,
    assign,
    gaussian,
    mixed,
    normalised,
    pulse_shaped,
    random_scene,
    rotation,
    scene,
    sinr_db,
    ula,
    waveforms,
)
from scipy.signal import lfilter

SETTLED = 8192


def separated(truth, ports=None):
    ports = ports or len(truth.sources)
    return stream(amlss.separator_cc(len(truth.x), ports), truth.x, ports)


@pytest.mark.parametrize("snr_db", [0, 10, 20, 30])
def test_settles_at_the_oracle(rng, snr_db):
    truth = scene(rng, snr_db=snr_db)
    y = separated(truth)
    assert truth.loss_db(y, SETTLED) < 0.2
    assert np.mean(abs(y[:, SETTLED:]) ** 2, axis=1) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "antennas, angles, lock", [(4, (-7, 15), 128), (8, (-50, -20, 5, 33), 256), (2, (-20, 25), 128)]
)
def test_locks_fast(rng, antennas, angles, lock):
    scenes = [scene(rng, antennas, angles, snr_db=20, length=lock + 256) for _ in range(12)]
    losses = [truth.loss_db(separated(truth), lock) for truth in scenes]
    assert np.median(losses) < 0.4
    assert max(losses) < 2


@pytest.mark.parametrize("kind", [kind for kind in WAVEFORMS if kind != "gaussian"])
def test_any_pair_of_signals(rng, kind):
    scenes = [scene(rng, 4, (-12, 17), kind, length=32768) for _ in range(3)]
    assert np.median([truth.loss_db(separated(truth), 16384) for truth in scenes]) < 0.4


@pytest.mark.parametrize(
    "setting",
    [
        {"angles": (10, 15), "snr_db": 20},
        {"gains": np.array([1, 100]), "snr_db": 10},
        {
            "angles": (-30, 0, 25),
            "kinds": ["qpsk", "gaussian", "fm"],
            "gains": np.array([1, 30, 1]),
        },
        {"antennas": 5, "angles": (-55, -25, 0, 24, 53), "snr_db": 20},
        {"antennas": 1, "angles": (0,)},
        {"antennas": 32, "angles": np.linspace(-60, 60, 12), "snr_db": 5},
    ],
    ids=["close", "near-far", "jammer", "square", "one antenna", "largest"],
)
def test_hard_geometries(rng, setting):
    truth = scene(rng, **setting)
    assert truth.loss_db(separated(truth), SETTLED) < 0.5


@pytest.mark.parametrize("carrier", [0, 1e-3])
def test_bpsk_on_one_carrier(rng, carrier):
    sources = waveforms(rng, ["bpsk", "bpsk"], 8192) * rotation(carrier, 8192)
    truth = mixed(rng, ula(4, (0, 20)), sources, 15)
    assert truth.loss_db(separated(truth), 2048) < 0.3


@pytest.mark.parametrize("antennas, angles", [(4, (0, 20)), (4, (0,)), (2, (0, 40))])
def test_no_noise_at_all(rng, antennas, angles):
    truth = scene(rng, antennas, angles, snr_db=200, length=4096)
    y = separated(truth, antennas)
    assert min(assign(truth.sources[:, 512:], y[:, 512:])[0]) > 40
    assert np.count_nonzero(y[:, 512:].any(axis=1)) == len(angles)


def test_two_gaussians_of_one_spectrum_are_reported_as_mixed(rng):
    truth = scene(rng, kinds="gaussian", snr_db=25)
    result = amlss.separate(truth.x)
    assert len(result.sources) == 2
    assert not result.converged and not result.locked.any()
    assert max(result.sinr_db) < 6


@pytest.mark.parametrize("kind", ["qpsk", "shaped", "fm"])
def test_more_sources_than_antennas_do_not_look_like_success(rng, kind):
    result = amlss.separate(scene(rng, 2, (-40, 0, 35), kind, snr_db=20, length=32768).x)
    assert not result.converged and min(result.sinr_db) < 8


@pytest.mark.parametrize("sps, roll_off", [(2, 0.35), (4, 0.35), (5, 1), (8, 0.5)])
@pytest.mark.parametrize("count", [2, 3])
def test_one_symbol_rate_is_not_taken_for_a_mixture(rng, count, sps, roll_off):
    for _ in range(6):
        sources = np.array([pulse_shaped(rng, QPSK, 16000, sps, roll_off) for _ in range(count)])
        truth = mixed(rng, ula(count, (0, 25, -30)[:count]), normalised(sources), 25)
        result = amlss.separate(truth.x)
        assert result.converged and min(result.sinr_db) > 18


def test_a_second_source_on_two_antennas_is_not_taken_for_the_floor(rng):
    for _ in range(150):
        truth = scene(rng, 2, kinds="shaped", snr_db=25, length=1536)
        assert truth.loss_db(amlss.Separator(2, 2).process(truth.x), 1024) < 6


def test_two_gaussians_of_different_spectra_are_separated(rng):
    poles = (0.8, 0.6j)
    sources = normalised(np.array([lfilter([1], [1, -p], gaussian(rng, 32768)) for p in poles]))
    truth = mixed(rng, ula(4, (0, 20)), sources, 12)
    block = amlss.separator_cc(4, 2)
    assert truth.loss_db(stream(block, truth.x, 2), 16384) < 1
    assert all(block.locked())


@pytest.mark.parametrize("count", range(5))
def test_counts_the_sources_and_silences_spare_ports(rng, count):
    angles = (-45, -18, 8, 40)[:count]
    x = scene(rng, 6, angles, "shaped", 8).x if count else gaussian(rng, 6, 16384)
    x = x * 10 ** rng.uniform(-0.3, 0.3, (6, 1))
    result = run(amlss.separator_cc(6, 6), x, 6, status=True)
    assert np.count_nonzero(result.y[:, 4096:].any(axis=1)) == count
    assert result.statuses[-1]["count"] == count


def test_with_too_few_ports_signals_come_before_a_jammer(rng):
    truth = scene(rng, 4, (-30, 0, 25), ["qpsk", "qpsk", "gaussian"], gains=np.array([1, 1, 10]))
    y = separated(truth, 2)
    assert min(assign(truth.sources[:2, SETTLED:], y[:, SETTLED:])[0]) > 18


@pytest.mark.parametrize("antennas", [2, 4])
@pytest.mark.parametrize("kind", ["qpsk", "qam16", "shaped", "fm"])
def test_estimates_its_sinr(rng, antennas, kind):
    truth = scene(rng, antennas, (-15, 20), kind, snr_db=20)
    block = amlss.separator_cc(antennas, 2)
    y = stream(block, truth.x, 2)
    true, ports = assign(truth.sources[:, SETTLED:], y[:, SETTLED:])
    assert all(block.locked())
    assert np.array(block.sinr_db())[ports] == pytest.approx(true, abs=2)


@pytest.mark.parametrize("snr_db", [8, 25])
def test_reports_its_matrices(rng, snr_db):
    truth = scene(rng, 4, (0, 12), snr_db=snr_db, gains=np.array([1, 3]))
    block = amlss.separator_cc(4, 2)
    y = stream(block, truth.x, 2)
    ports = assign(truth.sources, y)[1]
    mixing = np.array(block.mixing())[:, ports]
    phases = np.exp(1j * np.angle(np.sum(mixing.conj() * truth.mixing, axis=0)))
    assert abs(mixing * phases / truth.mixing - 1).max() < 0.06
    assert np.array(block.demixing()) @ truth.x[:, -8:] == pytest.approx(y[:, -8:], abs=0.02)


def test_random_arrays_and_modulations():
    losses, errors = [], []
    for seed in range(60):
        truth = random_scene(np.random.default_rng(seed))
        separator = amlss.Separator(len(truth.x), len(truth.x))
        y = separator.process(truth.x)
        losses.append(truth.loss_db(y, 16384))
        true, ports = assign(truth.sources[:, 16384:], y[:, 16384:])
        status = separator.status()
        error = np.minimum(status.sinr_db[ports], 30) - np.minimum(true, 30)
        errors += list(error[status.locked[ports]])
    assert np.median(losses) < 0.1
    assert np.percentile(losses, 90) < 1.5
    assert np.percentile(np.abs(errors), 85) < 2


@pytest.mark.parametrize("kind", ["qpsk", "shaped", "qam16", "fm"])
@pytest.mark.parametrize("offset", [0.2, 1, 10j])
def test_dc_from_the_direction_of_a_source_is_removed(rng, kind, offset):
    truth = scene(rng, 4, (0, 20), kind)
    truth.x += offset
    assert truth.loss_db(separated(truth), SETTLED) < 0.5


def test_a_carrier_at_zero_hertz_is_kept(rng):
    keyed, other = np.repeat(rng.integers(2, size=2048), 8), waveforms(rng, ["qpsk"], 16384)[0]
    truth = mixed(rng, ula(4, (0, 20)), normalised(np.array([keyed, other])), 15)
    assert truth.loss_db(separated(truth), SETTLED) < 0.5


def test_outputs_are_linear_in_the_inputs(rng):
    truth = scene(rng, snr_db=10)
    y = separated(truth)[:, -200:]
    assert (
        np.diag(
            sinr_db(np.linalg.lstsq(truth.x[:, -200:].T, y.T, None)[0].T @ truth.x[:, -200:], y)
        ).min()
        > 35
    )
