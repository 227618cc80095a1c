"""The simulator's fading and its oracle, against the textbook."""

import subprocess
import sys

import numpy as np
import pytest
from flowgraphs import stream
from gnuradio import amlss, blocks, gr
from gnuradio.amlss import metrics
from grc_files import block, compile_graph
from scenes import QPSK, gaussian, rayleigh_ber, ula
from scipy import special, stats

# 3GPP TS 36.101, annex B.2.1: each tap's delay in nanoseconds, and its power in dB.
PROFILES = {
    "EPA": {0: 0, 30: -1, 70: -2, 90: -3, 110: -8, 190: -17.2, 410: -20.8},
    "EVA": {0: 0, 30: -1.5, 150: -1.4, 310: -3.6, 370: -0.6, 710: -9.1, 1090: -7,
            1730: -12, 2510: -16.9},
    "ETU": {0: -1, 50: -1, 120: -1, 200: 0, 230: 0, 500: 0, 1600: -3, 2300: -5, 5000: -7},
}  # fmt: skip


def fading(rng, antennas, angles, *settings, snr_db=np.inf, kind=amlss.Channel, **options):
    channel = kind(antennas, angles, snr_db, seed=int(rng.integers(2**62)), **options)
    channel.set_fading(*settings)
    return channel


def gains(channel, length):
    return channel.process(np.ones((1, length), np.complex64))


@pytest.mark.parametrize(
    ("antennas", "snrs_db"), [(1, [0, 10, 20]), (2, [0, 6, 12]), (4, [-4, 0, 4])]
)
def test_one_link_s_bit_errors_lie_on_the_textbook_curve(rng, antennas, snrs_db):
    sent = rng.choice(QPSK, 9973).tolist()
    for snr_db in snrs_db:
        channel = fading(
            rng, antennas, [0], [2e-3], snr_db=snr_db, kind=amlss.ula_channel_cc, oracle=True
        )
        graph, scorer = (
            gr.top_block(),
            amlss.scorer_c(1, 1, QPSK[[0, 1, 3, 2]], max_delay=0, piece=32),
        )
        head = blocks.head(gr.sizeof_gr_complex, 2_000_000)
        graph.connect(blocks.vector_source_c(sent, True), head, channel)
        for antenna in range(antennas):
            graph.connect((channel, antenna), blocks.null_sink(gr.sizeof_gr_complex))
        graph.connect(head, scorer)
        graph.connect((channel, antennas), (scorer, 1))
        graph.run()
        assert scorer.scores()[0].bit_error_rate == pytest.approx(
            rayleigh_ber(snr_db, antennas), rel=0.15
        )


def test_each_source_has_clarke_s_spectrum_at_its_own_doppler(rng):
    for source, doppler in enumerate(dopplers := [2e-3, 7e-3]):
        sent = np.outer(np.eye(2)[source], np.ones(1 << 17))
        h = fading(rng, 8, [0, 0], dopplers).process(sent)
        correlation = np.fft.ifft(np.mean(abs(np.fft.fft(h)) ** 2, axis=0)) / h.shape[1]
        lags = np.arange(int(3 / doppler))
        assert abs(correlation[lags] - special.j0(2 * np.pi * doppler * lags)).max() < 0.06
        crossings = np.mean(np.diff(abs(h) > 0.5)) / 2
        assert crossings == pytest.approx(
            np.sqrt(2 * np.pi) * doppler * 0.5 * np.exp(-0.25), rel=0.08
        )


@pytest.mark.parametrize("k", [0, 1, 10])
def test_the_level_has_rice_s_distribution_round_the_steady_path(rng, k):
    h = gains(fading(rng, 8, [25], [0.02], [k]), 50_000)[:, ::10]
    levels = stats.rice(np.sqrt(2 * k), scale=np.sqrt(0.5 / (k + 1)))
    assert stats.kstest(abs(h).ravel(), levels.cdf).statistic < 0.02
    assert abs(h.mean(1) - np.sqrt(k / (k + 1)) * ula(8, [25])[:, 0]).max() < 0.15


@pytest.mark.parametrize("spread", [0, 5, 30, np.inf])
def test_the_spread_sets_the_correlation_between_antennas(rng, spread):
    draws = np.hstack([gains(fading(rng, 4, [40], [0.2], [], [spread]), 3000) for _ in range(8)])
    expected = np.eye(4)
    if spread < np.inf:
        deviations = stats.laplace.ppf(np.linspace(0, 1, 2001)[1:-1]) / np.sqrt(2)
        rays = ula(4, 40 + spread * deviations)
        expected = rays @ rays.conj().T / len(deviations)
    assert abs(draws @ draws.conj().T / draws.shape[1] - expected).max() < 0.06


@pytest.mark.parametrize("name", PROFILES)
def test_a_delay_profile_has_the_standard_s_taps(rng, name):
    channel = fading(rng, 8, [0], [], [])
    channel.set_sample_rate(100e6)
    channel.set_delay_profiles([name.lower()])
    channel.set_fading([1e4])
    responses = []
    for _ in range(150):
        responses.append(channel.process(np.eye(1, 512)))
        channel.skip(100_000)
    powers = np.mean(abs(np.vstack(responses)) ** 2, axis=0)
    expected = 10 ** (np.array(list(PROFILES[name].values())) / 10)
    assert (10 * np.flatnonzero(powers)).tolist() == list(PROFILES[name])
    assert powers[powers > 0] == pytest.approx(expected / expected.sum(), rel=0.15)


def test_echoes_fade_on_their_own_and_a_steady_source_does_not(rng):
    channel = fading(rng, 2, [0, 30], [0.05], [0, np.inf])
    channel.set_echoes([(0, 10, 1, 0.5), (1, -20, 1, 0.5)])
    x = channel.process(np.tile(np.eye(4)[::2], 20_000)).reshape(2, -1, 4)
    paths = x[0, :, :2].T
    assert abs(paths @ paths.conj().T / paths.shape[1] - np.diag([1, 0.25])).max() < 0.1
    assert np.var(abs(paths[1])) > 0.04
    assert np.allclose(x[..., 2:], (ula(2, [30, -20]) * [1, 0.5])[:, None], atol=1e-5)


def test_a_new_doppler_goes_on_from_the_same_gains(rng):
    channel, parts = fading(rng, 3, [0], [1e-3]), []
    for doppler in (1e-3, 0, 2e-3, 1e-5):
        channel.set_fading([doppler])
        exact = channel.mixing()
        parts.append(gains(channel, 777))
        assert np.allclose(parts[-1][:, :1], exact, atol=5e-4)
    assert abs(np.diff(np.hstack(parts))).max() < 0.05
    assert not np.diff(parts[1]).any()
    channel.set_fading([])
    assert np.allclose(gains(channel, 5), 1)


def test_fading_is_as_smooth_after_ten_billion_samples():
    walked, skipped = (fading(np.random.default_rng(0), 2, [0], [3e-3]) for _ in range(2))
    walked.skip(10**10)
    skipped.skip(10**10 + 1001)
    h = gains(walked, 2000)
    assert np.allclose(h[:, 1001:], gains(skipped, 999), atol=1e-6)
    assert abs(np.diff(h, 2)).max() < 2e-3


@pytest.mark.parametrize(("antennas", "snr_db"), [(1, 30), (2, 0), (2, 40), (5, 10), (5, np.inf)])
def test_the_oracle_is_the_least_error_beamformer_at_every_sample(
    rng, antennas, snr_db, on_each_instruction_set
):
    def make(kind=amlss.Channel, snr_db=snr_db):
        channel = fading(
            np.random.default_rng(1),
            antennas,
            [0, 20, -50],
            [4e-3],
            snr_db=snr_db,
            kind=kind,
            oracle=True,
        )
        channel.set_source_gains_db([0, 20, -3])
        return channel

    s = gaussian(rng, 3, 333)
    columns = [make(snr_db=np.inf).process(np.outer(one, np.ones(333))) for one in np.eye(3)]
    mixings = np.transpose(columns, (2, 1, 0))[:, :antennas]
    results = on_each_instruction_set(lambda: make().process(s))
    for y in [*results.values(), stream(make(amlss.ula_channel_cc), s, antennas + 3, 7)]:
        expected = [
            metrics.oracle(a, snr_db) @ x for a, x in zip(mixings, y[:antennas].T, strict=True)
        ]
        assert abs(y[antennas:] - np.transpose(expected)).max() < 2e-3


def test_the_oracle_knows_echoes_and_is_spared_the_receivers_flaws(rng):
    s, channel = gaussian(rng, 1, 5000), amlss.Channel(4, [0], 60, oracle=True)
    channel.set_echoes([(0, 30, 2, 0.7), (0, -30, 0, 0.5j)])
    channel.set_antenna_gains_db([0, -np.inf, 40, -40])
    channel.set_antenna_delays([0, 3.5, 9, 0])
    channel.set_dc_offsets([1])
    channel.set_adc([0.1], [2])
    (score,) = metrics.score(s, channel.process(s)[4:])
    assert score.delay == channel.latency() == 16
    assert score.sinr_db > 55


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ([[70]], "sample rate"),
        ([[-1e-3]], "dopplers"),
        ([[0, 0, 0]], "dopplers"),
        ([[0], [-1]], "k_factors"),
        ([[0], [], [np.nan]], "spreads_deg"),
    ],
)
def test_bad_fading_names_the_cause(rng, settings, cause):
    with pytest.raises(ValueError, match=cause):
        fading(rng, 2, [0, 20], *settings)


def test_grc_takes_hertz_and_seconds_and_scores_the_oracle(rng, tmp_path):
    sent = rng.choice(QPSK, (1, 9000)).astype(np.complex64)
    sent.tofile(tmp_path / "sent")
    settings = {"samp_rate": 2e6, "dopplers": 70, "k_factors": 2, "spreads_deg": 10}
    settings |= {"delay_profile": "EVA", "carrier_offsets": 500, "antenna_delays": 2e-6}
    settings |= {"clock_offsets_ppm": 0, "iq_phases_deg": 3, "full_scales": 4, "adc_bits": 12}
    graph = [
        block("sent", "blocks_file_source", file=tmp_path / "sent", repeat=False),
        block(
            "channel", "amlss_ula_channel_cc", num_antennas=1, angles_deg=9, oracle=True, **settings
        ),
        block("heard", "blocks_file_sink", file=tmp_path / "heard"),
        block("judge", "amlss_scorer_c", num_sources=1, num_ports=1),
    ]
    connections = [
        ["sent", "0", "channel", "0"],
        ["channel", "0", "heard", "0"],
        ["sent", "0", "judge", "0"],
        ["channel", "1", "judge", "1"],
    ]
    for language in ("cpp", "python"):
        compiled = compile_graph(tmp_path, graph, connections, output_language=language)
        assert compiled.returncode == 0, compiled.stdout
    code = (tmp_path / "graph" / "graph.cpp").read_text()
    assert "set_fading({70}, {2}, {10})" in code
    assert "scorer_c::make(1, 1, {}, 1, 0.35, 4096, 0, 0, true)" in code
    printed = subprocess.check_output([sys.executable, tmp_path / "graph.py"], text=True)

    channel = amlss.Channel(1, [9], oracle=True)
    channel.set_sample_rate(2e6)
    channel.set_fading([70], [2], [10])
    channel.set_delay_profiles(["EVA"])
    channel.set_carrier_offsets([500])
    channel.set_antenna_delays([2e-6])
    channel.set_clock_offsets_ppm([0])
    channel.set_iq_imbalance([], [3])
    channel.set_adc([4], [12])
    heard, oracle = channel.process(sent)
    assert np.array_equal(np.fromfile(tmp_path / "heard", np.complex64), heard)
    assert printed.startswith("judge:")
    assert f" {metrics.sinr_db(sent, oracle, piece=128)[0]:.2f} " in printed
