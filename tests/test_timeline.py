"""Parts, lost samples, segments and ranges: where each sample of a recording lies in time."""

from fractions import Fraction

import numpy as np
import pytest
import recording_files as write
from flowgraphs import tag
from gnuradio import amlss
from recording_files import FREQUENCY, RATE
from scenes import gaussian

X = gaussian(np.random.default_rng(0), 2, 3000).astype(np.complex64)
NOON = "2024-05-01T12:00:"


def opened(paths, **options):
    with amlss.open_capture(paths, **options) as capture:
        return capture.read(), capture


def sigmf(base, x, *captures, offset=0):
    """At 1000 samples a second. Each capture is a dictionary without the keys' prefix."""
    captures = [{f"core:{k}": v for k, v in ({"sample_start": 0} | c).items()} for c in captures]
    fields = {"core:offset": offset, "core:sample_rate": 1000}
    return write.sigmf(base, x, fields=fields, captures=captures)


def without(x, *spans):
    x = x.copy()
    for span in spans:
        x[span] = 0
    return x


# What the part that begins at a sample says of itself: its capture, and its core:offset.
PLACINGS = {
    "absolute offset": lambda at: ({"sample_start": at}, at),
    "relative offset": lambda at: ({}, at),
    "offset and a copied time": lambda at: ({"datetime": f"{NOON}00Z", "global_index": 0}, at),
    "sample_start alone": lambda at: ({"sample_start": at}, 0),
    "global index": lambda at: ({"global_index": 77_000 + at}, 0),
    "time": lambda at: ({"datetime": f"{NOON}0{at // 1000}Z"}, 0),
}


@pytest.mark.parametrize("rows", [[np.s_[:]], [np.s_[:1], np.s_[1:]]], ids=["one file", "two"])
@pytest.mark.parametrize("placing", PLACINGS)
def test_parts_are_joined_in_time(tmp_path, placing, rows):
    paths = []
    for at, letter in (1000, "a"), (0, "b"), (2000, "c"):
        capture, offset = PLACINGS[placing](at)
        for k, row in enumerate(rows):
            paths += sigmf(
                tmp_path / f"{letter}{k}", X[row, at : at + 1000], capture, offset=offset
            )
    x, capture = opened(paths)
    np.testing.assert_array_equal(x, X)
    assert len(capture.segments) == 1 and not capture.gaps


def test_missing_part_is_a_gap(tmp_path):
    paths = [sigmf(tmp_path / f"p{at}", X[:, at:][:, :1000], {}, offset=at)[0] for at in (0, 2000)]
    np.testing.assert_array_equal(opened(paths)[0], without(X, np.s_[:, 1000:2000]))


def test_antenna_without_all_its_parts_is_refused(tmp_path):
    paths = [sigmf(tmp_path / f"p{k}", X, {}, offset=at)[0] for k, at in enumerate((0, 0, 3000))]
    pytest.raises(amlss.RecordingError, opened, paths).match("every part")


def test_times_that_say_neither_get_a_question(tmp_path):
    def stamped(*seconds):
        times = [
            {"datetime": NOON + text, "global_index": k * 10**9} for k, text in enumerate(seconds)
        ]
        return [sigmf(tmp_path / f"p{k}", X[:1, :300], time)[0] for k, time in enumerate(times)]

    assert opened(stamped("00Z", "00.01Z"))[0].shape == (2, 300)
    assert opened(stamped("00Z", "30Z"))[0].shape == (1, 600)
    paths = stamped("00Z", "01Z")
    pytest.raises(amlss.RecordingError, opened, paths).match("--join .* --no-join")
    assert opened(paths, join=False)[0].shape == (2, 300)
    assert opened([paths])[0].shape == (1, 600)


def test_lost_samples_are_filled(tmp_path):
    paths = sigmf(tmp_path / "ch0", X[:1, 40:], {"global_index": 5040})
    marks = {"global_index": 5000}, {"sample_start": 1000, "global_index": 6500}
    paths += sigmf(tmp_path / "ch1", np.delete(X[1:], np.s_[1000:1500], 1), *marks)
    x, capture = opened(paths)
    np.testing.assert_array_equal(x, without(X, np.s_[0, :40], np.s_[1, 1000:1500]))
    assert [(g.start, g.stop, *g.antennas) for g in capture.gaps] == [(0, 40, 0), (1000, 1500, 1)]
    x, capture = opened(paths, start=1200, samples=900)
    np.testing.assert_array_equal(x, without(X[:, 1200:2100], np.s_[1, :300]))
    assert [(gap.start, gap.stop) for gap in capture.gaps] == [(0, 300)]


def test_long_pause_starts_a_segment_and_takes_no_room(tmp_path):
    first, resumed = {"datetime": f"{NOON}00Z"}, 86_400_000
    paths = sigmf(tmp_path / "ch0", X[:1], first, {"sample_start": 1000, "global_index": resumed})
    late = {"sample_start": 1000, "global_index": resumed + 10}
    paths += sigmf(tmp_path / "ch1", np.delete(X[1:], np.s_[1000:1010], 1), first, late)
    x, capture = opened(paths)
    np.testing.assert_array_equal(x, without(X, np.s_[1, 1000:1010]))
    _, after = capture.segments
    assert (after.start, after.restarts, after.left_out) == (1000, True, resumed - 1000)
    assert after.datetime.startswith("2024-05-02T12:00:00.0")
    np.testing.assert_array_equal(opened(paths, start=2000)[0], X[:, 2000:])


def test_meta_sink_s_overflows_are_gaps_and_other_tags_are_not(tmp_path):
    start = 1_714_564_800 + Fraction(1, 4)
    tags = [write.radio_time(0, start), tag(333, "burst", 1)]
    tags += [write.radio_time(1000, start + Fraction(1500, RATE)), tag(2000, "rx_freq", 1e9)]
    x, capture = opened(write.meta_sink(tmp_path / "a", np.delete(X, np.s_[1000:1500], 1), tags))
    np.testing.assert_array_equal(x, without(X, np.s_[:, 1000:1500]))
    assert [(s.start, s.frequency) for s in capture.segments] == [(0, FREQUENCY), (2500, 1e9)]
    assert capture.segments[0].datetime == f"{NOON}00.250000000Z"


@pytest.mark.parametrize("jitter", [0, 0.004])
def test_equivalent_segments_restart_nothing(tmp_path, jitter):
    times = {at: f"{NOON}{at / 1000 + jitter * (at == 700):06.3f}Z" for at in range(0, 3000, 100)}
    captures = [
        {"sample_start": at, "global_index": at, "datetime": time, "frequency": 1e8 + at * 1e-5}
        for at, time in times.items()
    ]
    segments = opened(sigmf(tmp_path / "a", X, *captures))[1].segments
    assert [segment.start for segment in segments] == ([0, 700, 800] if jitter else [0])
    assert not any(segment.restarts for segment in segments)


@pytest.mark.parametrize("base", [0, 500])
def test_segments_of_a_part_with_an_offset(tmp_path, base):
    captures = [{"sample_start": base + at, "frequency": 1e8 + at} for at in (0, 200, 900)]
    segments = opened(sigmf(tmp_path / "a", X, *captures, offset=500))[1].segments
    assert [(s.start, s.frequency - 1e8) for s in segments] == [(0, 0), (200, 200), (900, 900)]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (f"{NOON}05.123456789012Z", f"{NOON}05.123456789012Z"),
        (f"{NOON}05.500+00:00", f"{NOON}05.500Z"),
        ("2024-05-02 01:30:05,25+13:30", f"{NOON}05.25Z"),
        ("20240501T120005Z", f"{NOON}05Z"),
        (f"{NOON}05", f"{NOON}05Z"),
        ("05/01/2024", None),
    ],
)
def test_times_come_out_in_utc(tmp_path, written, read):
    _, capture = opened(sigmf(tmp_path / "a", X, {"datetime": written}))
    assert capture.segments[0].datetime == read
    assert bool(capture.notes) == (read is None)


def test_range_keeps_its_frequencies_and_times(tmp_path):
    retunes = [{"sample_start": at, "frequency": at} for at in (1000, 2000, 2900)]
    paths = sigmf(tmp_path / "a", X, {"datetime": f"{NOON}00Z", "frequency": 7}, *retunes)
    for options in {"start": 1500, "samples": 1000}, {"start_time": 1.5, "duration": 1}:
        x, capture = opened(paths, **options)
        np.testing.assert_array_equal(x, X[:, 1500:2500])
        assert [(s.start, s.frequency, s.datetime[17:21]) for s in capture.segments] == [
            (0, 1000, "01.5"),
            (500, 2000, "02.0"),
        ]


def kraken(folder, *files):
    """Each file is a list of frames."""
    for number, frames in enumerate(files):
        (folder / f"rec_{number}.iqf").write_bytes(b"".join(frames))
    return sorted(folder.iterdir())


def test_kraken_retune_starts_a_segment(tmp_path):
    frames = [write.kraken_frame(X, k, frequency=f) for k, f in enumerate([100, 100, 200])]
    segments = opened(kraken(tmp_path, frames))[1].segments
    assert [(s.start, s.frequency) for s in segments] == [(0, 100), (6000, 200)]


def test_given_frequency_holds_until_a_retune(tmp_path):
    frames = [write.kraken_frame(X, k, frequency=f) for k, f in [(0, 100), (5, 100), (6, 200)]]
    segments = opened(kraken(tmp_path, frames), frequency=7)[1].segments
    assert [segment.frequency for segment in segments] == [7, 7, 200]


@pytest.mark.parametrize("timed", [False, True])
def test_kraken_frames_keep_their_order_over_a_restart(tmp_path, timed):
    files = [
        [write.kraken_frame(x, index, time_ms=timed * (1_714_564_800_000 + 1500 * k))]
        for k, (x, index) in enumerate(zip(np.hsplit(X, 3), (900, 901, 4), strict=True))
    ]
    x, capture = opened(kraken(tmp_path, *(files[::-1] if timed else files)))
    np.testing.assert_array_equal(x, X)
    assert [(s.start, s.restarts) for s in capture.segments] == [(0, False), (2000, True)]
    assert capture.segments[1].datetime == (f"{NOON}03.000Z" if timed else None)


def test_kraken_frames_out_of_sync_are_left_out(tmp_path):
    frames = [write.kraken_frame(X * (1 + k), k, sync=k == 0) for k in (0, 1)]
    x, capture = opened(kraken(tmp_path, frames))
    np.testing.assert_array_equal(x, X)
    assert "without delay sync" in capture.notes[0]
