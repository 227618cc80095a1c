"""The envelope, spectral and non-sparse methods and the baselines, each on its own signals."""

import amlss_probes as probes
import numpy as np
import pytest
from flowgraphs import stream
from gnuradio import amlss
from gnuradio.amlss import amlss_python, metrics
from scenes import assign, held, mixed, normalised, own_carrier, scene, ula, waveforms
from scipy.stats import gennorm
from underdetermined_scenes import THREE, on_two_sensors, staggered_bands, voices


def sdr_db(sources, y):
    return metrics.sinr_db(sources, y).mean()


def gmsk(rng, length):
    steps = held(rng, [-np.pi / 8, np.pi / 8], length, 4)
    smooth = np.convolve(steps, np.hanning(9) / 4, "same")
    return own_carrier(rng, np.exp(1j * np.cumsum(smooth)), 0.02)


@pytest.mark.parametrize(
    "antennas, angles, kinds, least_db",
    [
        (2, THREE, "fm", 16),
        (2, THREE, "fsk", 13),
        (2, THREE, "psk8", 9),  # no sample predicts the next
        (3, (-50, -15, 15, 50), "fm", 15),
        (4, (0, 4), "fm", 20),
    ],
)
def test_constant_envelopes(rng, antennas, angles, kinds, least_db):
    truth = scene(rng, antennas, angles, kinds, 20, 8192)
    found = amlss.separate(truth.x, len(angles), method="constant_envelope")
    assert assign(truth.sources, found.sources)[0].mean() > least_db and found.converged


def test_gmsk_keeps_its_phase_while_it_moves(rng):
    sources = np.array([gmsk(rng, 60000) for _ in THREE])
    angles = np.add.outer(np.linspace(0, 6, 60000), THREE)
    mixing = ula(2, angles) * np.exp(0.5j * np.pi * np.sin(np.radians(angles)))[:, None]
    y = amlss.separate(mixed(rng, mixing, sources, 20).x, 3, method="constant_envelope").sources
    assert sdr_db(sources, y) > 15


@pytest.mark.parametrize("turn_deg", [0, 15])
def test_voices(rng, turn_deg):
    sources = voices()
    x, mixing, variance = on_two_sensors(rng, sources, 15, turn_deg)
    options = {"focuss": {"mixing": mixing, "noise_variance": variance}}
    sdr = {
        method: sdr_db(sources, amlss.separate(x, 3, method, **options.get(method, {})).sources)
        for method in ("overcomplete", "focuss", "nonsparse", "spectral")
    }
    assert 4 < sdr["overcomplete"] < sdr["focuss"] < sdr["nonsparse"] - 1
    assert sdr["focuss"] > 5 and sdr["spectral"] > 11


@pytest.mark.parametrize("make, least_db", [(amlss.nonsparse_ff, 6), (amlss.spectral_ff, 10)])
def test_voices_on_float_ports(rng, make, least_db):
    sources = np.tile(voices(), 2)
    block = make(2, 3)
    y = stream(block, on_two_sensors(rng, sources, 15)[0], 3)[:, block.latency() :]
    assert sdr_db(sources[:, 48000 : y.shape[1]], y[:, 48000:]) > least_db


@pytest.mark.parametrize("method, margin_db", [("nonsparse", 2), ("spectral", 5)])
def test_a_sensor_that_hears_little_but_noise(rng, method, margin_db):
    sources = voices(("hts1", "hts2"))
    x, mixing, variance = on_two_sensors(rng, sources, 17, angles=(79, 107))
    linear = sdr_db(sources, metrics.oracle(mixing[0], -10 * np.log10(variance)) @ x)
    assert sdr_db(sources, amlss.separate(x, 2, method).sources) > linear + margin_db


def test_four_overlapping_bands_on_two_antennas(rng):
    sources = staggered_bands(rng, 20000, (-0.3, -0.1, 0.1, 0.3))
    found = amlss.separate(mixed(rng, ula(2, (-50, -15, 15, 50)), sources, 15).x, 4, "spectral")
    assert sdr_db(sources, found.sources) > 11 and found.converged


def test_sources_that_are_not_sparse(rng):
    draws = [rng.laplace(size=20000), rng.choice([-1, 1], 20000), rng.normal(size=20000)]
    sources = normalised(np.array(draws))
    x = on_two_sensors(rng, sources, 20)[0]
    assert sdr_db(sources, amlss.separate(x, 3, "nonsparse").sources) > 4.4


def test_symbols_of_an_unknown_constellation(rng):
    sources = waveforms(rng, ["qpsk", "bpsk", "qpsk"], 6000)
    y = amlss.separate(mixed(rng, ula(2, THREE), sources, 20).x, 3, "nonsparse").sources
    assert sdr_db(sources, y) > 18


@pytest.mark.parametrize(
    "sensors, count, shape", [(8, 1, 1), (8, 1, 2), (8, 1, 4), (2, 3, 2), (2, 3, 4)]
)
def test_the_noise_shape_is_learned_where_the_sources_leave_it_bare(rng, sensors, count, shape):
    symbols = rng.choice([-1.0, 1.0], (count, 16000))
    mixing = np.ones((sensors, 1)) if count == 1 else [[1, 0.3, -0.6], [0.2, 0.9, 0.8]]
    noise = 0.04 * normalised(gennorm.rvs(shape, size=(sensors, 16000), random_state=rng))
    engine = amlss_python._nonsparse_engine(sensors, count, real=True)
    engine.process_record(mixing @ symbols + noise)
    assert probes.noise_shape(engine) == pytest.approx(shape, rel=0.25)


def test_the_learned_shape_beats_the_best_beamformer_in_impulsive_noise(rng):
    source = rng.uniform(-(3**0.5), 3**0.5, (1, 20000))
    x = source + 0.3 * normalised(gennorm.rvs(0.6, size=(6, 20000), random_state=rng))
    y = amlss.separate(x, 1, "nonsparse").sources
    assert sdr_db(source, y) > sdr_db(source, x.mean(0)) + 1.5


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_focuss_finds_the_sparse_solution(rng, scale):
    sources = np.eye(3)[:, rng.integers(3, size=1001)] * np.exp(2j * np.pi * rng.random(1001))
    mixing = ula(2, THREE)
    found = amlss.separate(scale * mixing @ sources, 3, "focuss", mixing=mixing, noise_variance=0)
    assert sdr_db(sources, found.sources) > 15
    np.testing.assert_allclose(found.mixing @ found.sources / scale, mixing @ sources, atol=0.01)


def test_amaris_rule_separates_as_many_sparse_sources_as_sensors(rng):
    sources = normalised(rng.laplace(size=(2, 20000)))
    x = on_two_sensors(rng, sources, 40, angles=(10, 60))[0]
    assert sdr_db(sources, amlss.separate(x, 2, "overcomplete").sources) > 14


@pytest.mark.parametrize(
    "method, options", [("overcomplete", {}), ("focuss", {"mixing": [[1, 2, 3], [1, 0, -1]]})]
)
def test_baselines_give_finite_outputs_for_any_bits(rng, method, options):
    bits = rng.integers(2**32, size=(2, 2002), dtype=np.uint32).view(np.complex64)
    for x in bits, np.zeros((2, 100)):
        found = amlss.separate(x, 3, method, **options)
        assert np.isfinite(found.sources).all() and not found.converged


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda x: amlss.separate(x, 3, "constant_envelope"), "only complex samples"),
        (lambda x: amlss.constant_envelope_cc(2, 5), "at most 4 sources"),
        (lambda x: amlss.separate(x, 3, "joint", constellation=[1j, -1j]), "pass complex samples"),
        (lambda x: amlss.separate(x, 3, "joint"), "constellation"),
        (lambda x: amlss.nonsparse_cc(2, 9), "num_sources must be from 1 to 8"),
        (lambda x: amlss.nonsparse_ff(9, 2), "num_antennas must be from 1 to 8"),
        (lambda x: amlss.spectral_cc(1, 2), "at least 2 antennas"),
        (lambda x: amlss.spectral_cc(2, 13), "num_sources must be from 1 to 12"),
        (lambda x: amlss.spectral_ff(2, 3, fft_size=500), "power of two"),
        (lambda x: amlss.separate(x, 3, "focuss"), "needs the true matrix"),
        (lambda x: amlss.separate(x, 3, "focuss", mixing=np.ones((3, 2))), r"shape \(2, 3\)"),
        (lambda x: amlss.separate(x, 3, "focuss", mixing=np.ones((5, 2, 3))), "5 matrices"),
        (lambda x: amlss.separate(x, 3, "focuss", mixing=np.zeros((2, 3))), "not all zero"),
        (lambda x: amlss.separate(x, 3, "overcomplete", learning_rate=-1), "learning_rate"),
        (lambda x: amlss.Separator(2, 3, method="overcomplete").process(x), "whole records"),
        (lambda x: amlss.spectral_cc(2, 3).set_demixing([[1, 0]] * 3), "not linear"),
    ],
)
def test_refuses_impossible_settings(rng, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(rng.normal(size=(2, 100)))


def test_the_papers_index(rng):
    sources = normalised(rng.laplace(size=(3, 5000)))
    noisy = sources + 0.5 * rng.normal(size=sources.shape)
    as_printed = np.mean((sources - normalised(noisy)) ** 2)
    shuffled = noisy[[2, 0, 1]] * [[-3], [1j], [0.01]]
    assert metrics.waveform_index(sources, shuffled) == pytest.approx(as_printed)
    assert metrics.waveform_index(sources, -sources) == pytest.approx(0, abs=1e-12)
    assert metrics.waveform_index(sources, 0 * sources) == 2
    assert metrics.waveform_index(sources, sources[:2]) == pytest.approx(2 / 3)
