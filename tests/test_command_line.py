import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import recording_files as write
import sigmf
from gnuradio import amlss
from gnuradio.amlss.methods import METHODS
from gnuradio.amlss.pictures import symbols
from matplotlib.image import imread
from scenes import (
    QPSK,
    assign,
    delay,
    gaussian,
    mixed,
    pulse_shaped,
    rotation,
    scene,
    ula,
    waveforms,
)
from test_receiver import mer_db

COMMAND = [sys.executable, "-m", "gnuradio.amlss"]

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_demo(command):
    status, text, _ = command("demo")
    rows = [line.split() for line in text.splitlines() if line.startswith("QPSK at")]
    assert (status, len(rows)) == (0, 2)
    for *_, ours, _, oracle, _, errors, _ in rows:
        assert float(ours) > float(oracle) - 0.2 > 19
        assert float(errors) == 0
    assert imread("amlss_demo.png").std() > 0.05


def test_simulate_then_separate(command, tmp_path):
    assert command("simulate", "my $capture$", "--angles", -30, 0, 25, "--samples", 40_000)[0] == 0
    sigmf.sigmffile.fromfile("my $capture$.sigmf-meta").validate()
    assert command("simulate", "my $capture$")[0] == 1
    status, text, _ = command("separate", "my $capture$.sigmf-meta", "-o", "new/out")
    assert status == 0
    assert "3 sources in 4 antennas x 40,000 samples at 1 MS/s" in text
    assert len(list((tmp_path / "new/out").iterdir())) == 7
    assert imread("new/out/overview.png").std() > 0.05
    recording = sigmf.sigmffile.fromfile("new/out/source_2.sigmf-meta")
    assert recording.get_global_field("core:sample_rate") == 1e6
    assert recording.get_captures()[0]["core:frequency"] == 915e6
    assert mer_db(symbols.recover(recording.read_samples(0, 8192))[0][20:-20]) > 24


def test_a_newcomer_s_spellings(command, separated):
    assert "separate" in command()[2]
    assert command("simulate", "--samples", "4.1k", "--sample-rate", "2.4M")[0] == 0
    report, _ = separated(["capture"], "--frequency", "1.09G")
    assert (report["samples"], report["sample_rate"]) == (4100, 2.4e6)
    assert report["frequency"] == 1.09e9
    assert command("demo", "-o", "mine")[1].endswith("mine.png\n") and Path("mine.png").exists()


def test_mixtures_get_advice(rng, tmp_path, command):
    paths = write.npy(tmp_path / "x.npy", scene(rng, kinds="gaussian").x)
    assert "another --method" in command("separate", *paths, "-o", "out", "--no-picture")[1]


def test_only_reading_sigmf_needs_its_library(rng, tmp_path):
    program = "import sys; sys.modules['sigmf'] = None; import gnuradio.amlss.__main__"
    without = [sys.executable, "-c", program, "separate", "--no-picture", "-o"]
    write.npy(tmp_path / "x.npy", scene(rng, length=500).x)
    subprocess.run([*without, "out", "x.npy"], check=True)
    ended = subprocess.run([*without, "again", "out/source_0"], capture_output=True, text=True)
    assert ended.stderr == "gr_amlss: this needs the Python package sigmf: install it\n"


def test_simulated_antenna_may_lead(command, separated):
    assert command("simulate", "--samples", 20_000, "--delays", 0, 400.5, -20, 3)[0] == 0
    report, y = separated(["capture.sigmf-meta"])
    assert len(y) == 2
    assert report["delays"] == pytest.approx([0, 400.5, -20, 3], abs=0.05)


def test_separates_from_the_first_sample_to_the_last(rng, tmp_path, separated, either_way):
    truth = scene(rng, length=20_011)
    report, y = separated(write.raw_per_antenna(tmp_path, truth.x))
    assert y.shape == truth.sources.shape
    assert max(truth.loss_db(y, 0, 200), truth.loss_db(y, -200), truth.loss_db(y)) < 0.5
    for source in report["sources"]:
        assert source["sinr_db"] == pytest.approx(20.2, abs=2)
        assert source["locked"] and source["active_share"] > 0.99


def test_late_source_is_in_step_and_annotated(rng, tmp_path, separated, either_way):
    sources = waveforms(rng, ["qpsk"] * 2, 40_000)
    sources[1, :15_000] = sources[1, 30_000:] = 0
    truth = mixed(rng, ula(4, (0, 30)), sources, 20)
    _, y = separated(write.npy(tmp_path / "x.npy", truth.x))
    assert y.shape == sources.shape
    assert truth.loss_db(y, 15_000, 30_000) < 1
    assert not y[1, :10_000].any()
    (span,) = sigmf.sigmffile.fromfile("out/source_1.sigmf-meta").get_annotations()
    assert span["core:sample_start"] == pytest.approx(15_000, abs=1000)
    assert span["core:sample_count"] == pytest.approx(15_000, abs=3000)


def test_retune_is_followed_and_kept(rng, tmp_path, separated):
    phases = np.exp(2j * np.pi * rng.random((4, 1)))
    first, second = scene(rng, length=9000), scene(rng, length=9000, gains=phases)
    captures = [{"core:sample_start": k * 9000, "core:frequency": 1e8 + k} for k in (0, 1)]
    paths = write.sigmf(tmp_path / "x", np.hstack([first.x, second.x]), captures=captures)
    _, y = separated(paths)
    assert len(y) == 2
    assert max(first.loss_db(y[:, :9000]), second.loss_db(y[:, 9000:])) < 1
    assert sigmf.sigmffile.fromfile("out/source_0.sigmf-meta").get_captures() == captures


def test_antennas_are_aligned(rng, tmp_path, separated, either_way):
    truth, delays = scene(rng, kinds="shaped", length=30_000), [0, 130.4, -17, 2.5]
    x = np.array([delay(row, lag) for row, lag in zip(truth.x, delays, strict=True)])
    report, y = separated(write.npy(tmp_path / "x.npy", x))
    assert len(y) == 2 and y.shape[1] == 30_000
    np.testing.assert_allclose(
        np.subtract(report["delays"], report["delays"][0]), delays, atol=0.05
    )
    assert truth.loss_db(y, 200, 1200) < 2 and truth.loss_db(y, 2000, -200) < 0.5


@pytest.mark.parametrize("method", ["amlss", "easi"])
@pytest.mark.parametrize("delays", [[0, 900, -700, 0], [0, 0, 0, -1000], [0, 0, 600.5, 0]])
def test_ends_that_some_antennas_lack(rng, tmp_path, separated, either_way, delays, method):
    truth = scene(rng, angles=(-20, 25), kinds="shaped", length=30_000, snr_db=20)
    x = np.array([delay(row, lag) for row, lag in zip(truth.x, delays, strict=True)])
    report, y = separated(write.npy(tmp_path / "x.npy", x), "--method", method)
    assert y.shape == truth.sources.shape
    assert [source["active_share"] for source in report["sources"]] == [1, 1]
    for end in np.s_[:, :500], np.s_[:, -500:]:  # three antennas still separate two sources
        assert min(assign(truth.sources[end], y[end])[0]) > 15


@pytest.mark.unsanitized
def test_mat_with_a_corrupt_type_code_gets_one_line(rng, tmp_path):
    (path,) = write.mat(tmp_path / "x.mat", x=gaussian(rng, 2, 100))
    doubles = np.uint32([9, 1600]).tobytes()
    clean = path.read_bytes()
    assert doubles in clean
    for code in 0, 0x7F09:
        path.write_bytes(clean.replace(doubles, np.uint32([code, 1600]).tobytes()))
        ended = subprocess.run([*COMMAND, "separate", path, "-o", "out"], capture_output=True)
        assert ended.returncode == 1 and ended.stderr.count(b"\n") == 1
        assert b"corrupt" in ended.stderr


@pytest.mark.parametrize("slip", [0, 50])
@pytest.mark.parametrize("seed", [69, 83, 214])
def test_tone_feigns_no_skew_and_hides_no_slip(tmp_path, separated, seed, slip):
    rng = np.random.default_rng(seed)
    sources = waveforms(rng, ["tone", "qam16", "shaped"], 65_536)
    truth = mixed(rng, gaussian(rng, 3, 3), sources, 20)
    x = truth.x.copy()
    x[1, 16_384:] = np.roll(x[1], slip)[16_384:]
    report, y = separated(write.npy(tmp_path / "x.npy", x), "--method", "auto" if slip else "amlss")
    if slip:
        assert report["delays"][1] == pytest.approx(slip, abs=0.5)
    else:
        assert report["delays"] == [0, 0, 0]
        assert truth.loss_db(y) < 1


def test_small_skew_of_the_receivers_is_removed(rng, tmp_path, separated):
    truth = scene(rng, antennas=2, kinds="shaped", snr_db=25)
    x = np.array([truth.x[0], delay(truth.x[1], 1.4)])
    report, y = separated(write.npy(tmp_path / "x.npy", x))
    assert report["delays"] == pytest.approx([0, 1.4], abs=0.05)
    assert truth.loss_db(y, 100, -100) < 2


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.linear])
def test_linear_methods(rng, tmp_path, separated, either_way, method):
    truth = scene(rng)
    _, y = separated(write.npy(tmp_path / "x.npy", truth.x), "--method", method)
    assert len(y) == 2
    assert truth.loss_db(y, 0, 1000) < 4


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if not method.linear])
def test_methods_for_more_sources_than_antennas(
    rng, tmp_path, command, separated, either_way, method
):
    mixing, length = ula(2, (-40, 0, 35)), 49_152
    kind = {"joint": "qpsk", "constant_envelope": "fm"}.get(method)
    sources = waveforms(rng, [kind or "gaussian"] * 3, length)
    if kind is None:  # they take turns
        sources *= np.sqrt(3) * (np.arange(length) // 512 % 3 == np.arange(3)[:, None])
    options = {
        "joint": ["--constellation", "QPSK"],
        "focuss": ["--mixing", *write.npy(tmp_path / "a.npy", mixing)],
    }.get(method, [])
    paths = write.npy(tmp_path / "x.npy", mixed(rng, mixing, sources, 25).x)
    options += ["--method", method, "--sources", 3]
    if either_way == "streamed" and not METHODS[method].streams:
        assert "--samples 2666" in command("separate", *paths, "-o", "out", *options)[2]
        return
    _, y = separated(paths, *options)
    assert y.shape == sources.shape
    assert assign(sources, y)[0].mean() > (0 if method == "overcomplete" else 7)


def test_real_sensors_and_their_picture(rng, tmp_path, command):
    sources = np.array([rng.laplace(size=9000), rng.uniform(-1, 1, 9000)])
    paths = write.wav(tmp_path / "x.wav", 0.03 * sources.T @ [[1, 0.6], [0.4, 1]])
    assert command("separate", *paths, "--real", "-o", "out")[0] == 0
    y = np.array([np.fromfile(f"out/source_{k}.sigmf-data", np.complex64) for k in (0, 1)])
    assert min(assign(sources, y)[0]) > 20


def test_noise_has_no_source(rng, tmp_path, command):
    paths = write.npy(tmp_path / "x.npy", gaussian(rng, 4, 9000))
    status, text, _ = command("separate", *paths, "-o", "out")
    assert (status, write.names_in("out")) == (0, ["overview.png"])
    assert "0 sources" in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("separate x.npy", "-o"),
        ("separate gone.npy -o out", "no such file"),
        ("separate changed.sigmf-meta -o out", "--no-checksum"),
        ("separate zeros.npy -o out", "every sample is zero"),
        ("separate x.npy -o x.npy", "not a folder"),
        ("separate x.npy -o out --sources 5", "--method joint"),
        ("separate x.npy -o out --sources 0", "--sources"),
        ("separate x.npy -o out --sample-rate nan", "--sample-rate"),
        ("separate x.npy -o out --method joint --sources 3", "--constellation"),
        ("separate x.npy -o out --method joint --constellation qpsk", "--sources"),
        ("separate x.npy -o out --method easi --taps 3", "--taps"),
        ("separate x.npy -o out --method spectral --sources 2 --fft-size 100", "power of two"),
        ("separate x.npy -o out --frequency 433MHz", "2.4M"),
        ("separate x.npy -o out --samples=", "2.4M"),
        ("separate -o out", "no file"),
        ("separate x.npy -o out --start 490", "too few"),
        ("separate x.npy -o out --duration 1", "--sample-rate"),
        ("separate x.npy -o out --axes time,time", "--axes"),
        ("separate x.npy -o out --header-bytes 8", "raw files"),
        ("grc elsewhere/packets.grc", "is no file"),
        ("simulate out/x --angles 200", "angle"),
        ("experiment fifth", "choose from"),
        ("demo -o out/x.png", "No such file"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(rng, tmp_path, command, arguments, words):
    write.npy(tmp_path / "x.npy", scene(rng, length=500).x)
    write.sigmf(tmp_path / "changed", np.ones((2, 99)), fields={"core:sha512": "0" * 128})
    write.npy(tmp_path / "zeros.npy", np.zeros((4, 500), complex))
    status, _, errors = command(*arguments.split())
    assert status != 0 and words in errors and errors.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.fixture
def large_capture(rng, tmp_path):
    """A gigabyte that takes little disk: a scene, then zeros."""
    (path,) = write.raw(tmp_path / "large.cf32", scene(rng, length=100_000).x)
    os.truncate(path, 1 << 30)
    return [*COMMAND, "separate", path, "--channels", "4", "-o", "out"]


@pytest.mark.unsanitized
def test_memory_does_not_follow_the_size(large_capture, tmp_path):
    # A child's peak starts from its parent's, so a small parent does the measuring.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", measure, *large_capture])
    assert int(output.split()[-1]) * 1024 < 300e6
    for path in [tmp_path / f"out/source_{k}.sigmf-data" for k in (0, 1)]:
        assert path.stat().st_size == 1 << 28
        path.unlink()


def test_full_disk_leaves_nothing(large_capture, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    ended = subprocess.run(large_capture, preexec_fn=limit, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (1, "gr_amlss: out: File too large\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interruption_leaves_nothing_that_looks_whole(large_capture, tmp_path, ending):
    os.truncate(tmp_path / "large.cf32", 1 << 36)

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        large_capture, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("out/*/source*")):
            time.sleep(0.01)
        process.send_signal(ending)
        assert b"Traceback" not in process.stderr.read()
    if ending == signal.SIGKILL:
        assert {path.suffix for path in tmp_path.glob("out/**/*")} == {".unfinished"}
    else:
        assert process.returncode == 128 + ending
        assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_interruption_does_not_wait_for_the_engine(rng, tmp_path, ending):
    # This engine never returns, and no signal wakes it.
    program = f"""
import ctypes, os, signal
from gnuradio.amlss.batch import separation
def separate(*_, **__):
    signal.pthread_sigmask(signal.SIG_BLOCK, [{ending:d}])
    os.kill(os.getpid(), {ending:d})
    ctypes.CDLL(None).pause()
separation.separate = separate
signal.signal(signal.SIGINT, signal.default_int_handler)
import gnuradio.amlss.__main__
"""
    paths = write.npy(tmp_path / "x.npy", scene(rng, length=500).x)
    ended = subprocess.run(
        [sys.executable, "-c", program, "separate", *paths, "-o", "out"], timeout=60
    )
    assert ended.returncode == 128 + ending
    assert not (tmp_path / "out").exists()


def test_start_up_imports_nothing_heavy():
    program = (
        "import sys; from gnuradio import amlss; import gnuradio.amlss.cli; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"scipy", "matplotlib", "PyQt5", "sigmf", "h5py", "gnuradio.digital"} & set(loaded)


def test_every_exported_name_exists():
    assert all(getattr(amlss, name) is not None for name in dir(amlss) if name[0] != "_")


def test_grc_opens_a_copy_of_an_example_with_the_blocks(command, tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(os, "execve", lambda *call: started.append(call))
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.delenv("GRC_BLOCKS_PATH", raising=False)
    assert "packets" in command("grc", "--list")[1].split()
    command("grc", "packets")
    _, arguments, environment = started[0]
    assert arguments[0] == sys.executable and arguments[2] == str(tmp_path / "packets.grc")
    assert "amlss_separator_cc.block.yml" in write.names_in(environment["GRC_BLOCKS_PATH"])
    (tmp_path / "packets.grc").write_text("edited")
    command("grc", "packets")
    assert (tmp_path / "packets.grc").read_text() == "edited"


@pytest.mark.parametrize("sps", [2, 4, 10])
def test_picture_finds_the_symbols(rng, sps):
    clean = sps * pulse_shaped(rng, QPSK, 8000, sps) * rotation(0.01 / sps, 8000)
    points, found = symbols.recover(clean + 0.1 * gaussian(rng, 8000))
    assert found == pytest.approx(sps, rel=1e-3)
    assert mer_db(points[20:-20]) > 18
    assert symbols.recover(gaussian(rng, 8000))[1] is None
