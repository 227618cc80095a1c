"""The scoring block, in flowgraphs whose truth is known."""

import numpy as np
import pmt
import pytest
from gnuradio import amlss, blocks, channels, digital, gr
from gnuradio.amlss import metrics, signals
from hypothesis import given
from hypothesis import strategies as st
from scenes import QPSK, gaussian, rotation, waveforms
from scipy.stats import norm

GRAY = QPSK[[0, 1, 3, 2]]


def scored(sent, ports, max_items=100_000, **options):
    """The scores at the end, and the messages."""
    graph, store = gr.top_block(), blocks.message_debug()
    scorer = amlss.scorer_c(len(sent), len(ports), **options)
    for index, row in enumerate([*sent, *ports]):
        graph.connect(blocks.vector_source_c(row.tolist()), (scorer, index))
    graph.msg_connect(scorer, "scores", store, "store")
    graph.run(max_items)
    return scorer.scores(), [
        pmt.to_python(store.get_message(k)) for k in range(store.num_messages())
    ]


def late(row, samples):
    return np.r_[np.zeros(samples), row[: len(row) - samples]]


def test_it_removes_order_delay_carrier_and_gain(rng):
    s = rng.choice(GRAY, (2, 50_000))
    y = (s + gaussian(rng, *s.shape) * [[0.5], [0.03]]) * [[1e-6j], [-40]]
    ports = [late(y[1], 4000) * rotation(0.21, 50_000), gaussian(rng, 50_000), late(y[0], 7)]
    (noisy, clean), messages = scored(s, ports, constellation=GRAY)
    assert [(one.port, one.delay) for one in (noisy, clean)] == [(2, 7), (0, 4000)]
    assert (noisy.sinr_db, clean.sinr_db) == pytest.approx((6.02, 30.46), abs=0.15)
    assert (noisy.symbols, clean.symbols, clean.symbol_errors) == (49_993, 46_000, 0)
    assert noisy.bit_error_rate == pytest.approx(norm.sf(2), rel=0.1)
    assert [message["position"] for message in messages] == [16_384, 32_768]
    recent = messages[1]["recent_symbol_errors"] / messages[1]["recent_symbols"]
    assert recent == pytest.approx([2 * norm.sf(2), 0], rel=0.2)
    assert messages[1]["symbols"].tolist() == [32_768] * 2


def test_the_block_and_the_arrays_agree_however_the_streams_are_cut(rng):
    s = rng.choice(GRAY, (2, 20_011))
    y = np.array([late(row, 300) for row in s[::-1] + 0.4 * gaussian(rng, *s.shape)])
    expected = repr(metrics.score(s, y, GRAY, piece=128))
    for max_items in (13, 100_000):
        assert repr(scored(s, y, max_items, constellation=GRAY)[0]) == expected


def test_changes_of_port_are_counted_and_pauses_are_not(rng):
    s = rng.choice(GRAY, (2, 20 * 4096))
    s[0, 12 * 4096 : 15 * 4096] = 0
    y = s + 0.1 * gaussian(rng, *s.shape)
    y[:, 4 * 4096 : 8 * 4096] = y[::-1, 4 * 4096 : 8 * 4096]
    scores, _ = scored(s, y, constellation=GRAY)
    assert [(one.port, one.port_changes, one.symbol_errors) for one in scores] == [
        (0, 2, 0),
        (1, 2, 0),
    ]
    assert [one.sinr_db for one in scores] == pytest.approx([20, 20], abs=0.2)
    assert scores[0].symbols == 17 * 4096


def test_silence_is_a_loss_unless_it_is_skipped(rng):
    s = rng.choice(GRAY, (2, 20_480))
    y = s[:1] * (np.arange(20_480) >= 2048)
    (muted, portless), _ = scored(s, y, constellation=GRAY)
    assert muted.sinr_db == pytest.approx(9.54, abs=0.01)
    assert muted.symbol_error_rate == pytest.approx(0.075, rel=0.1)
    assert (portless.port, portless.sinr_db) == (-1, -150)
    assert portless.symbol_error_rate == pytest.approx(0.75, abs=0.02)
    assert scored(s, y, skip=2048)[0][0].sinr_db > 100


@pytest.mark.parametrize("piece", [64, 1000])
def test_packets_are_scored_while_they_are_sent(rng, piece):
    stream = signals.in_packets(rng, signals.transmitter(rng, "qpsk", 4), 700, 0.1)
    s = stream.take(100_000)
    (score,), _ = scored([s], [late(s, 512) + 0.1 * gaussian(rng, len(s))], piece=piece)
    assert (score.delay, score.sinr_db) == pytest.approx((512, 20), abs=0.4)


@pytest.mark.parametrize(("kind", "sps"), [("qpsk", 4), ("qpsk", 100), ("fm", 50)])
def test_a_narrow_interferer_is_not_taken_for_a_drifting_gain(rng, kind, sps):
    s, other = (signals.transmitter(rng, kind, sps).take(150_000) for _ in range(2))
    sent, ports = [s, rng.choice(GRAY, len(s))], [s + 0.1 * other, gaussian(rng, len(s))]
    scores = [scored(sent, ports, max_items)[0] for max_items in (1000, 100_000)]
    assert scores[0][0].sinr_db == pytest.approx(20, abs=0.5)
    assert repr(scores[0]) == repr(scores[1])


def test_symbols_count_at_any_scale_but_only_if_they_are_the_constellation_s(rng):
    s = np.array([0.3 * rng.choice(GRAY, 20_000), *waveforms(rng, ["shaped", "fm"], 20_000)])
    graph, scorer = gr.top_block(), amlss.scorer_c(3, 3, GRAY)
    for index, row in enumerate([*s, *(s + 0.15 * gaussian(rng, *s.shape))]):
        graph.connect(blocks.vector_source_c(row.tolist()), (scorer, index))
    graph.run()
    scaled, *others = scorer.scores()
    assert scaled.bit_error_rate == pytest.approx(norm.sf(2), rel=0.15)
    assert all(one.symbols == 0 and np.isnan(one.bit_error_rate) for one in others)
    assert scorer.report().count("does not fit the constellation") == 2


@pytest.mark.parametrize("sps", [2, 5])
def test_gnu_radio_s_modulator_and_channel(rng, sps):
    """Their pulses are not at unit power, and the channel has a clock and a carrier of its own."""
    points = digital.constellation_dqpsk()
    data = blocks.vector_source_b(rng.integers(256, size=10_000).tolist())
    modulator = digital.generic_mod(points, True, sps, excess_bw=0.35)
    power = abs(points.points()[0]) ** 2
    channel = channels.channel_model(np.sqrt(power * sps / 4), 0.003, 1.0001, [0.6 + 0.8j], 7)
    graph, scorer = gr.top_block(), amlss.scorer_c(1, 1, points.points(), sps)
    graph.connect(data, modulator, channel, (scorer, 1))
    graph.connect(modulator, scorer)
    graph.run()
    (score,) = scorer.scores()
    assert score.sinr_db == pytest.approx(10 * np.log10(4 / sps), abs=0.3)
    assert score.symbols > 39_000
    assert score.symbol_error_rate == pytest.approx(2 * norm.sf(2), rel=0.15)


def test_clocks_may_drift_apart_by_more_than_a_buffer(rng):
    graph, channel = gr.top_block(), amlss.ula_channel_cc(2, [0, 30], 20, oracle=True)
    channel.set_clock_offsets_ppm([1000, -1000])
    scorer = amlss.scorer_c(2, 2, max_delay=64)
    for index, row in enumerate(waveforms(rng, ["shaped"] * 2, 8192)):
        source, head = blocks.vector_source_c(row.tolist(), True), blocks.head(8, 10**7)
        graph.connect(source, head, (channel, index))
        graph.connect(head, (scorer, index))
        graph.connect((channel, index), blocks.null_sink(8))
        graph.connect((channel, 2 + index), (scorer, 2 + index))
    graph.run()
    best = metrics.oracle_sinr_db(channel.mixing(), 20)
    assert [one.delay for one in scorer.scores()] == pytest.approx([-9970, 10_000], abs=30)
    assert [one.sinr_db for one in scorer.scores()] == pytest.approx(best, abs=0.5)


@given(st.integers(0, 9000), st.sampled_from([1, 3]), st.integers(0, 2**32))
def test_any_bits_in_give_finite_scores(length, sps, seed):
    bits = np.random.default_rng(seed).integers(2**32, size=(3, 2 * length), dtype=np.uint32)
    rows = (bits >> seed % 3).view(np.complex64)
    for one in scored(rows[:2], rows[1:], constellation=GRAY, samples_per_symbol=sps)[0]:
        assert np.isfinite([one.delay, one.sinr_db]).all()
        assert one.symbol_errors <= one.symbols


@pytest.mark.parametrize(
    "options",
    [
        {"num_sources": 0},
        {"num_ports": 65},
        {"constellation": [1]},
        {"constellation": [1, np.nan]},
        {"samples_per_symbol": 0},
        {"excess_bw": 2},
        {"max_delay": -1},
        {"piece": 3},
        {"skip": -1},
    ],
)
def test_bad_arguments_name_the_cause(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        amlss.scorer_c(**{"num_sources": 2, "num_ports": 2, **options})
