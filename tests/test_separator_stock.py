"""The default separator between GNU Radio's own transmitters, channels and receivers."""

import numpy as np
import pytest
from air_signals import speech
from gnuradio import amlss, analog, blocks, channels, digital, gr
from lock_scenes import distinct_columns
from scenes import sinr_db
from scipy.signal import correlate

ANTENNAS, SPS = 4, 4
SCENES, MOST_FAILURES = 4, 1


def seed(rng):
    return int(rng.integers(1, 2**31))


def still_paths(rng):
    gains = distinct_columns(rng, ANTENNAS, 2)
    return [[blocks.multiply_const_cc(gain) for gain in row] for row in gains]


def run_links(rng, transmitters, paths, receivers, noise=0.05, lookahead=0):
    """Two chains of blocks send, and two receive. Gives what the last block of each gathered."""
    graph, separator = gr.top_block(), amlss.separator_cc(ANTENNAS, 2, lookahead=lookahead)
    for chain in transmitters:
        graph.connect(*chain)
    for antenna, row in enumerate(paths):
        total = blocks.add_cc()
        for port, (chain, path) in enumerate(zip(transmitters, row, strict=True)):
            graph.connect(chain[-1], path, (total, port))
        graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, noise, seed(rng)), (total, 2))
        graph.connect(total, (separator, antenna))
    for port, chain in enumerate(receivers):
        graph.connect((separator, port), *chain)
    graph.run()
    return [np.array(chain[-1].data()) for chain in receivers]


def error_rate(sent, received, piece=1000):
    """After the first quarter. Each piece is found anew, since a receiver's clock may slip."""
    if len(received) < piece:
        return 0.5
    starts = range(len(sent) // 4, len(sent) - 2 * piece, piece)
    fits = [correlate(2.0 * received - 1, 2.0 * sent[at : at + piece] - 1).max() for at in starts]
    return (1 - np.mean(fits) / piece) / 2


def worst_error_rate(rng, modulator, paths, demodulator):
    data = rng.integers(256, size=(2, 3000), dtype=np.uint8)
    offsets = rng.uniform(-1e-3, 1e-3, 2)  # radians per sample
    transmitters = [
        [blocks.vector_source_b(row.tolist()), modulator(), blocks.rotator_cc(offset)]
        for row, offset in zip(data, offsets, strict=True)
    ]
    receivers = [[demodulator(), blocks.vector_sink_b()] for _ in data]
    received = run_links(rng, transmitters, paths, receivers)
    return max(min(error_rate(np.unpackbits(row), bits) for bits in received) for row in data)


def test_qpsk_through_rayleigh_fading(rng):
    points = digital.constellation_dqpsk().base()

    def fader():
        return channels.fading_model(8, 0.0004 / SPS, False, 0, seed(rng))

    rates = [
        worst_error_rate(
            rng,
            lambda: digital.generic_mod(points, True, SPS),
            [[fader(), fader()] for _ in range(ANTENNAS)],
            lambda: digital.generic_demod(points, True, SPS),
        )
        for _ in range(SCENES)
    ]
    assert np.sum(np.greater(rates, 2e-3)) <= MOST_FAILURES, rates


@pytest.mark.parametrize("kind", ["gfsk", "gmsk"])
def test_frequency_shift_keying(rng, kind):
    options = {"sensitivity": np.pi / 2 / SPS} if kind == "gfsk" else {}
    modulator, demodulator = (getattr(digital, f"{kind}_{end}") for end in ("mod", "demod"))
    rates = [
        worst_error_rate(
            rng,
            lambda: modulator(SPS, **options),
            still_paths(rng),
            lambda: demodulator(SPS, **options),
        )
        for _ in range(SCENES)
    ]
    assert np.sum(np.greater(rates, 1e-3)) <= MOST_FAILURES, rates


def share_of_packets(rng):
    """Bursts of two lengths and paces, most of which collide. The last few are cut off."""
    packets = [rng.integers(256, size=(40, size), dtype=np.uint8) for size in (200, 260)]
    transmitters = [
        [
            blocks.vector_source_b(rows.ravel().tolist()),
            blocks.stream_to_tagged_stream(1, 1, rows.shape[1], "length"),
            digital.ofdm_tx(packet_length_tag_key="length", bps_payload=2),
            digital.burst_shaper_cc([], int(rng.integers(300, 900)), 0, False, "length"),
            blocks.multiply_const_cc(52**-0.5),
        ]
        for rows in packets
    ]
    receivers = [[digital.ofdm_rx(bps_payload=2), blocks.vector_sink_b()] for _ in packets]
    received = run_links(rng, transmitters, still_paths(rng), receivers, lookahead=2048)
    decoded = b"".join(each.astype(np.uint8).tobytes() for each in received)
    return np.mean([packet.tobytes() in decoded for rows in packets for packet in rows[:24]])


def test_colliding_ofdm_bursts(rng):
    shares = [share_of_packets(rng) for _ in range(SCENES)]
    assert np.sum(np.less(shares, 0.85)) <= MOST_FAILURES, shares


def worst_audio_db(rng):
    """Against the audio of the same radios, each pair joined by a wire."""

    def transmitter(sound):
        return [blocks.vector_source_f(sound.tolist()), analog.nbfm_tx(16000, 48000)]

    def receiver():
        return [analog.nbfm_rx(16000, 48000), blocks.vector_sink_f()]

    sounds = [0.5 * speech(rng, 96000)[::3] for _ in range(2)]
    graph, wired = gr.top_block(), [transmitter(sound) + receiver() for sound in sounds]
    for chain in wired:
        graph.connect(*chain)
    graph.run()
    offsets = 2 * np.pi * (rng.uniform(-300, -100) + np.array([0, 400])) / 48000
    transmitters = [
        [*transmitter(sound), blocks.rotator_cc(offset)]
        for sound, offset in zip(sounds, offsets, strict=True)
    ]
    heard = run_links(rng, transmitters, still_paths(rng), [receiver(), receiver()], noise=0.02)
    audio = np.array([each[8000:31000] for each in (*(c[-1].data() for c in wired), *heard)])
    audio -= audio.mean(1, keepdims=True)
    return sinr_db(audio[:2], audio[2:], audio.shape[1]).max(1).min()


def test_narrowband_fm_voices(rng):
    qualities_db = [worst_audio_db(rng) for _ in range(SCENES)]
    assert np.sum(np.less(qualities_db, 15)) <= MOST_FAILURES, qualities_db
