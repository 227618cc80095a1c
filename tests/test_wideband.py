"""A whole band, in flowgraphs and on arrays."""

import subprocess
import sys

import numpy as np
import pmt
import pytest
from band_scenes import LENGTH, SCENES, Band, Sender, sinr_db
from flowgraphs import run, stream, tag
from gnuradio import amlss, analog, blocks, filter, gr
from grc_files import block, compile_graph
from scenes import gaussian, rotation, ula
from test_arrays import eventful

RATE, CENTRE = 2.4e6, 446e6
THREE = [Sender(-0.2, 0.02, 25), Sender(-0.2, 0.02, 20, "fm"), Sender(0.3, 0.01, 20, "fsk")]


def tagged(tags, key):
    return [(offset, value) for offset, name, value in tags if name == key]


def in_step(separator, x, ports, decimation=1, **more):
    """Runs the block, flushed, and takes its latency out."""
    result = run(separator, np.pad(x, ((0, 0), (0, separator.latency()))), ports, **more)
    result.y = result.y[:, separator.latency() // decimation :]
    return result


@pytest.mark.parametrize("name", SCENES)
def test_each_transmitter_of_a_record_gets_one_row(rng, name):
    lost, miscounts, total = 0, 0, 0
    for _ in range(2):
        band = Band(rng, 5, SCENES[name](rng))
        result = amlss.separate(band.x, method="wideband")
        lost += np.sum(band.losses_db(result.sources) > 3)
        miscounts += abs(len(result.sources) - len(band.senders))
        total += len(band.senders)
    most = total // 2 if name in ("overlapping", "narrowest") else 1 + total // 10
    assert lost <= most and miscounts <= most


def test_a_record_s_bands_columns_and_claims(rng):
    band = Band(rng, 4, THREE)
    result = amlss.separate(band.x, method="wideband")
    ports, got, _ = band.judge(result.sources)
    assert result.converged and len(result.sources) == 3
    for sender, port, column in zip(THREE, ports, band.mixing.T, strict=True):
        centre, width = result.bands[port]
        assert abs(centre - sender.centre) < sender.width / 8 and 0.5 < width / sender.width < 1.5
        assert sinr_db(column, result.mixing[:, port]) > 22
    assert np.all(result.band_sinr_db[ports] < got + 4)
    assert np.mean(abs(result.sources) ** 2, axis=1) == pytest.approx(1, abs=0.2)


def test_noise_and_dc_get_no_port(rng):
    x = gaussian(rng, 4, LENGTH) * [[1], [2], [0.5], [1]] + 3 * gaussian(rng, 4, 1)
    assert len(amlss.separate(x, method="wideband").sources) == 0


def test_the_block_keeps_a_port_through_a_pause_and_tags_it(rng):
    pausing = Sender(0.1, 0.03, 25, on=((0.1, 0.35), (0.65, 0.9)))
    band = Band(rng, 3, [pausing, Sender(-0.3, 0.03, 25, on=((0.45, 1),))], 2 * LENGTH)
    separator = amlss.wideband_cc(3, 4, 1, RATE, CENTRE)
    result = in_step(separator, band.x, 4, status=True)
    assert band.losses_db(result.y).max() < 2 and not result.y[2:].any()
    assert {value for _, value in tagged(result.tags[0], "source_id")} == {0}
    start, _ = tagged(result.tags[0], "source_start")[0]
    assert -0.03 < (start - separator.latency()) / (2 * LENGTH) - 0.1 < 0.002
    expected = CENTRE + RATE * np.array([0.1, -0.3])
    assert [tagged(t, "source_freq")[0][1] for t in result.tags[:2]] == pytest.approx(
        expected, abs=1e4
    )
    assert result.statuses[-1]["frequencies"][:2] == pytest.approx(expected, abs=1e4)


def test_a_transmitter_is_heard_again_after_its_channel_has_closed(rng):
    turns = (0.02, 0.1), (0.45, 0.53), (0.9, 0.98)
    band = Band(rng, 2, [Sender(0.2, 0.06, 25, "fsk", turns)], 5 * LENGTH)
    y = in_step(amlss.wideband_cc(2, 2), band.x, 2).y
    assert band.losses_db(y[:1]) < 3


@pytest.mark.parametrize("decimation", [7, 16])
def test_a_decimated_port_is_at_0_hz_with_no_seam(rng, decimation):
    band = Band(rng, 4, THREE)
    tags = [tag(0, "rx_rate", RATE), tag(0, "rx_freq", CENTRE)]
    separator = amlss.wideband_cc(4, 3, decimation)
    result = in_step(separator, band.x, 3, decimation, tags=tags)
    best = []
    for y, found in zip(result.y, result.tags, strict=True):
        assert tagged(found, "rx_rate")[0][1] == pytest.approx(RATE / decimation)
        hertz = np.zeros(len(y))
        for at, value in tagged(found, "rx_freq"):
            hertz[max(at - separator.latency() // decimation, 0) :] = value - CENTRE
        assert min(abs(hertz[-1] / RATE - sender.centre) for sender in THREE) < 0.003
        # From the last retuning on, one oscillator and one gain give the transmitter back.
        late = np.flatnonzero(hertz == hertz[-1])[LENGTH // 16 // decimation : -100]
        sent = (band.sources * rotation(-hertz[-1] / RATE, LENGTH))[:, ::decimation]
        best.append([sinr_db(one[late], y[late]) for one in sent])
    assert np.max(best, axis=0).min() > 15


def test_a_decimating_block_flushes_its_last_samples(rng):
    x, separator = Band(rng, 3, THREE[2:], LENGTH // 2).x, amlss.wideband_cc(3, 1, 8)
    separator.set_flush(True)
    y = stream(separator, x, 1)[:, separator.latency() // 8 :]
    assert y.any() and np.array_equal(y, in_step(amlss.wideband_cc(3, 1, 8), x, 1, 8).y)


def test_a_retune_keeps_each_transmitter_s_port_and_frequency(rng):
    band = Band(rng, 4, THREE[1:], 2 * LENGTH)
    x = band.x.copy()
    x[:, LENGTH:] *= rotation(-0.1, LENGTH) * np.exp(2j * np.pi * rng.random((4, 1)))
    tags = [tag(0, "rx_freq", CENTRE), tag(LENGTH, "rx_freq", CENTRE + 0.1 * RATE)]
    result = in_step(amlss.wideband_cc(4, 4, 16, RATE), x, 4, 16, tags=tags)
    assert not result.y[2:].any() and np.all(abs(result.y[:2, -3000:-1000]).mean(1) > 0.8)
    for found in result.tags[:2]:
        assert np.ptp([value for _, value in tagged(found, "source_freq")]) < 5e3


@pytest.mark.parametrize("fault", ["outage", "lost samples", "impulse", "gain step"])
def test_a_radio_s_fault_changes_no_port_and_makes_no_noise(rng, fault):
    band, at = Band(rng, 4, THREE, 2 * LENGTH), int(rng.integers(150_000, 200_000))
    x = band.x.copy()
    if fault == "outage":
        x[:, at : at + 60_000] = 0
    elif fault == "lost samples":
        x[:, at:], band.sources[:, at:] = (np.roll(v, -777, 1)[:, at:] for v in (x, band.sources))
    elif fault == "impulse":
        x[:, at] += 3000 * gaussian(rng, 4)
    else:
        x[:, at:] *= 3
    y = in_step(amlss.wideband_cc(4, 6), x, 6).y
    before = band.judge(y[:, :140_000])[0]
    band.x, band.sources = x[:, 300_000:], band.sources[:, 300_000:]
    after, got, _ = band.judge(y[:, 300_000:])
    assert list(after) == list(before) and min(got) > 17 and abs(y).max() < 8


def test_pins_choose_among_more_transmitters_than_ports(rng):
    senders = [*THREE, Sender(0.1, 0.02, 30), Sender(-0.4, 0.02, 30)]
    band = Band(rng, 4, senders, columns=ula(4, [-30, 20, 20, 0, 50]))
    separator = amlss.wideband_cc(4, 3, 1, RATE, CENTRE)
    separator.set_pinned_frequencies([CENTRE + 0.3 * RATE, CENTRE - 0.2 * RATE, CENTRE])
    pin = {"port": 1, "column": amlss.steering(amlss.linear_array(4), 20)}
    y = in_step(separator, band.x, 3, commands=[pmt.to_pmt({"pin": pin})]).y
    ports, got, _ = band.judge(y[:2])
    assert (ports[2], ports[1]) == (0, 1) and min(got[1:3]) > 18
    assert not y[2].any()


@pytest.mark.parametrize("taps", [1, 3])
@pytest.mark.parametrize("wanted", [0, 1, 2])
def test_the_separator_keeps_a_port_for_a_column(rng, wanted, taps):
    sent = np.exp(0.5j * np.pi * rng.integers(4, size=(3, 12000)))
    mixing = ula(4, [-40, 0, 35]) * [1, 3, 0.5]
    separator = amlss.separator_cc(4, 1, taps)
    separator.pin_column(0, mixing[:, wanted].tolist())
    y = in_step(separator, mixing @ sent + 0.05 * gaussian(rng, 4, 12000), 1).y
    assert sinr_db(sent[wanted, 6000:-10], y[0, 6000:-10]) > 20


def test_stock_fm_on_a_shared_channel_is_demodulated(rng):
    tones, graph, count = (700, 1100, 1700), gr.top_block(), 480_000
    channel = amlss.ula_channel_cc(3, [-30, 25, 0], 10)
    separator = amlss.wideband_cc(3, 3, 10, 480e3)
    sinks = [blocks.vector_sink_f() for _ in tones]
    for port, (tone, offset) in enumerate(zip(tones, (-100e3, -100e3, 62.5e3), strict=True)):
        graph.connect(
            analog.sig_source_f(48000, analog.GR_SIN_WAVE, tone, 0.5),
            analog.nbfm_tx(48000, 48000),
            filter.rational_resampler_ccf(10, 1),
            blocks.rotator_cc(2 * np.pi * (offset + rng.uniform(-300, 300)) / 480e3),
            blocks.head(8, count),
            (channel, port),
        )
        graph.connect((channel, port), (separator, port))
        graph.connect((separator, port), analog.nbfm_rx(48000, 48000), sinks[port])
    graph.run()
    spectra = abs(np.fft.rfft([sink.data()[-9600:] for sink in sinks])[:, 20:]) ** 2
    assert sorted(5 * (20 + spectra.argmax(1))) == list(tones)
    assert np.all(spectra.max(1) > 0.99 * spectra.sum(1))


@pytest.mark.parametrize(("antennas", "decimation"), [(1, 1), (2, 5), (4, 64)])
def test_any_bits_give_bounded_outputs_however_they_are_cut(rng, antennas, decimation):
    x = np.hstack([eventful(rng, antennas, 8000) for _ in range(16)])
    whole, cut = (
        amlss.Separator(antennas, 5, method="wideband", decimation=decimation) for _ in "ab"
    )
    y = whole.process(x)
    pieces = np.split(x, np.sort(rng.integers(x.shape[1], size=100)), axis=1)
    assert y.shape[1] == x.shape[1] // decimation and abs(y).max() < 32
    assert np.array_equal(y, np.hstack([cut.process(piece) for piece in pieces]))
    assert np.isfinite(whole.status().mixing).all() and np.isfinite(whole.status().bands).all()


def test_every_instruction_set_separates(rng, on_each_instruction_set):
    band = Band(rng, 3, THREE, LENGTH // 2)
    found = on_each_instruction_set(lambda: amlss.separate(band.x, method="wideband").sources)
    assert max(band.losses_db(y).max() for y in found.values()) < 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: amlss.wideband_cc(4, 65), "num_sources"),
        (lambda: amlss.wideband_cc(4, 4, 0), "decimation"),
        (lambda: amlss.wideband_cc(4, 4, sample_rate=0), "sample_rate"),
        (lambda: amlss.wideband_cc(4, 4).pin_frequency(4, 0), "port"),
        (lambda: amlss.separator_cc(4, 2).pin_column(0, [1, 1]), "each of the 4"),
        (lambda: amlss.Separator(4, 2).pin_frequency(0, 0.1), "wideband_cc"),
        (lambda: amlss.separate(np.ones((2, 99)), method="wideband"), "hilbert"),
    ],
)
def test_bad_settings(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_grc(rng, tmp_path, language):
    x = Band(rng, 2, THREE[1:], LENGTH // 2).x
    for name, row in zip("ab", x, strict=True):
        row.tofile(tmp_path / name)
    settings = {"num_antennas": 2, "decimation": 8, "sample_rate": 1e6, "pins": "[300e3]"}
    parts = [
        block("band", "amlss_wideband_cc", **settings),
        block("sink", "blocks_file_sink", file=tmp_path / "out"),
        *(block(name, "blocks_file_source", file=tmp_path / name, repeat=False) for name in "ab"),
    ]
    wires = [["a", "0", "band", "0"], ["b", "0", "band", "1"], ["band", "0", "sink", "0"]]
    compiled = compile_graph(tmp_path, parts, wires, output_language=language)
    assert compiled.returncode == 0, compiled.stdout
    if language == "cpp":
        assert "set_pinned_frequencies({300e3})" in (tmp_path / "graph/graph.cpp").read_text()
        return
    subprocess.run([sys.executable, tmp_path / "graph.py"], check=True)
    expected = amlss.wideband_cc(2, 4, 8, 1e6)
    expected.pin_frequency(0, 300e3)
    y = np.fromfile(tmp_path / "out", np.complex64)
    assert y.any() and np.array_equal(y, stream(expected, x, 1)[0])
