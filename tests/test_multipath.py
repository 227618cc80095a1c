"""Taps give one port to each transmitter, with all its echoes."""

import numpy as np
import pmt
import pytest
from flowgraphs import run, stream, tag
from gnuradio import amlss, blocks, digital, gr
from multipath_scenes import LENGTH, PAIRS, echoed, faded, shaped, sinrs_db, worst_db
from scenes import gaussian, scene, ula


@pytest.mark.parametrize(
    ("kind", "antennas", "least_db"),
    [
        ("pulse-shaped", 4, 19),
        ("pulse-shaped", 2, 10),
        ("OFDM", 4, 19),
        ("OFDM", 2, 11),
        ("OFDM under a jammer", 4, 18),
    ],
)
def test_two_transmitters_get_two_ports_and_true_claims(rng, kind, antennas, least_db):
    failures = 0
    for _ in range(4):
        sent = PAIRS[kind](rng)
        separator = amlss.Separator(antennas, antennas, 13)
        y = separator.process(echoed(rng, antennas, sent))
        status, got = separator.status(), np.max([sinrs_db(s, y) for s in sent], axis=0)
        overclaims = np.any(status.locked & (status.sinr_db > got + 4))
        failures += status.active.sum() != 2 or worst_db(sent, y) < least_db or overclaims
    assert failures <= 1


@pytest.mark.parametrize(
    ("kind", "doppler", "least_db"),
    [("pulse-shaped", 4e-6, 16), ("OFDM", 4e-5, 12), ("OFDM under a jammer", 4e-6, 16)],
)
def test_stock_selective_fading_is_followed(rng, kind, doppler, least_db):
    def trial():
        sent = PAIRS[kind](rng)
        return worst_db(
            sent[:1], stream(amlss.separator_cc(4, 2, 9), faded(rng, 4, sent, doppler), 2)
        )

    assert any(trial() > least_db for _ in range(2))


def test_stock_ofdm_packets_survive_a_jammer_with_an_echo(rng):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(
        blocks.vector_source_b(rng.integers(256, size=100 * 96).tolist()),
        blocks.stream_to_tagged_stream(1, 1, 96, "length"),
        digital.ofdm_tx(packet_length_tag_key="length", bps_payload=2),
        sink,
    )
    graph.run()
    sent = np.array(sink.data()) / np.std(sink.data())
    jammer = 10 * gaussian(rng, len(sent))
    x = ula(4, [0, 30, -40]) @ [sent, jammer, 0.5 * np.roll(jammer, 3)]
    y = stream(amlss.separator_cc(4, 1, 9), x + 0.1 * gaussian(rng, *x.shape), 1)[0]
    graph, packets = gr.top_block(), blocks.vector_sink_b()
    graph.connect(blocks.vector_source_c(y.tolist()), digital.ofdm_rx(bps_payload=2), packets)
    graph.run()
    assert len(packets.data()) >= 88 * 96


def test_a_newcomer_and_a_pause_leave_each_its_port(rng):
    sent = np.array([shaped(rng, 3 * LENGTH) for _ in range(2)])
    sent[0, LENGTH : 2 * LENGTH] = sent[1, : LENGTH // 2] = 0
    result = run(amlss.separator_cc(4, 3, 9), echoed(rng, 4, sent), 3)
    got = [sinrs_db(source, result.y, first=5 * LENGTH // 2) for source in sent]
    assert min(got[0][0], got[1][1]) > 17


def test_a_retune_is_followed(rng):
    sent = PAIRS["pulse-shaped"](rng)
    x = echoed(rng, 4, sent)
    x[:, 20_000:] *= np.exp(2j * np.pi * rng.random((4, 1)))
    tags = [tag(0, "rx_freq", 1e8), tag(20_000, "rx_freq", 2e8)]
    assert worst_db(sent, run(amlss.separator_cc(4, 2, 9), x, 2, tags=tags).y) > 17


def test_the_rest_holds_no_source_and_noise_no_port(rng):
    x = echoed(rng, 4, PAIRS["pulse-shaped"](rng))
    assert np.var(amlss.separate(x, num_taps=9).rest[100:-100]) < 0.05
    assert len(amlss.separate(gaussian(rng, 4, LENGTH), num_taps=9).sources) == 0


def test_loaded_weights_keep_their_ports(rng):
    sent = PAIRS["pulse-shaped"](rng)
    x = echoed(rng, 4, sent)
    result = amlss.separate(x, num_taps=9)
    command = pmt.cons(pmt.intern("demixing"), pmt.to_pmt(result.demixing[::-1].ravel()))
    y = run(amlss.separator_cc(4, 2, 9), x, 2, commands=[command]).y
    assert all(sinrs_db(s, y).argmax() != sinrs_db(s, result.sources).argmax() for s in sent)


def test_auto_takes_taps_only_for_echoes(rng):
    sent = PAIRS["OFDM"](rng)
    result = amlss.separate(echoed(rng, 4, sent), method="auto")
    assert result.demixing.shape == (2, 52) and worst_db(sent, result.sources) > 17
    for antennas in (2, 4):
        x = scene(rng, antennas, (0, 35), "shaped", length=20_000).x
        assert amlss.separate(x, method="auto").demixing.shape == (2, antennas)
