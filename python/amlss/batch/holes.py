"""Where some antennas have no data: the ends of an aligned record, and lost samples."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from ..recordings import Capture, RecordingError
from ..recordings.storage import pieces
from ..recordings.timeline import MIN_SAMPLES
from . import streams

# A fractional delay draws noticeably on this many samples to either side.
FILTER_REACH = 4
# Enough to fit 32 antennas to an output, and too few for the channel to move.
FIT_SAMPLES = 2048


class Patch(NamedTuple):
    """What the antennas that do have data heard in a hole, and in whole samples next to it."""

    start: int  # in the record
    inside: np.ndarray
    beside_start: int  # among the whole samples
    beside: np.ndarray

    def continued(self, output: np.ndarray) -> np.ndarray:
        """The least-squares continuation into the hole of the `output` beside it."""
        inside, beside = (np.where(np.isfinite(x), x, 0) for x in (self.inside, self.beside))
        return np.linalg.lstsq(beside.T, output, rcond=None)[0] @ inside


class Holes:
    """Keeps the holes from the separator, which would take each for another source.

    It sees only the whole samples, those that every antenna has, and counts in them. What the
    holes hold waits in the file `spool`.
    """

    def __init__(self, capture: Capture, spool: IO[bytes]) -> None:
        self._length, self._spool = capture.length, spool
        # Each antenna's edges of data: in turn where it has some, and where it has none.
        self._edges = [[0] for _ in range(capture.num_antennas)]
        for gap in capture.gaps:
            for antenna in gap.antennas:
                self._edges[antenna] += [gap.start, gap.stop]
        for edges in self._edges:
            edges.append(capture.length)
        self._coming = deque(segment.start for segment in capture.segments if segment.restarts)
        #: The segments that restart, among the whole samples that `cut` has yielded.
        self.restarts: deque[int] = deque()
        # Where each run of whole samples starts among them and in the record, and their number.
        self._starts = [0]
        self._places: list[int] = []
        self._head = self._tail = capture.read(0, 0)
        self._holes: list[tuple[int, int, np.ndarray]] = []  # start, whole samples before, antennas

    @property
    def num_whole(self) -> int:
        return self._starts[-1]

    def cut(self, chunks: streams.Chunks, delays: Callable[[], np.ndarray]) -> streams.Chunks:
        """The whole samples of an aligned record, whose antennas are `delays()` late."""
        position = 0
        for x in chunks:
            whole = []
            for start, stop, present in self._stretches(position, x.shape[1], delays()):
                while self._coming and self._coming[0] < position + stop:
                    into = max(self._coming.popleft() - position - start, 0) * present.all()
                    if restart := self.num_whole + int(into):
                        self.restarts.append(restart)
                if present.all():
                    whole.append(x[:, start:stop])
                    self._keep(position + start, whole[-1])
                elif present.any():
                    self._holes.append((position + start, self.num_whole, present))
                    np.save(self._spool, x[present, start:stop])
                    np.save(self._spool, self._tail[present])
            position += x.shape[1]
            if whole:
                yield whole[0] if len(whole) == 1 else np.hstack(whole)
        if self.num_whole < MIN_SAMPLES:
            raise RecordingError(
                "the antennas hardly overlap once aligned: give a longer capture, or --no-align"
            )

    def blank(self, chunks: streams.Chunks, delays: Callable[[], np.ndarray]) -> streams.Chunks:
        """In place of `cut`: every sample stays where it is, but the holes are zeros."""
        self._starts, self._places, position = [0, self._length], [0], 0
        for x in chunks:
            for start, stop, present in self._stretches(position, x.shape[1], delays()):
                if not present.all():
                    x[:, start:stop] = 0
            position += x.shape[1]
            yield x

    def in_record(self, position: int) -> int:
        """Where a whole sample lies. The first and the last reach to the record's ends."""
        if not 0 < position < self.num_whole:
            return 0 if position <= 0 else self._length
        return next(self.places(position, 1))[0]

    def places(self, start: int, count: int) -> Iterator[tuple[int, slice]]:
        """Where in the record each piece of a span of whole samples starts."""
        for run, first, span in pieces(self._starts, start, count):
            yield self._places[run] + first, span

    def patches(self) -> Iterator[Patch]:
        """Once all is cut."""
        self._spool.seek(0)
        for start, before, present in self._holes:
            inside, tail = np.load(self._spool), np.load(self._spool)
            beside = tail if before >= FIT_SAMPLES else self._head[present]
            yield Patch(start, inside, max(before - FIT_SAMPLES, 0), beside)

    def _stretches(
        self, position: int, count: int, delays: np.ndarray
    ) -> Iterator[tuple[int, int, np.ndarray]]:
        """A chunk's starts and stops, between which the same antennas are present."""
        present = np.ones((len(delays), count), bool)
        cuts = {0, count}
        for row, edges, delay in zip(present, self._edges, delays.tolist(), strict=True):
            reach, own = FILTER_REACH * (delay % 1 != 0), position + delay
            first = bisect_right(edges, own - reach)
            for k in range(first + first % 2, bisect_right(edges, own + count + reach) + 1, 2):
                start = max(math.floor(edges[k - 1] - own - reach), 0) if k else 0
                stop = min(math.ceil(edges[k] - own + reach), count) if k < len(edges) else count
                if start < stop:
                    row[start:stop] = False
                    cuts |= {start, stop}
        for start, stop in pairwise(sorted(cuts)):
            yield start, stop, present[:, start].copy()

    def _keep(self, place: int, x: np.ndarray) -> None:
        count = x.shape[1]
        if self._places and self._places[-1] + self.num_whole - self._starts[-2] == place:
            self._starts[-1] += count
        else:
            self._places.append(place)
            self._starts.append(self.num_whole + count)
        self._head = np.hstack([self._head, x[:, : FIT_SAMPLES - self._head.shape[1]]])
        self._tail = np.hstack([self._tail, x[:, -FIT_SAMPLES:]])[:, -FIT_SAMPLES:]
