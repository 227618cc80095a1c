"""Separates a whole band into one recording for each transmitter, each at its own rate.

A transmitter's width is known only at the end, so its spectra wait in a file until then.
"""

import struct
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from .. import whole_band
from ..arrays import MAX_PORTS, Event
from ..methods import make_engine
from ..recordings import Capture
from . import streams
from .findings import Findings
from .sources import Source

# A recording's rate is at least this many times all that its transmitter occupies, which leaves
# pulse-shaped signals two samples a symbol.
RATE_MARGIN = 1.25
# In bins. Frames then start on whole samples.
SMALLEST_FRAME = 16
# Frames that are added up in memory between two writes.
BUFFERED_FRAMES = 16
# The transmitter, the frame's first sample, its first bin and its number of bins.
HEADER = struct.Struct("<4q")


@dataclass
class _Track:
    """Where one transmitter's spectra lie."""

    extents: dict[int, tuple[int, int]] = field(default_factory=dict)  # bins, by segment
    last_start: int = 0


class Band:
    """Runs the engine over a capture, and then writes what it found."""

    def __init__(self, capture: Capture, ports: int | None, found: Findings, spool: IO[bytes]):
        self._capture, self._found, self._spool = capture, found, spool
        self._rate = capture.sample_rate or 1
        self._starts = [segment.start for segment in capture.segments]
        self._dials = [(s.frequency or 0) * bool(capture.sample_rate) for s in capture.segments]
        options = {"sample_rate": self._rate, "frequency": self._dials[0]}
        self._engine = make_engine(
            "wideband",
            capture.num_antennas,
            ports or MAX_PORTS,
            capture.real,
            **whole_band.record_options(capture.length, options),
        )
        self._size: int = self._engine.frame_size()
        self._dial = self._dials[0]
        self._tracks: dict[int, _Track] = {}
        self._since: dict[int, int] = {}  # of those on the air

    def analyse(self, chunks: streams.Chunks, advance: Callable[[int], Any]) -> None:
        restarts = [k for k, segment in enumerate(self._capture.segments) if segment.restarts and k]
        dials = iter(self._dials[k] for k in restarts)

        def restart() -> None:
            self._dial = next(dials)
            self._engine.reacquire()
            self._engine.set_frequency(self._dial)

        cuts, left = deque(self._starts[k] for k in restarts), self._capture.length
        for x in whole_band.flushed(self._engine, streams.cut_at(chunks, cuts, restart)):
            spectra = self._engine.analyse(x)
            for spectrum in spectra:
                self._keep(*spectrum)
            for change in self._engine.take_events():
                self._note(Event(*change))
            if spectra:
                self._take_status({transmitter for transmitter, *_ in spectra})
            advance(min(x.shape[1], left))
            left = max(left - x.shape[1], 0)
        for transmitter, start in self._since.items():
            self._add_span(transmitter, start, self._capture.length)

    def _segment(self, start: int) -> int:
        """No frame holds two tunings, and its middle is never muted."""
        return max(bisect_right(self._starts, start + self._size // 4) - 1, 0)

    def _keep(self, transmitter: int, start: int, first: int, bins: np.ndarray) -> None:
        self._spool.write(HEADER.pack(transmitter, start, first, len(bins)) + bins.tobytes())
        track = self._tracks.setdefault(transmitter, _Track())
        low, high = track.extents.get(self._segment(start), (first, first))
        first += round((low - first) / self._size) * self._size
        track.extents[self._segment(start)] = min(low, first), max(high, first + len(bins))
        track.last_start = start

    def _note(self, event: Event) -> None:
        position = min(max(event.position - self._engine.latency(), 0), self._capture.length)
        if event.appeared:
            self._since[event.source] = position
        elif event.source in self._since:
            self._add_span(event.source, self._since.pop(event.source), position)

    def _add_span(self, transmitter: int, start: int, stop: int) -> None:
        if start < stop:
            self._found.source(transmitter).add_span(start, stop)

    def _take_status(self, heard: set[int]) -> None:
        status = self._engine.status()
        ports = [port for port, one in enumerate(status.source_ids.tolist()) if one in heard]
        # Its bands count from the newest tuning, and the report's from the first.
        self._found.add_estimates(status, ports, (self._dial - self._dials[0]) / self._rate)

    def write(self) -> None:
        writers = {
            transmitter: _Writer(source, self._tracks[transmitter], self._centres(source), self._size)
            for transmitter, source in self._found.by_transmitter.items()
        }
        for transmitter, start, first, bins in self._spectra():
            if transmitter in writers:
                writers[transmitter].add(start, self._segment(start), first, bins)

    def _centres(self, source: Source) -> list[int]:
        """Its bin in each segment."""
        centre, _ = source.quality.band or (0, 1)
        offsets = centre + (self._dials[0] - np.array(self._dials)) / self._rate
        return [round(offset * self._size) for offset in offsets.tolist()]

    def _spectra(self) -> Iterator[tuple[int, int, int, np.ndarray]]:
        self._spool.seek(0)
        while header := self._spool.read(HEADER.size):
            transmitter, start, first, count = HEADER.unpack(header)
            yield transmitter, start, first, np.frombuffer(self._spool.read(8 * count), np.complex64)


class _Writer:
    """Chooses a source's rate, and overlaps and adds its frames there."""

    def __init__(self, source: Source, track: _Track, centres: list[int], input_size: int) -> None:
        reach = max(
            abs((edge - centres[segment] + input_size // 2) % input_size - input_size // 2)
            if extent[1] - extent[0] < input_size // 2
            else input_size
            for segment, extent in track.extents.items()
            for edge in extent
        )
        needed = max(int(2 * RATE_MARGIN * reach), SMALLEST_FRAME)
        self._size = min(1 << (needed - 1).bit_length(), input_size)
        self._centres = centres if self._size < input_size else [0] * len(centres)
        source.decimation = input_size // self._size
        source.shifts = [centre / input_size for centre in self._centres]
        self._source, self._input_size, self._last_start = source, input_size, track.last_start
        self._origin, self._sum = 0, np.zeros(0, np.complex64)

    def add(self, start: int, segment: int, first: int, bins: np.ndarray) -> None:
        centre, size = self._centres[segment], self._size
        spectrum = np.zeros(size, np.complex64)
        turn = np.exp(-2j * np.pi * (centre * start % self._input_size) / self._input_size)
        spectrum.put(np.arange(len(bins)) + (first - centre) % size, bins * turn, mode="wrap")
        at = start // self._source.decimation
        if not len(self._sum) or at + size > self._origin + len(self._sum):
            self._move_to(at)
        self._sum[at - self._origin :][:size] += np.fft.ifft(spectrum, norm="forward")
        if start == self._last_start:  # more parts of this frame may follow
            self._write(len(self._sum))
            self._sum = self._sum[: at - self._origin + size].copy()

    def _move_to(self, origin: int) -> None:
        done = origin - self._origin if len(self._sum) else 0
        self._write(done)
        tail, self._sum = self._sum[done:], np.zeros(BUFFERED_FRAMES * self._size, np.complex64)
        self._sum[: len(tail)], self._origin = tail, origin

    def _write(self, count: int) -> None:
        skipped = max(-self._origin, 0)
        self._source.recording.write(self._origin + skipped, self._sum[skipped:count])
