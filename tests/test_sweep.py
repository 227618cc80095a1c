"""Sweeps, and the scenes of `gr_amlss simulate`."""

import csv
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gnuradio import amlss
from gnuradio.amlss import metrics
from gnuradio.amlss.experiments.curves import Errors, estimate
from matplotlib.image import imread
from scenes import ula
from scipy.signal import welch
from scipy.stats import norm

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
BER, SINR = "Bit error rate", "Worst SINR (dB)"


@pytest.fixture
def sweep(rng):
    return partial(amlss.sweep, seed=int(rng.integers(2**32)), workers=1)


def test_with_no_options_it_draws_the_paper_s_scene(command):
    status, text, _ = command("sweep", "--runs", 20)
    assert status == 0 and "One antenna" in text
    assert imread("sweep/sweep.png").std() > 0.05
    rows = list(csv.DictReader(Path("sweep/sweep.csv").read_text().splitlines()))
    for row in rows:
        assert float(row[f"{BER} low"]) <= float(row[BER]) <= float(row[f"{BER} high"])
        if row["Method"] != "One antenna" and int(row["Errors"]) > 500:
            sinr = 10 ** (metrics.oracle_sinr_db(ula(4, [0, 20]), float(row["SNR (dB)"]))[0] / 10)
            assert float(row[BER]) == pytest.approx(norm.sf(np.sqrt(sinr)), rel=0.15)
    assert len(rows) == 21 and int(rows[7]["Runs"]) <= int(rows[-1]["Runs"]) == 20
    assert "--overwrite" in command("sweep")[2]
    assert command("sweep", "antennas", 2, "--runs", 1, "--overwrite")[0] == 0


def test_a_seed_repeats_it_with_any_number_of_workers(sweep):
    methods = {"ours": "amlss", "random": lambda x, n: np.random.randn(n, len(x)) @ x}  # noqa: NPY002
    one, two, many, other = (
        sweep("snr", [0, 5], methods, samples=2000, doppler=1e-4, runs=60, **options)
        for options in ({"workers": 1}, {"workers": 2}, {"workers": 3}, {"seed": 2**40})
    )
    assert two == many != other
    for name in methods:  # GNU Radio's FFTW wisdom may change the rounding in this process
        assert one.means(BER, name) == pytest.approx(many.means(BER, name), rel=0.01)
    assert one.runs[0] < 60


def test_a_point_ends_at_its_errors_unless_a_few_runs_made_them(sweep):
    one_link = partial(sweep, "snr", methods=[], antennas=1, angles_deg=[0], samples=1000)
    steady = one_link([6], errors=5000)
    assert 5000 <= steady.estimates[BER]["Oracle"][0].errors.wrong < 5100
    (faded,) = one_link([20], errors=10, doppler=0).estimates[BER]["Oracle"]
    assert faded.mean == pytest.approx((1 - np.sqrt(50 / 51)) / 2, rel=0.8)
    assert faded.errors.total > 100 * 2000


def test_workers_are_processes_whose_troubles_are_named(sweep):
    parent, block = os.getpid(), amlss.separator_cc(4, 2)
    with pytest.raises(ValueError, match="crashed"):
        sweep(methods=lambda x, _: x if os.getpid() == parent else os._exit(1), workers=2)
    with pytest.raises(ValueError, match="cannot be copied"):
        sweep(methods=lambda x, _: block and x, workers=2)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_ends_the_workers_and_leaves_nothing(send):
    Path("slow.py").write_text(
        "import time\ndef f(x, n):\n    open('busy', 'w')\n    time.sleep(100)\n"
    )
    command = "-m gnuradio.amlss sweep --workers 2 --methods slow.py:f"
    with subprocess.Popen(
        [sys.executable, *command.split()],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not Path("busy").exists():
            time.sleep(0.01)
        send(process.pid, signal.SIGINT)
        assert process.stderr.read() == b"gr_amlss: interrupted\n"  # the workers hold it open too
    assert not Path("sweep").exists()


@pytest.mark.parametrize(
    ("vary", "value", "scene", "mixing"),
    [
        ("angle", 22, {"angles_deg": [-10, 0, 0]}, ula(4, [-10, 12, 34])),
        ("near_far", 30, {"signals": ["16qam", "fm"]}, ula(4, [0, 20]) * [1, 10**1.5]),
        ("antennas", 7, {"samples_per_symbol": 4}, ula(7, [0, 20])),
        ("samples", 9000, {"signals": "ofdm"}, ula(4, [0, 20])),
        ("doppler", 1e-3, {"k_factor": np.inf, "stream": True}, ula(4, [0, 20])),
    ],
)
def test_each_setting_reaches_the_scene(sweep, vary, value, scene, mixing):
    curves = sweep(vary, [value], runs=3, snr_db=10, **scene)
    best = metrics.oracle_sinr_db(mixing, 10).min()
    assert curves.means(SINR, "Oracle") == pytest.approx([best], abs=0.3)
    if scene.get("signals") == "ofdm":  # the separator loses a few such scenes
        assert BER not in curves.estimates
    else:
        assert curves.means(SINR, "amlss") == pytest.approx([best], abs=2)
        assert BER in curves.estimates


def test_flaws_and_separators_of_the_user_s_own(sweep):
    def late(x, count):
        x[:] = np.roll(x, 50, axis=1)
        return np.linalg.pinv(ula(4, [0, 20]))[:count] @ x

    def drift(channel):
        channel.set_carrier_offsets([0.01, -0.02])
        channel.set_antenna_delays([0.5])

    methods = {"late": late, "ours": amlss.separate, "broken": lambda x, _: x * np.nan}
    curves = sweep("snr", [10], methods, runs=2, samples_per_symbol=2, configure=drift)
    for name in ("late", "ours", "Oracle"):
        assert curves.means(SINR, name) == pytest.approx([15.2], abs=0.4)
    assert curves.means(BER, "broken") == pytest.approx([0.5], abs=0.02)


def test_the_command_takes_a_function_from_a_file(command):
    Path("mine.py").write_text(
        "def first(x, n):\n    return x[:n]\ndef bad(x, n):\n    return 1 / 0\n"
    )
    arguments = "sweep", "snr", -3, "--angles", 0, "--runs", 2, "--methods", "joint"
    assert "mine.py:bad failed at line 4" in command(*arguments, "mine.py:bad")[2]
    assert command(*arguments, "mine.py:first")[0] == 0
    rows = [line.partition(",") for line in Path("sweep/sweep.csv").read_text().splitlines()[1:]]
    results = {method: figures for method, _, figures in rows}
    assert results["mine.py:first"] == results["One antenna"] != results["joint"]


def test_intervals_hold_the_truth_though_errors_come_in_bursts(rng):
    def covered(draw, truth):
        found = [estimate([draw() for _ in range(30)]) for _ in range(300)]
        return np.mean([each.low <= truth <= each.high for each in found])

    assert covered(lambda: Errors(rng.binomial(1000, 1e-4), 1000), 1e-4) > 0.92
    assert covered(lambda: Errors(50 * rng.poisson(0.5), 10_000), 0.0025) > 0.92
    assert covered(lambda: Errors(int(1000 * rng.random() ** 9), 10_000), 0.01) > 0.9
    assert 0.9 < covered(lambda: rng.normal(3), 3) < 0.99


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sweep speed", "invalid choice"),
        ("sweep antennas 2.5", "whole"),
        ("sweep --snr 3", "what varies"),
        ("sweep samples 3", "samples must"),
        ("sweep angle --angles 0", "two angles"),
        ("sweep doppler 70", "per symbol"),
        ("sweep --signals qpsk fm fm", "one for each"),
        ("sweep --k-factor 3", "Doppler"),
        ("sweep --methods best", "unknown method"),
        ("sweep --methods focuss", "needs its mixing"),
        ("sweep --methods absent.py:f", "No such file"),
        ("sweep --methods numpy:absent", "no function"),
        ("sweep --methods builtins:isinstance", "failed"),
        ("sweep --methods numpy:sum --angles 0", "must return"),
        ("simulate sweep/x --spread 5", "--doppler"),
        ("simulate sweep/x --doppler 1M", "dopplers"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(command, arguments, words):
    status, _, errors = command(
        *arguments.split(), *["--workers", 1] * arguments.startswith("sweep")
    )
    assert status != 0 and words in errors and errors.count("\n") == 1
    assert not Path("sweep").exists()


def simulated(command, *options):
    assert command("simulate", *options)[0] == 0
    with amlss.open_capture("capture.sigmf-meta") as capture:
        return capture.read()


def test_simulated_fading_has_its_doppler(command):
    x = simulated(command, "--signal", "fm", "--angles", 0, "--snr", "inf", "--doppler", "2k")
    crossings = np.mean(np.diff(abs(x) > 1)) / 2 * 1e6
    assert crossings == pytest.approx(np.sqrt(2 * np.pi) * 2000 / np.e, rel=0.1)


def test_simulated_multipath_colours_the_band(command):
    options = "--angles", 0, "--samples-per-symbol", 1, "--sample-rate", "10M", "--profile", "etu"
    _, spectrum = welch(simulated(command, *options, "--samples", 50_000), return_onesided=False)
    assert np.all(np.std(np.log(spectrum), axis=1) > 0.5)


def test_simulated_ofdm_repeats_its_prefix_and_separates(command):
    x = simulated(command, "--signal", "ofdm", "--samples", 40_000)
    result = amlss.separate(x)
    assert len(result.sources) == 2
    for y in result.sources:
        assert abs(np.vdot(y[:-64], y[64:]) / np.vdot(y, y)) == pytest.approx(0.2, abs=0.03)


def test_simulated_packets_collide_as_in_aloha(command):
    options = "--scene", "packets", "--signal", "fm", "--samples-per-symbol", 1, "--snr", "inf"
    levels = abs(simulated(command, *options)[0])
    assert np.mean(levels == 0) == pytest.approx((15 / 16) ** 8, abs=0.06)
    assert np.mean(abs(levels - 1) < 1e-4) == pytest.approx((15 / 16) ** 7 / 2, abs=0.06)


def test_a_simulated_band_has_shared_channels(command):
    x = simulated(command, "--scene", "band", "--samples", 1 << 16)
    spectra, frequencies = np.fft.fft(x, norm="ortho"), np.fft.fftfreq(1 << 16)
    heard = [
        np.sum(np.linalg.eigvalsh(np.cov(spectra[:, abs(frequencies - centre) < 0.005])) > 0.1)
        for centre in np.arange(-7, 8) * 0.055
    ]
    assert sorted(heard[::2]) == [1] * 4 + [2] * 4
    assert not any(heard[1::2])
