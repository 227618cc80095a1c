"""What the command line makes of far delays, lost samples, and ports that change hands."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import recording_files as write
from gnuradio import amlss
from gnuradio.amlss.arrays import Event
from gnuradio.amlss.batch import separation
from gnuradio.amlss.cli import report as reporting
from scenes import assign, delay, gaussian, mixed, scene, ula, waveforms

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def annotations(report, label):
    """Each source's (start, stop) pairs."""
    return [
        [
            (a["core:sample_start"], a["core:sample_start"] + a["core:sample_count"])
            for a in json.loads(Path(source["file"]).read_text())["annotations"]
            if a["core:label"] == label
        ]
        for source in report["sources"]
    ]


def out_of_step(truth, delays, length):
    """The middle `length` samples, as antennas so late hear them."""
    first = (truth.x.shape[1] - length) // 2
    rows = [delay(row, lag) for row, lag in zip(truth.x, delays, strict=True)]
    middle = np.s_[:, first : first + length]
    return write.npy(Path("x.npy"), np.array(rows)[middle]), truth.sources[middle]


@pytest.mark.parametrize(
    "delays",
    [[0, 2900, -1500.5, 1200], [0, 9000, 9003, 9700], [0, 0, -17_000, 4], [0, 1025, 0, 7500]],
)
def test_delays_are_found_however_long(rng, separated, either_way, delays):
    paths, sources = out_of_step(
        scene(rng, kinds="shaped", snr_db=20, length=90_000), delays, 50_000
    )
    report, y = separated(paths)
    assert report["delays"] == pytest.approx(delays, abs=0.1)
    assert len(y) == 2 and not report["unaligned_antennas"]
    heard_by_all = np.s_[:, int(-min(delays)) : 50_000 - max(delays)]
    assert min(assign(sources[heard_by_all], y[heard_by_all])[0]) > 18


def test_far_delay_of_a_late_burst_beside_a_tone_and_a_dead_antenna(rng, separated):
    sources = waveforms(rng, ["tone", "shaped"], 400_000) * [[10], [1]]
    sources[1, :300_000] = sources[1, 320_000:] = 0
    truth = mixed(rng, ula(4, (0, 30)), sources, 20)
    truth.x[1] = gaussian(rng, 400_000)
    report, _ = separated(out_of_step(truth, [0, 0, -150_000, 0], 400_000)[0])
    assert report["delays"] == pytest.approx([0, 0, -150_000, 0], abs=0.5)
    assert report["unaligned_antennas"] == [1]


def test_lock_after_a_long_silence_counts(rng, separated, monkeypatch):
    monkeypatch.setattr(separation, "WHOLE_SAMPLES", 400_000)
    sources = waveforms(rng, ["shaped"], 300_000) * (np.arange(300_000) > 250_000)
    report, _ = separated(
        out_of_step(mixed(rng, ula(4, [10]), sources, 20), [0, 30, 0, 0], 299_000)[0]
    )
    assert report["delays"] == pytest.approx([0, 30, 0, 0], abs=0.1)
    assert report["unaligned_antennas"] == [] and len(report["sources"]) == 1


def test_tone_alone_is_no_failure(rng, separated):
    report, y = separated(write.npy(Path("x.npy"), scene(rng, angles=[10], kinds="tone").x))
    assert len(y) == 1 and report["unaligned_antennas"] == []


def test_failed_alignment_is_reported(rng, command, separated):
    truth = scene(rng, angles=[10], kinds="shaped", snr_db=20, length=30_000)
    paths, _ = out_of_step(truth, [0, 2900, -2500, 6000], 16_000)
    report, _ = separated(paths, "--max-delay", 500)
    assert report["unaligned_antennas"] == [0, 1, 2, 3]
    assert {(s["locked"], s["state"]) for s in report["sources"]} == {(False, "not aligned")}
    assert "Alignment failed for antennas: 0 1 2 3" in reporting.as_text("", report)
    assert len(separated(paths, "--max-delay", "7k")[1]) == 1


def test_slip_beyond_the_aligner_s_range_is_reported(rng, separated):
    x = scene(rng, angles=[10], kinds="shaped", snr_db=20, length=200_000).x
    x[2, 100_000:] = np.roll(x[2], 5000)[100_000:]
    report, _ = separated(write.npy(Path("x.npy"), x))
    assert report["unaligned_antennas"] == [2]
    assert sum(source["locked"] for source in report["sources"]) == 1


@pytest.mark.parametrize("lag", [0, 300])
def test_lost_samples_are_bridged_and_marked(rng, separated, either_way, lag):
    truth = scene(rng, angles=(-20, 25), kinds="shaped", snr_db=20, length=30_000)
    paths = write.sigmf(Path("ch0"), truth.x[:3])
    captures = [
        {"core:sample_start": 0},
        {"core:sample_start": 12_000, "core:global_index": 15_000},
    ]
    late = np.delete(delay(truth.x[3], lag), np.s_[12_000:15_000])
    paths += write.sigmf(Path("ch1"), late[None], captures=captures)
    report, y = separated(paths)
    assert y.shape == truth.sources.shape and truth.loss_db(y, 15_000, -400) < 0.5
    hole = np.s_[:, 12_000 - lag : 15_000 - lag]
    assert min(assign(truth.sources[hole], y[hole])[0]) > 15
    assert annotations(report, "lost samples") == [[(12_000 - lag, 15_000 - lag)]] * 2
    assert annotations(report, "active") == [[(0, 30_000)]] * 2
    assert report["gaps"] == [{"start": 12_000, "samples": 3000, "antennas": [3]}]


def test_joined_files_and_a_range_of_them(rng, separated):
    truth = scene(rng, antennas=2, angles=(-20, 25), length=9000)
    joins = []
    for k, row in enumerate(truth.x):
        joins += [
            "--join",
            *(
                write.raw(Path(f"ch{k}_{n}.cf32"), x[None])[0]
                for n, x in enumerate(np.split(row, 3))
            ),
        ]
    _, y = separated(joins, "--start", "2k", "--duration", 5, "--sample-rate", 1000)
    assert min(assign(truth.sources[:, 2000:7000], y)[0]) > 12
    (capture,) = json.loads(Path("out/source_0.sigmf-meta").read_text())["captures"]
    assert capture["core:global_index"] == 2000
    report, _ = separated(joins[1:4], "--join", "--channels", 1)
    assert (report["antennas"], report["samples"]) == (1, 9000)


# Transmitter, port, start and stop: 7 hands its port straight to 9, and returns on the other.
TURNS = [(7, 0, 0, 5000), (3, 1, 2000, 9000), (9, 0, 5000, 14_000), (7, 1, 11_000, 20_000)]
ANGLES = {7: -40, 3: 0, 9: 40}


class Scripted:
    """A separator that puts TURNS out on its ports, and claims each one's number as its SINR."""

    latency, trace = 100, ()

    def __init__(self, sent):
        self.ports = np.zeros((2, 20_000 + self.latency), np.complex64)
        self.script, self.position = [], -self.latency
        for number, port, start, stop in TURNS:
            self.ports[port, start + self.latency : stop + self.latency] = sent[number][start:stop]
            self.script += [Event(start, port, True, number), Event(stop, port, False, number)]

    def process(self, x):
        first, self.position = self.position, self.position + x.shape[1]
        due = [event for event in self.script if first <= event.position < self.position]
        self.events = [event._replace(position=event.position + self.latency) for event in due]
        return self.ports[:, first + self.latency : self.position + self.latency]

    def reacquire(self):
        raise AssertionError("nothing is retuned")

    def status(self):
        ids = np.full(2, -1)
        for number, port, start, _ in TURNS:
            ids[port] = number if start < self.position else ids[port]
        return SimpleNamespace(
            active=ids >= 0,
            source_ids=ids,
            sinr_db=ids,
            band_sinr_db=ids + 6,
            state=["weak" if number == 9 else "locked" for number in ids],
            bands=np.array([[0.125, 0.25]] * 2),
            mixing=ula(4, [ANGLES.get(number, 0) for number in ids]),
            model_fit=1,
            bad_antennas=[],
        )

    def whole(self, x):
        y = self.process(np.zeros((4, x.shape[1] + self.latency)))[:, self.latency :]
        estimates = {k: v for k, v in vars(self.status()).items() if k != "active"}
        return replace(amlss.separate(x[:, :99]), sources=y, events=self.script, **estimates)


def test_each_transmitter_gets_one_recording(rng, separated, either_way, monkeypatch):
    sent = {number: np.zeros(20_000, np.complex64) for number in ANGLES}
    for number, _, start, stop in TURNS:
        sent[number][start:stop] = waveforms(rng, ["qpsk"], stop - start)[0]
    x = mixed(rng, ula(4, list(ANGLES.values())), np.array(list(sent.values())), 20).x
    scripted = Scripted(sent)

    def separate(part, *arguments, **_):
        return scripted.whole(part) if part.shape == x.shape else amlss.separate(part, *arguments)

    monkeypatch.setattr(separation, "Separator", lambda *_, **__: scripted)
    monkeypatch.setattr(separation, "separate", separate)
    report, y = separated(write.npy(Path("x.npy"), x), "--sample-rate", "1M", "--method", "amlss")
    np.testing.assert_array_equal(y, list(sent.values()))
    assert annotations(report, "active") == [
        [(0, 5000), (11_000, 20_000)],
        [(2000, 9000)],
        [(5000, 14_000)],
    ]
    seven, three, nine = report["sources"]
    assert (seven["sinr_db"], seven["band_sinr_db"], seven["state"]) == (7, 13, "locked")
    assert (nine["sinr_db"], nine["locked"], nine["band"]) == (9, False, [0.125, 0.25])
    # A whole record's result says nothing of one that lost its port, so it is measured again.
    assert three["sinr_db"] == (3 if either_way == "streamed" else pytest.approx(25, abs=3))
    assert np.std(np.array(three["mixing"]) @ [1, 1j]) < 0.1  # from broadside
    text = reporting.as_text("", report)
    assert "weak 9.0 dB 0 to 250 kHz 15.0 dB 45%" in " ".join(text.split())
    assert "Weak: " in text and "Mixture: " not in text
