"""Which recordings are antennas beside one another, and which are parts that follow in time."""

from collections.abc import Sequence
from itertools import pairwise

from .capture import RecordingError
from .recording import Recording

# As shares of a recording's duration. One that starts within the first is beside it; one that
# starts within the second of its end continues it.
BESIDE, SEAM = 0.5, 0.1
# Recorders that start together may note times this far apart, which are often whole seconds.
CLOCK_SLACK_S = 2
# Within that slack, a part must start this near the last one's end: times are often milliseconds.
TIME_STEP_S = 1e-3

# The recordings that begin together, for each time at which any does.
Rounds = list[list[Recording]]


def arranged(recordings: list[Recording], rate: float | None) -> Sequence[Sequence[Recording]]:
    """By their metadata: for each antenna, or group of them, its parts in order."""
    rounds = _by_count(recordings, [recording.offset for recording in recordings])
    if len(rounds) == 1:
        rounds = _by_clocks(recordings, rate)
    if len(set(map(len, rounds))) > 1:
        fewest, most = min(rounds, key=len), max(rounds, key=len)
        raise RecordingError(
            f"{len(most)} recordings start with {most[0].name}, but {len(fewest)} with "
            f"{fewest[0].name}: give every part of every antenna, or --no-join if all are antennas"
        )
    return list(zip(*rounds, strict=True))


def _by_clocks(recordings: list[Recording], rate: float | None) -> Rounds:
    """The time of day outweighs the sample counters, of which each radio may have its own."""
    by_index = _by_count(recordings, list(map(_index_of, recordings)))
    steps = [(earlier[0], later[0]) for earlier, later in pairwise(by_index)]
    if steps and all(_index_of(b) == _index_of(a) + a.samples.length for a, b in steps):
        return by_index
    by_time = _by_time(recordings, rate)
    if steps and by_time is None:
        raise _ambiguous(*steps[0])
    return by_time or by_index


def _index_of(recording: Recording) -> int:
    return recording.marks[0].index or 0


def _by_count(recordings: list[Recording], starts: list[int]) -> Rounds:
    firsts: list[int] = []
    rounds = {}
    for k in sorted(range(len(starts)), key=starts.__getitem__):
        if not firsts or starts[k] - starts[firsts[-1]] > BESIDE * _length(recordings[firsts[-1]]):
            firsts.append(k)
        rounds[k] = len(firsts) - 1
    return _gathered(recordings, rounds)


def _by_time(recordings: list[Recording], rate: float | None) -> Rounds | None:
    """None if some recording has no time."""
    times = [mark.time for r in recordings if (mark := r.marks[0]).time is not None]
    if len(times) < len(recordings):
        return None
    first, *others = sorted(range(len(times)), key=times.__getitem__)
    rounds = {first: 0}
    for k in others:
        later_s = float(times[k] - times[first])
        share = later_s * rate / max(_length(recordings[first]), 1) if rate else 0
        if share < BESIDE and (rate or later_s <= CLOCK_SLACK_S):
            rounds[k] = rounds[first]
        elif share >= 1 - SEAM and (later_s > CLOCK_SLACK_S or _is_seamless(later_s, share)):
            rounds[k], first = rounds[first] + 1, k
        else:
            raise _ambiguous(recordings[first], recordings[k])
    return _gathered(recordings, rounds)


def _is_seamless(later_s: float, share: float) -> bool:
    return share <= 1 + SEAM and abs(later_s - later_s / share) <= TIME_STEP_S


def _length(recording: Recording) -> int:
    return recording.samples.length


def _gathered(recordings: list[Recording], rounds: dict[int, int]) -> Rounds:
    """Each round keeps the order in which its recordings were given."""
    gathered: Rounds = [[] for _ in range(max(rounds.values()) + 1)]
    for k, recording in enumerate(recordings):
        gathered[rounds[k]].append(recording)
    return gathered


def _ambiguous(earlier: Recording, later: Recording) -> RecordingError:
    return RecordingError(
        f"{later.name} starts neither with {earlier.name} nor at its end: give --join if it "
        "follows in time, or --no-join if it is another antenna"
    )
