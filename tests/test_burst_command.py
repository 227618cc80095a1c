"""`gr_amlss bursts`, from files to files and to a pipe."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sigmf
from gnuradio import amlss
from packet_scenes import sinr_db, traffic
from scenes import delay, gaussian

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def save(x, captures=({"core:sample_start": 0},)):
    x.T.astype(np.complex64).tofile("in.sigmf-data")
    fields = {"datatype": "cf32_le", "num_channels": len(x), "sample_rate": 1e6, "version": "1.0.0"}
    fields = {f"core:{key}": value for key, value in fields.items()}
    metadata = {"global": fields, "captures": list(captures), "annotations": []}
    Path("in.sigmf-meta").write_text(json.dumps(metadata))


@pytest.fixture
def found(command):
    """Gives the report, the recording, and its bursts as the sigmf library reads them."""

    def run(*options):
        status, text, errors = command("bursts", "in", "-o", "out", "--json", *options)
        assert status == 0, errors
        recording = sigmf.sigmffile.fromfile("out/bursts")
        recording.validate()
        bursts = [
            amlss.Burst(
                samples=recording.read_samples(
                    note["core:sample_start"], note["core:sample_count"]
                ),
                **{
                    key: note.get(f"amlss:{key}") for key in amlss.Burst._fields if key != "samples"
                },
            )
            for note in recording.get_annotations()
        ]
        return json.loads(text), recording, bursts

    return run


def test_the_recording_holds_each_burst_with_its_time(rng, found):
    x = traffic(rng, "pulsed", count=200).x
    start = {"core:sample_start": 0, "core:datetime": "2024-01-01T00:00:00Z", "core:frequency": 1e9}
    save(x, [start])
    report, recording, bursts = found()
    expected = amlss.separate_bursts(x)
    for ours, burst, segment in zip(bursts, expected, recording.get_captures(), strict=True):
        assert np.array_equal(ours.samples, burst.samples)
        assert np.array_equal(np.dot(ours.mixing, [1, 1j]), burst.mixing)
        assert (ours.start, ours.sender, ours.state) == (burst.start, burst.sender, burst.state)
        assert (segment["core:global_index"], segment["core:frequency"]) == (burst.start, 1e9)
        assert float(segment["core:datetime"][17:-1]) == pytest.approx(burst.start / 1e6)
    assert report["bursts"] == len(expected)
    assert report["collided"] == sum(burst.collided for burst in expected)
    assert len(report["senders"]) == len({burst.sender for burst in expected} - {-1})


def test_antennas_out_of_step_and_lost_samples(rng, found):
    scene = traffic(rng, "GMSK")
    x = np.array([delay(row, late) for row, late in zip(scene.x, (0, 37, -900, 5.4), strict=True)])
    after = {"core:sample_start": 60_000, "core:global_index": 61_000}
    save(
        np.delete(x, np.s_[60_000:61_000], axis=1),
        [{"core:sample_start": 0, "core:global_index": 0}, after],
    )
    report, _, bursts = found()
    assert report["delays"] == pytest.approx([0, 37, -900, 5.4], abs=0.2)
    assert report["lost_samples"] == 1000
    assert np.mean([fate.delivered for fate in scene.fates(bursts)]) > 0.9


def test_an_antenna_that_slips_or_is_dead_is_reported(rng, found):
    x = traffic(rng, "pulsed", count=900).x
    x[1, 300_000:], x[3] = np.roll(x[1], 20)[300_000:], 0
    save(x)
    assert found()[0]["unaligned_antennas"] == [1, 3]


def test_a_retune_gives_new_senders(rng, found):
    x = traffic(rng, "GMSK", count=30, senders=4, load=0.02).x
    tunings = enumerate((1e9, 2e9))
    save(
        np.hstack([x, x]),
        [{"core:sample_start": k * x.shape[1], "core:frequency": f} for k, f in tunings],
    )
    _, recording, bursts = found()
    senders = {1e9: set(), 2e9: set()}
    for burst, segment in zip(bursts, recording.get_captures(), strict=True):
        senders[segment["core:frequency"]].add(burst.sender)
    assert senders[2e9] and not senders[1e9] & senders[2e9] - {-1}


@pytest.mark.parametrize("kind", ["cu8", "sc8", "sc16", "cf32"])
def test_the_raw_stream_is_in_step_with_the_recording(rng, found, kind):
    save(traffic(rng, "OFDM", count=20).x)
    _, recording, _ = found("--raw", kind, "--silence", "100")
    with amlss.open_capture([f"out/bursts.{kind}"], channels=1) as capture:
        raw = capture.read()[0]
    assert len(raw) == recording.sample_count
    assert 0.5 < abs(raw.view(np.float32)).max() < 0.96
    for note in recording.get_annotations():
        start, count = note["core:sample_start"], note["core:sample_count"]
        assert sinr_db(recording.read_samples(start, count), raw[start:][:count]) > 30
        assert abs(raw[start + count :][:100]).max() < 0.01


def test_a_pipe_gets_only_the_samples(rng, found):
    save(traffic(rng, "pulsed", count=400).x)
    found("--raw", "cu8")
    program = [sys.executable, "-m", "gnuradio.amlss", "bursts", "in", "-o", "-", "--raw", "cu8"]
    piped = subprocess.run(program, capture_output=True, check=True)
    assert piped.stdout == Path("out/bursts.cu8").read_bytes()
    assert b"median SINR" in piped.stderr
    with subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as left:
        left.stdout.close()
        assert not left.stderr.read()


def test_noise_gives_a_recording_without_bursts(rng, found):
    save(gaussian(rng, 2, 20_000))
    report, _, bursts = found()
    assert (report["bursts"], report["unaligned_antennas"], bursts) == (0, [], [])


def test_only_its_own_results_are_replaced(rng, command):
    save(traffic(rng, "GMSK", count=10).x)
    run = ("bursts", "in", "-o", "out")
    assert command(*run, "--raw", "cu8")[0] == 0
    assert "--overwrite" in command(*run)[2]
    Path("out/bursts.sc16").write_text("mine")
    assert "no result of this command" in command(*run, "--raw", "sc16", "--overwrite")[2]
    assert command(*run, "--overwrite")[0] == 0
    assert sorted(p.suffix for p in Path("out").iterdir()) == [
        ".sc16",
        ".sigmf-data",
        ".sigmf-meta",
    ]


@pytest.mark.parametrize(
    ("x", "options", "words"),
    [
        (np.ones((2, 9999)), [], "--iq"),
        (np.zeros((2, 9999), complex), [], "every sample is zero"),
        (np.ones((2, 9999), complex), ["--max-gap", "1M"], "--max-gap"),
        (np.ones((2, 9999), complex), ["-o", "-"], "--raw"),
    ],
)
def test_refusals_name_the_remedy(command, x, options, words):
    np.save("in.npy", x)
    status, _, errors = command(
        "bursts", "in.npy", "-o", "out", *(["--real"] * np.isrealobj(x)), *options
    )
    assert status and words in errors and not Path("out").exists()
