"""The ends of an aligned record, where some antennas have no data."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from ..recordings import RecordingError
from ..recordings.opening import MIN_SAMPLES
from . import streams

# A fractional delay draws noticeably on this many samples to either side.
FILTER_REACH = 4
# Enough to fit 32 antennas to an output, and too few for the channel to move.
FIT_SAMPLES = 2048


class RecordEnds:
    """Keeps the ends from the separator, which would take a gap for another source.

    There, each output is continued from the antennas that do have data.
    """

    def __init__(self) -> None:
        # Each end's samples, outermost first, and how many of them each antenna lacks.
        self._ends: list[tuple[np.ndarray, np.ndarray]] = []
        self.start = 0  # the first sample that every antenna has
        self._stop = math.inf  # after the last one, once that is known

    def trim(self, chunks: streams.Chunks, length: int, aligner: Any) -> streams.Chunks:
        """The samples that every antenna has, of the `length` that a primed `aligner` yields."""
        first_gaps = _gaps(-np.array(aligner.delays()))
        self.start = int(first_gaps.max())
        if length - self.start - _gaps(np.array(aligner.delays())).max() < MIN_SAMPLES:
            raise RecordingError(
                "the antennas hardly overlap once aligned: give a longer capture, or --no-align"
            )
        head, chunks = streams.peek(chunks, self.start + FIT_SAMPLES)
        self._ends = [(head, first_gaps)]
        tail, position = head[:, :0], 0
        for x in chunks:
            last_gaps = _gaps(np.array(aligner.delays()))  # an antenna may have slipped
            stop = length - last_gaps.max()
            tail = _last(tail, x, aligner.latency() + FIT_SAMPLES)
            yield x[:, max(self.start - position, 0) : max(stop - position, 0)]
            position += x.shape[1]
        self._ends.append((tail[:, ::-1], last_gaps))
        self._stop = stop

    def in_record(self, position: int, length: int) -> int:
        """Where an event in the trimmed samples lies. One at either end moves to the record's."""
        if position <= 0:
            return 0
        position += self.start
        return position if position < min(self._stop, length) else length

    def restore(self, outputs: streams.Chunks) -> streams.Chunks:
        """`outputs`, made from the trimmed samples, at the record's full length."""
        head, outputs = streams.peek(outputs, FIT_SAMPLES)
        if not self._ends:
            yield from outputs
            return
        yield _continued(*self._ends[0], head)
        tail = head[:, :0]
        for y in outputs:
            tail = _last(tail, y, FIT_SAMPLES)
            yield y
        yield _continued(*self._ends[1], tail[:, ::-1])[:, ::-1]


def _gaps(delays: np.ndarray) -> np.ndarray:
    """How many samples each antenna lacks at the end."""
    return np.ceil(delays + FILTER_REACH * (delays % 1 != 0)).clip(0).astype(int)


def _last(earlier: np.ndarray, later: np.ndarray, count: int) -> np.ndarray:
    return np.hstack([earlier, later[:, -count:]])[:, -count:]


def _continued(x: np.ndarray, gaps: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The least-squares outputs before `y`, which begins at the end of the longest gap in `x`."""
    longest = gaps.max()
    complete = x[:, longest : longest + y.shape[1]]
    continued = np.zeros((len(y), longest), y.dtype)
    for start, stop in pairwise(sorted({0, *gaps})):
        present = gaps <= start
        weights = np.linalg.lstsq(complete[present].T, y.T, rcond=None)[0]
        continued[:, start:stop] = weights.T @ x[present, start:stop]
    return continued
