import numpy as np
import pytest
from gnuradio.amlss import metrics
from scenes import QAM16, QPSK, gaussian, rotation, scene, ula
from scipy.stats import norm


def test_performance_index_of_known_systems():
    eye = np.eye(2)
    assert metrics.performance_index([[0, 3j], [-0.1, 0]], eye) == 0
    assert metrics.performance_index([[1, 0.1], [0.2, 1]], eye) == pytest.approx(0.3)
    assert metrics.performance_index(np.ones((3, 3)), np.eye(3)) == pytest.approx(2)
    assert metrics.performance_index(np.zeros((2, 2)), eye) == pytest.approx(2)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_order_phase_and_scale_are_resolved(rng, scale):
    s = rng.choice(QPSK, (3, 20_000))
    noisy = s + gaussian(rng, *s.shape) * [[0.1], [0.01], [1]]
    y = scale * (noisy * [[2j], [-1], [0.3]])[[2, 0, 1]]
    ports, sinr_db = metrics.match(s, y)
    assert ports.tolist() == [1, 2, 0]
    assert sinr_db == pytest.approx([20, 40, 0], abs=0.3)
    assert np.allclose(metrics.resolve(s, y)[1], noisy[1], atol=1e-3)


def test_no_two_sources_share_an_output(rng):
    s = rng.choice(QPSK, (2, 5000))
    assert metrics.sinr_db(s, s[[0, 0]])[1] < -20
    assert metrics.match(s, s[1]).ports.tolist() == [-1, 0]
    assert metrics.match(s, s[:0]).ports.tolist() == [-1, -1]
    assert metrics.symbol_error_rate(s, 0 * s, QPSK) == pytest.approx([0.75, 0.75], abs=0.04)


def test_pieces_forgive_a_drifting_phase(rng):
    s = rng.choice(QPSK, (1, 10_001))
    y = s * rotation(1e-4, s.shape[1])
    assert metrics.sinr_db(s, y) < -20
    assert metrics.sinr_db(s, y, piece=100) > 30
    assert metrics.symbol_error_rate(s, y, QPSK, piece=100) == 0


def test_error_rates_agree_with_theory(rng):
    gray = QPSK[[0, 1, 3, 2]]
    s = rng.choice(gray, (2, 50_000))
    y = 5j * (s + 0.5 * gaussian(rng, *s.shape))[::-1]
    bit = norm.sf(2)
    assert metrics.bit_error_rate(s, y, gray) == pytest.approx([bit] * 2, rel=0.1)
    assert metrics.symbol_error_rate(s, y, gray) == pytest.approx([2 * bit - bit**2] * 2, rel=0.1)
    binary = rng.choice([-1, 1], (1, 100_000))
    y = rng.normal(-binary, 0.5)
    assert metrics.bit_error_rate(binary, y, [-1, 1]) == pytest.approx([bit], rel=0.1)


def test_the_oracle_is_the_best_beamformer(rng):
    made = scene(rng, snr_db=0, length=50_000)
    weights, best = metrics.oracle(made.mixing, 0), metrics.oracle_sinr_db(made.mixing, 0)
    assert np.allclose(weights @ made.x, made.oracle, atol=1e-5)
    assert metrics.sinr_db(made.sources, made.oracle) == pytest.approx(best, abs=0.2)
    assert metrics.beamformer_sinr_db(weights, made.mixing, 0) == pytest.approx(best)
    assert all(metrics.beamformer_sinr_db(np.linalg.pinv(made.mixing), made.mixing, 0) < best)
    wide = ula(2, [-40, 0, 35])
    assert np.allclose(metrics.oracle(wide, np.inf), np.linalg.pinv(wide))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s: metrics.sinr_db(s, s[:, 1:]), "equally long"),
        (lambda s: metrics.sinr_db(s.T, s.T), "channels, samples"),
        (lambda s: metrics.sinr_db(s, s * np.nan), "finite"),
        (lambda s: metrics.sinr_db(s, s, piece=0), "piece"),
        (lambda s: metrics.symbol_error_rate(s, s, QAM16), "points of the constellation"),
        (lambda s: metrics.bit_error_rate(s, s, [*QPSK, 0]), "whole number of bits"),
        (lambda s: metrics.performance_index(s, s), "reverse"),
        (lambda s: metrics.oracle(s, np.nan), "snr_db"),
    ],
)
def test_bad_arguments_name_the_cause(rng, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(rng.choice(QPSK, (2, 50)))
