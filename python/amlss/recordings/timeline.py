"""Puts recordings side by side on one timeline, and takes a range of it."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..arrays import MAX_ANTENNAS
from . import times
from .capture import Capture, Gap, RecordingError, Segment
from .parts import BESIDE
from .recording import Mark, Recording
from .storage import Run, Spliced
from .track import Track, moved, same_tuning

# Recorders stop their channels a few buffers apart; a shorter file is of some other capture.
SHORTEST_SHARE = 0.9
# No method can learn from less, and below this an array's orientation is a guess.
MIN_SAMPLES = MAX_ANTENNAS + 1
# What all antennas lost is filled up to this many samples, or as many as were recorded.
FREE_FILL = 1 << 20

Span = tuple[int, int]


@dataclass(frozen=True)
class Range:
    """The samples to read."""

    start: int = 0
    count: int | None = None


def side_by_side(
    rows: Sequence[Sequence[Recording]], rate: float | None, frequency: float | None, wanted: Range
) -> Capture:
    """Each of `rows` holds the parts of some antennas, in order."""
    if sum(row[0].samples.count for row in rows) > MAX_ANTENNAS:
        raise RecordingError(
            f"there are more than {MAX_ANTENNAS} antennas: give fewer, or --join if the files "
            "follow one another in time"
        )
    if len({row[0].samples.real for row in rows}) > 1:
        raise RecordingError("some channels are real and some complex: give those of one capture")
    tracks = [Track(row, lead, rate) for row, lead in zip(rows, _leads(rows), strict=True)]
    recordings = [recording for row in rows for recording in row]
    notes = _notes(recordings)
    if len(rows[0]) > 1:
        notes.append(f"{len(rows[0])} parts are joined in time, from {rows[0][0].name} on")

    pauses = _pauses(tracks, sum(part.samples.length for part in rows[0]))
    kept = _kept(pauses, wanted.start, _length(tracks, pauses, wanted, notes))
    parts = [
        Spliced([Run(stop - start, track.samples, start) for start, stop in kept], track.samples)
        for track in tracks
    ]
    gaps = _gaps(tracks, kept, parts[0].starts)
    if gaps:
        lost = sum(gap.stop - gap.start for gap in gaps)
        notes.append(f"{lost} samples were lost: the gaps are filled, and marked in the results")
    if len(kept) > 1:
        notes.append(f"{len(kept) - 1} long pauses are left out: each starts a capture segment")
    return Capture(
        parts,
        rate,
        _segments(_marks(tracks, frequency), kept, parts[0].starts, rate),
        gaps,
        list(dict.fromkeys(recording.name for recording in recordings)),
        [path for recording in recordings for path in recording.paths],
        notes,
        [claim for recording in recordings for claim in recording.checksums],
    )


def agreed_rate(recordings: Sequence[Recording]) -> float | None:
    rates = sorted(r.sample_rate for r in recordings if r.sample_rate is not None)
    if rates and not math.isclose(rates[0], rates[-1]):
        raise _disagreement("sample rate", rates, "--sample-rate")
    return next(iter(rates), None)


def _disagreement(what: str, values: list[float], option: str) -> RecordingError:
    return RecordingError(
        f"the files differ in {what}, {min(values):.12g} and {max(values):.12g} Hz: give those of "
        f"one capture, or set it with {option}"
    )


def _notes(recordings: Sequence[Recording]) -> list[str]:
    """Each once, however many files it is true of."""
    names = defaultdict(list)
    for recording in recordings:
        for note in dict.fromkeys(recording.notes):
            names[note].append(recording.name)
    return [
        f"{first}{f' and {len(others)} more' if others else ''}: {note}"
        for note, (first, *others) in names.items()
    ]


def _leads(rows: Sequence[Sequence[Recording]]) -> list[int]:
    """The samples that each row lacks at the start. Counters far apart are each radio's own."""
    indices = [row[0].marks[0].index or 0 for row in rows]
    leads = [index - min(indices) for index in indices]
    shared = max(leads) <= BESIDE * min(row[0].samples.length for row in rows)
    return leads if shared else [0] * len(rows)


def _pauses(tracks: list[Track], recorded: int) -> list[Span]:
    """What every antenna lost, and is too long to fill. The shortest gaps are filled first."""
    edges = sorted(
        edge for track in tracks for start, stop in track.gaps for edge in ((start, 1), (stop, -1))
    )
    common, lacking = [], 0
    for (start, step), (stop, _) in zip(edges, edges[1:], strict=False):
        lacking += step
        if lacking == len(tracks) and stop > start:
            common.append((start, stop))
    pauses, room = [], max(recorded, FREE_FILL)
    for start, stop in sorted(common, key=lambda span: span[1] - span[0]):
        room -= stop - start
        if room < 0:
            pauses.append((start, stop))
    return sorted(pauses)


def _length(tracks: list[Track], pauses: list[Span], wanted: Range, notes: list[str]) -> int:
    before = wanted.start + sum(stop - start for start, stop in pauses)
    shortest = min(tracks, key=lambda track: track.samples.length)
    longest = max(track.samples.length for track in tracks) - before
    longest = min(longest, wanted.count or longest)
    length = max(min(shortest.samples.length - before, longest), 0)
    if length < MIN_SAMPLES:
        after = f" after sample {wanted.start}" if wanted.start else ""
        raise RecordingError(
            f"{shortest.name}: {length} samples{after} are too few: it takes at least {MIN_SAMPLES}"
        )
    if length < SHORTEST_SHARE * longest:
        raise RecordingError(
            f"{shortest.name} has {length} samples, but another channel has {longest}: if they "
            f"start together, give --samples {length}; if one follows the other, --join"
        )
    if length < longest:
        notes.append(f"the channels have {length} to {longest} samples; the excess is left out")
    return length


def _kept(pauses: list[Span], skip: int, length: int) -> list[Span]:
    """The spans of the timeline that hold `length` samples after `skip`, not counting pauses."""
    kept, start = [], skip
    for pause, resumption in pauses:
        if start >= pause:
            start += resumption - pause
        elif pause - start < length:
            kept.append((start, pause))
            length, start = length - (pause - start), resumption
    return [*kept, (start, start + length)]


def _gaps(tracks: list[Track], kept: list[Span], places: list[int]) -> list[Gap]:
    """`places` are those of the `kept` spans in the capture."""
    starts = [start for start, _ in kept]

    def placed(position: int) -> int:
        k = max(bisect_right(starts, position) - 1, 0)
        return min(places[k] + max(position - starts[k], 0), places[k + 1])

    gaps, row = [], 0
    for track in tracks:
        antennas = range(row, row := row + track.samples.count)
        gaps += [Gap(placed(start), placed(stop), antennas) for start, stop in track.gaps]
    return sorted((gap for gap in gaps if gap.stop > gap.start), key=lambda gap: gap.start)


def _marks(tracks: list[Track], frequency: float | None) -> list[Mark]:
    """Those of the track that says most, at the given or the agreed frequency until a retune."""
    if frequency is None:
        stated = [f for track in tracks if (f := track.marks[0].frequency) is not None]
        if stated and not same_tuning(min(stated), max(stated)):
            raise _disagreement("frequency", stated, "--frequency")
        frequency = next(iter(stated), None)
    marks = max(
        (track.marks for track in tracks),
        key=lambda marks: (sum(m.restarts for m in marks), marks[0].time is not None),
    )
    return [
        replace(m, frequency=frequency) if m.frequency == marks[0].frequency else m for m in marks
    ]


def _segments(
    marks: list[Mark], kept: list[Span], places: list[int], rate: float | None
) -> list[Segment]:
    starts, segments = [mark.start for mark in marks], []
    for (start, stop), place in zip(kept, places, strict=False):
        inside = bisect_right(starts, start)
        opening = replace(moved(marks[max(inside - 1, 0)], start, rate), restarts=place > 0)
        skipped = start - place
        segments += [
            Segment(m.start - skipped, m.frequency, times.as_text(m.time), m.restarts, skipped)
            for m in (opening, *marks[inside : bisect_left(starts, stop)])
        ]
    return segments
