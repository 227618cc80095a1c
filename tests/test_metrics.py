import numpy as np
import pytest
from gnuradio.amlss import metrics
from scenes import QAM16, QPSK, delay, gaussian, rotation, scene, ula, waveforms
from scipy.optimize import linear_sum_assignment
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


def test_the_pairing_is_the_best_of_all(rng):
    for count, ports in rng.integers(1, 7, (20, 2)):
        s, mixing = gaussian(rng, count, 500), gaussian(rng, ports, count)
        y = mixing @ s + gaussian(rng, ports, 500)
        power = np.outer(*(np.sum(abs(rows) ** 2, axis=1) for rows in (s, y)))
        worth = -np.log(1 - abs(s.conj() @ y.T) ** 2 / power)
        best = dict(zip(*linear_sum_assignment(worth, maximize=True), strict=True))
        found = metrics.match(s, y, max_delay=0).ports
        assert found.tolist() == [best.get(source, -1) for source in range(count)]


@pytest.mark.parametrize("piece", [None, 64])
def test_each_output_may_be_late_or_early(rng, piece):
    s = rng.choice(QPSK, (3, 13_000))
    noisy = s + gaussian(rng, *s.shape) * [[0.1], [0.01], [2]]
    y = np.array([np.roll(row, lag) for row, lag in zip(noisy, (3000, -41, 700), strict=True)])
    scores = metrics.score(s, y[::-1, :-5], QPSK, piece)
    assert [(one.port, one.delay) for one in scores] == [(2, 3000), (1, -41), (0, 700)]
    assert [one.sinr_db for one in scores] == pytest.approx([20, 40, -6], abs=0.5)
    assert [one.symbols for one in scores] == [9995, 12_959, 12_295]
    assert abs(metrics.resolve(s, y, piece) - s)[1, 41:].max() < 0.06
    assert max(metrics.sinr_db(s, y, piece, max_delay=40)) < -15


def test_a_fraction_of_a_sample_is_no_error(rng):
    s = waveforms(rng, ["shaped"], 8192)
    (score,) = metrics.score(s, delay(s, 100.4) + 0.01 * gaussian(rng, *s.shape))
    assert score.delay == pytest.approx(100.4, abs=0.01)
    assert score.sinr_db == pytest.approx(40, abs=0.3)


def test_pieces_hide_neither_muting_nor_hopping_nor_noise(rng):
    s = rng.choice(QPSK, (2, 32_768))
    late = np.arange(s.shape[1]) >= 24_576
    assert metrics.sinr_db(s, s * ~late, piece=32) == pytest.approx([4.77] * 2, abs=0.01)
    for score in metrics.score(s, np.where(late, s[::-1], s), QPSK, piece=32):
        assert (score.port_changes, score.sinr_db) == (1, pytest.approx(4.77, abs=0.2))
    assert max(metrics.sinr_db(s, gaussian(rng, *s.shape), piece=16)) < -18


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
        (lambda s: metrics.sinr_db(s, s, max_delay=-1), "max_delay"),
        (lambda s: metrics.score(s, s, QPSK, samples_per_symbol=0), "samples_per_symbol"),
        (lambda s: metrics.score(s, s, [1, 1]), "twice"),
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
