"""Compiles every example with grcc, and runs it without a display."""

import gc
import importlib
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
import yaml
from gnuradio import amlss, blocks, gr
from gnuradio.amlss import cli
from scipy.io import wavfile
from test_receiver import mer_db, receive

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.grc"))
PATIENCE_S = 30
# Stands in for gr-krakensdr's block, with its parameters.
KRAKEN_SOURCE = yaml.dump(
    {
        "id": "krakensdr_krakensdr_source",
        "label": "Stand-in",
        "parameters": [
            {"id": name, "label": name, "dtype": "string" if name == "ipAddr" else "raw"}
            for name in ("ipAddr", "port", "ctrlPort", "numChannels", "freq", "gain", "debug")
        ],
        "outputs": [{"domain": "stream", "dtype": "complex", "multiplicity": "${ numChannels }"}],
        "templates": {"make": "None"},
        "file_format": 1,
    }
)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    command = [sys.executable, shutil.which("grcc"), "-o", folder, *EXAMPLES]
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    (folder / "kraken.block.yml").write_text(KRAKEN_SOURCE)
    environment["GRC_BLOCKS_PATH"] = f"{os.environ.get('GRC_BLOCKS_PATH', '')}:{folder}"
    subprocess.run(command, check=True, env=environment)
    return folder


@pytest.fixture
def load(compiled, qt, monkeypatch):
    monkeypatch.syspath_prepend(compiled)
    yield lambda name, **parameters: getattr(importlib.import_module(name), name)(**parameters)
    gc.collect()  # else its widgets die later, in any thread or in the middle of an event


@pytest.fixture(scope="module")
def qt():
    from PyQt5 import QtWidgets

    return QtWidgets.QApplication.instance() or QtWidgets.QApplication([])


@pytest.fixture
def running(qt):
    """Starts a flowgraph, and gives a function that waits for a condition."""

    def until(condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline
            qt.processEvents()
            time.sleep(0.02)

    @contextmanager
    def start(graph):
        graph.start()
        graph.show()
        try:
            yield until
        finally:
            graph.stop()
            graph.wait()
            graph.hide()

    return start


class Tap:
    """Keeps `count` samples of some outputs, after the first `skip`."""

    def __init__(self, graph, block, ports, skip=30_000, count=8000):
        self.count, self.sinks = count, [blocks.vector_sink_c() for _ in range(ports)]
        for port, sink in enumerate(self.sinks):
            graph.connect((block, port), blocks.skiphead(gr.sizeof_gr_complex, skip), sink)

    def full(self):
        return min(sink.nitems_read(0) for sink in self.sinks) >= self.count

    def samples(self):
        return np.array([sink.data()[: self.count] for sink in self.sinks])


def qpsk_mer_db(y):
    """At any phase, which may differ from piece to piece."""
    pieces = y.reshape(-1, 500)
    turns = np.angle(-np.sum(pieces**4, axis=1, keepdims=True)) / 4
    return mer_db((pieces * np.exp(-1j * turns)).ravel())


def shows(graph, *angles, within=1):
    found = sorted(graph.monitor.plot.bearings_deg.values())
    return len(found) == len(angles) and np.allclose(found, sorted(angles), atol=within)


def test_every_example_compiles(compiled):
    assert len(EXAMPLES) >= 8
    for example in EXAMPLES:
        compile((compiled / f"{example.stem}.py").read_text(), example.name, "exec")


@pytest.mark.parametrize("constellation", ["", "qpsk.points()"])
def test_grc_refuses_a_joint_detector_without_a_constellation_object(tmp_path, constellation):
    (example,) = [path for path in EXAMPLES if path.stem == "three_on_two"]
    graph = yaml.safe_load(example.read_text())
    (detector,) = [block for block in graph["blocks"] if block["name"] == "separator"]
    detector["parameters"]["constellation"] = constellation
    (tmp_path / example.name).write_text(yaml.dump(graph))
    command = [sys.executable, shutil.which("grcc"), "-o", tmp_path, tmp_path / example.name]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode and "points" in ended.stdout + ended.stderr


def test_live_separation_follows_its_sliders(load, running):
    graph = load("live_separation")
    tap = Tap(graph, graph.separator, 2)
    with running(graph) as until:
        until(lambda: tap.full() and shows(graph, 0, 20))
        graph.set_angle(-35)
        graph.set_snr_db(25)
        until(lambda: shows(graph, 0, -35, within=0.2) and min(graph.separator.sinr_db()) > 28)
    assert min(map(qpsk_mer_db, tap.samples())) > 19
    assert [row.state.text() for row in graph.monitor.rows] == ["locked"] * 2
    plot = graph.monitor.plot
    for port, other in ((0, 1), (1, 0)):
        assert np.interp(plot.bearings_deg[other], plot.angles_deg, plot.patterns_db[port]) < -25


def test_paper_scene(load, running):
    graph = load("paper_scene")
    names = ("printed", "natural_gradient", "easi", "residual", "separator")
    taps = [Tap(graph, getattr(graph, name), 2) for name in names]
    with running(graph) as until:
        until(lambda: all(tap.full() for tap in taps))
    *printed, residual, separator = (min(map(qpsk_mer_db, tap.samples())) for tap in taps)
    assert 8 < min(printed) <= max(printed) < residual - 2
    assert separator > max(residual - 0.2, 19.5)


def test_packets_are_decoded_as_well_as_behind_the_oracle(load, running):
    graph = load("packets")
    antennas = Tap(graph, graph.channel, 4, skip=0, count=120_000)
    ports = Tap(graph, graph.separator, 2, skip=0, count=120_000)
    sent = Tap(graph, graph.own_clock_0, 1)
    checkers = (graph.checker_0, graph.checker_1)
    with running(graph) as until:
        until(lambda: min(checker.packets for checker in checkers) >= 5)
        early = [(checker.bad_packets, checker.bit_errors) for checker in checkers]
        until(lambda: min(checker.packets for checker in checkers) >= 150 and ports.full())
    assert sorted(checker.text for checker in checkers) == sorted(graph.messages)
    assert [(checker.bad_packets, checker.bit_errors) for checker in checkers] == early
    power = np.mean(abs(sent.samples()) ** 2) * 10 ** (graph.unit_power_db / 10)
    assert power == pytest.approx(1, abs=0.1)

    oracle = amlss.metrics.oracle(graph.channel.mixing(), graph.snr_db) @ antennas.samples()
    ours, best = (
        [mer_db(receive(y)[1][2000:]) for y in rows] for rows in (ports.samples(), oracle)
    )
    assert min(ours) > max(min(best) - 0.5, 24)


def test_jammer_is_nulled_while_the_source_moves(load, running):
    graph = load("jammer")
    tap = Tap(graph, graph.separator, 3, count=100_000)
    with running(graph) as until:
        until(lambda: tap.full() and shows(graph, *graph.channel.angles(), within=2))
        graph.set_jammer_on(False)
        until(lambda: shows(graph, graph.channel.angles()[0], within=2))
    assert graph.channel.angles()[0] > -9
    assert max(qpsk_mer_db(y) for y in tap.samples() if y.any()) > 18


def test_three_sources_on_two_antennas(load, running):
    graph = load("three_on_two")
    readers = [getattr(graph, f"reader_{k}") for k in range(3)]
    with running(graph) as until:
        until(lambda: min(reader.lines for reader in readers) > 100)
        until(lambda: sorted(reader.text for reader in readers) == sorted(graph.messages))
        until(lambda: [row.state.text() for row in graph.monitor.rows] == ["locked"] * 3)


def test_direction_finding_after_calibration(load, running):
    graph = load("direction_finding")
    with running(graph) as until:
        until(lambda: "uncalibrated" in [row.bearing.text() for row in graph.monitor.rows])
        graph.calibrate.click()
        until(lambda: shows(graph, 30))
        graph.set_second_on(True)
        until(lambda: shows(graph, 30, -110))
    assert np.degrees(np.angle(graph.bearings.calibration()[1])) == pytest.approx(75, abs=2)


def test_whole_band_saves_the_voice_that_is_picked(load, running, in_an_empty_folder):
    def is_on_port_0(megahertz, angle):
        row = graph.monitor.rows[0] if graph.monitor.rows else None
        bearing = row and row.history[-1].bearing_deg
        hertz = graph.separator.frequencies()[0]
        return bearing and abs(bearing - angle) < 2 and abs(hertz - 1e6 * megahertz) < 2e3

    graph = load("whole_band")
    with running(graph) as until:
        for pick, place in enumerate([(152.95, 40), (152.95, 200), (153.025, 290)]):
            graph.set_pick(pick)
            until(lambda place=place: is_on_port_0(*place))
    graph.recording.close()
    sound = wavfile.read("voice.wav")[1].astype(float)
    power = abs(np.fft.rfft(sound)) ** 2
    assert power[: len(power) // 8].sum() > 0.9 * power.sum() > 0  # below 3 kHz


def test_the_usrp_s_channels_are_tuned_at_one_instant(compiled, monkeypatch):
    monkeypatch.syspath_prepend(compiled)
    tuner, radio = importlib.import_module("uhd_template_tuner").TimedTuner(1e9), MagicMock()
    tuner.attach(radio)
    radio.reset_mock()
    tuner.frequency = 2e9
    assert [name for name, *_ in radio.method_calls][1:] == [
        "set_command_time",
        "set_center_freq",
        "set_center_freq",
        "clear_command_time",
    ]
    assert (compiled / "uhd_template.py").read_text().count("set_rx_agc(False") == 2


def test_fading_is_scored_live(load, running):
    graph = load("fading")

    def sinr_now_db(monitor):
        cells = [monitor.table.item(row, 1) for row in range(monitor.table.rowCount())]
        return min((float(cell.text().split()[0]) for cell in cells), default=-np.inf)

    with running(graph) as until:
        until(lambda: sinr_now_db(graph.scores) > 12 and graph.scorer.scores()[0].symbols > 60_000)
        graph.set_doppler(4000)
        until(lambda: sinr_now_db(graph.scores) < 5 and sinr_now_db(graph.oracle_scores) > 12)
        counted = graph.oracle_scorer.scores()[0].symbols
        graph.clear.click()
        until(lambda: graph.oracle_scorer.scores()[0].symbols < counted)


def test_replay(load, running, tmp_path):
    assert cli.main(["simulate", str(tmp_path / "capture")]) == 0
    graph = load("replay", recording=str(tmp_path / "capture.sigmf-data"))
    tap = Tap(graph, graph.separator, 3, skip=100_000, count=20_000)
    with running(graph) as until:
        until(lambda: tap.full() and "2 sources" in graph.monitor.summary.text())
    first, second, spare = tap.samples()
    assert min(mer_db(receive(y)[1][2000:]) for y in (first, second)) > 25
    assert not spare.any()


def test_zeromq_joins_two_processes(compiled, load, running):
    # The system chooses a free port, and the capture lives until its input closes.
    program = (
        "import sys, zeromq_capture as m; g = m.zeromq_capture('tcp://127.0.0.1:*'); g.start();"
        "print(g.sender.last_endpoint().strip(chr(0)), flush=True); sys.stdin.read();"
        "g.stop(); g.wait()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=compiled, **pipes) as capture:
        address = capture.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        graph = load("zeromq_separate", address=address)
        tap = Tap(graph, graph.separator, 2)
        with running(graph) as until:
            until(tap.full)
    assert min(map(qpsk_mer_db, tap.samples())) > 19


def test_the_array_decodes_the_collisions_that_one_antenna_loses(load, running):
    graph = load("collisions")
    with running(graph) as until:
        until(lambda: graph.decoders.by_array > 500)
    by_antenna, by_array = graph.decoders.by_antenna, graph.decoders.by_array
    assert 0.4 * by_array < by_antenna < 0.8 * by_array <= 0.8 * graph.aircraft.sent
