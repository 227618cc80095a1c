"""What users stored with release 0.1.0 still opens whole. Never write tests/released again."""

import gc
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from flowgraphs import stream
from gnuradio import amlss
from gnuradio.amlss.cli import main
from PyQt5 import QtWidgets
from scenes import scene

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests/released"
FLOWGRAPH = RELEASED / "every_block.grc"


def test_blocks_keep_their_parameters_and_choices():
    """GRC drops those that it does not know, without a word."""
    stored = [b for b in yaml.safe_load(FLOWGRAPH.read_text())["blocks"] if "amlss" in b["id"]]
    assert len({block["id"] for block in stored}) == 13
    for block in stored:
        today = yaml.safe_load((ROOT / f"grc/{block['id']}.block.yml").read_text())
        parameters = {parameter["id"]: parameter for parameter in today["parameters"]}
        for name, value in block["parameters"].items():
            assert value in parameters[name].get("options", [value])


def test_flowgraph_compiles_and_runs(tmp_path):
    subprocess.run([sys.executable, shutil.which("grcc"), "-o", tmp_path, FLOWGRAPH], check=True)
    application = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])
    graph = runpy.run_path(str(tmp_path / "every_block.py"))["every_block"]()
    graph.run()
    application.processEvents()

    angles = sorted(bearing.angle_deg for bearing in graph.bearings.bearings())
    assert angles == pytest.approx([-20, 30], abs=1)
    assert np.std(abs(np.array(graph.symbols.data()[-2000:]))) < 0.1
    assert len(graph.bits.data()) == 2 * len(graph.symbols.data()) > 14_000
    assert (graph.separator.latency(), graph.spectral.latency()) == (512, 5 * 128)
    assert graph.align.frozen() and graph.easi.frozen() and not graph.printed.frozen()
    del graph
    gc.collect()  # its widgets must die in Qt's thread


@pytest.mark.parametrize(("name", "taps"), [("weights.npy", 1), ("weights_3_taps.npy", 3)])
def test_saved_weights_separate_their_scene(rng, name, taps):
    truth, block = scene(rng, antennas=4, angles=(0, 20)), amlss.separator_cc(4, 2, taps)
    block.set_demixing(np.load(RELEASED / name))
    block.set_frozen(True)
    assert truth.loss_db(np.roll(stream(block, truth.x, 2), -block.latency(), 1), 0, -10) < 0.5


def test_output_recording_opens():
    with amlss.open_capture(RELEASED / "source_0.sigmf-meta") as capture:
        assert (capture.sample_rate, capture.segments[0].frequency) == (1e6, 915e6)
        (y,) = capture.read()
    assert len(y) == 256 and abs(np.mean(y**4)) == pytest.approx(1, abs=0.1)  # clean QPSK


def test_outputs_keep_the_released_metadata(tmp_path):
    capture = str(tmp_path / "capture.sigmf-meta")
    main(["simulate", capture, "--samples", "256", "--samples-per-symbol", "1"])
    main(["separate", capture, "-o", str(tmp_path), "--no-picture"])
    then, now = (json.loads((d / "source_0.sigmf-meta").read_text()) for d in (RELEASED, tmp_path))
    del then["global"]["core:version"]
    assert then["global"].items() <= now["global"].items()
    assert (then["captures"], then["annotations"]) == (now["captures"], now["annotations"])
