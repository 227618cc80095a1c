"""Separates a whole band into one recording for each transmitter, each at its own rate.

A transmitter's width is known only at the end, so its spectra wait in a file until then.
"""

import math
import struct
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from .. import whole_band
from ..arrays import MAX_PORTS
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
# The transmitter, the frame's first sample, the radio's frequency, the first bin and their number.
HEADER = struct.Struct("<2qd2q")
# A port stays open through pauses, so its power says when it is on the air: in blocks of this many
# of its own samples, with gaps up to the second number bridged.
POWER_BLOCK, SHORTEST_PAUSE = 16, 256


@dataclass
class _Track:
    """Where one transmitter's spectra lie."""

    extents: dict[float, tuple[int, int]] = field(default_factory=dict)  # bins, by tuning
    last_start: int = 0


class Band:
    """Runs the engine over a capture, and then writes what it found."""

    def __init__(self, capture: Capture, ports: int | None, found: Findings, spool: IO[bytes]):
        self._capture, self._found, self._spool = capture, found, spool
        self._rate = capture.sample_rate or 1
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

    def analyse(self, chunks: streams.Chunks, advance: Callable[[int], Any]) -> None:
        restarts = [k for k, segment in enumerate(self._capture.segments) if segment.restarts and k]
        dials = iter(self._dials[k] for k in restarts)

        def restart() -> None:
            self._dial = next(dials)
            self._engine.reacquire()
            self._engine.set_frequency(self._dial)

        cuts, left = deque(self._capture.segments[k].start for k in restarts), self._capture.length
        for x in whole_band.flushed(self._engine, streams.cut_at(chunks, cuts, restart)):
            spectra = self._engine.analyse(x)
            for spectrum in spectra:
                self._keep(*spectrum)
            self._engine.take_events()
            if spectra:
                self._take_status({transmitter for transmitter, *_ in spectra})
            advance(min(x.shape[1], left))
            left = max(left - x.shape[1], 0)

    def _keep(
        self, transmitter: int, start: int, dial: float, first: int, bins: np.ndarray
    ) -> None:
        self._spool.write(HEADER.pack(transmitter, start, dial, first, len(bins)) + bins.tobytes())
        track = self._tracks.setdefault(transmitter, _Track())
        low, high = track.extents.get(dial, (first, first))
        first += round((low - first) / self._size) * self._size
        track.extents[dial] = min(low, first), max(high, first + len(bins))
        track.last_start = start

    def _take_status(self, heard: set[int]) -> None:
        status = self._engine.status()
        ports = [port for port, one in enumerate(status.source_ids.tolist()) if one in heard]
        # Its bands count from the newest tuning, and the report's from the first.
        self._found.add_estimates(status, ports, (self._dial - self._dials[0]) / self._rate)

    def write(self) -> None:
        """They are numbered by frequency."""
        writers, qualities = {}, self._found.qualities
        for transmitter in sorted(self._tracks, key=lambda one: qualities[one].band or (0, 1)):
            source, track = self._found.source(transmitter), self._tracks[transmitter]
            centre, _ = source.quality.band or (0, 1)
            centres = {
                dial: round((centre + (self._dials[0] - dial) / self._rate) * self._size)
                for dial in {*self._dials, *track.extents}
            }
            source.decimation = self._size // _frame_size(track, centres, self._size)
            if source.decimation == 1:
                centres = dict.fromkeys(centres, 0)
            source.shifts = [centres[dial] / self._size for dial in self._dials]
            writers[transmitter] = _Writer(source, track, centres, self._size, self._capture.length)
        for transmitter, *spectrum in self._spectra():
            writers[transmitter].add(*spectrum)
        for writer in writers.values():
            writer.finish()

    def _spectra(self) -> Iterator[tuple[Any, ...]]:
        self._spool.seek(0)
        while header := self._spool.read(HEADER.size):
            *fields, count = HEADER.unpack(header)
            yield *fields, np.frombuffer(self._spool.read(8 * count), np.complex64)


def _frame_size(track: _Track, centres: dict[float, int], whole: int) -> int:
    reach = max(
        abs((edge - centres[dial] + whole // 2) % whole - whole // 2)
        if extent[1] - extent[0] < whole // 2
        else whole
        for dial, extent in track.extents.items()
        for edge in extent
    )
    needed = max(int(2 * RATE_MARGIN * reach), SMALLEST_FRAME)
    return min(1 << (needed - 1).bit_length(), whole)


class _Writer:
    """Overlaps and adds a source's frames at its own rate, and notes when it is on the air."""

    def __init__(
        self, source: Source, track: _Track, centres: dict[float, int], whole: int, length: int
    ) -> None:
        self._source, self._centres, self._whole, self._length = source, centres, whole, length
        self._size, self._last_start = whole // source.decimation, track.last_start
        self._origin, self._sum = 0, np.zeros(0, np.complex64)
        # Half-way between its own unit power and its noise, in decibels.
        self._least_power = min(10 ** -((source.quality.band_sinr_db or 0) / 20), 0.5)

    def add(self, start: int, dial: float, first: int, bins: np.ndarray) -> None:
        centre, size = self._centres[dial], self._size
        spectrum = np.zeros(size, np.complex64)
        turn = np.exp(-2j * np.pi * (centre * start % self._whole) / self._whole)
        spectrum.put(np.arange(len(bins)) + (first - centre) % size, bins * turn, mode="wrap")
        at = start // self._source.decimation
        if not len(self._sum) or at + size > self._origin + len(self._sum):
            frames = min(BUFFERED_FRAMES, 2 + (self._last_start - start) // self._whole)
            self._move_to(at, frames * size)
        self._sum[at - self._origin :][:size] += np.fft.ifft(spectrum, norm="forward")

    def finish(self) -> None:
        self._write(len(self._sum))
        if not self._source.spans:  # it never stood out
            start = min(max(self._last_start, 0), self._length - 1)
            self._source.add_span(start, min(start + self._whole, self._length))

    def _move_to(self, origin: int, size: int) -> None:
        done = origin - self._origin if len(self._sum) else 0
        self._write(done)
        tail, self._sum = self._sum[done:][:size], np.zeros(size, np.complex64)
        self._sum[: len(tail)], self._origin = tail, origin

    def _write(self, count: int) -> None:
        skipped = max(-self._origin, 0)
        start, samples = self._origin + skipped, self._sum[skipped:count]
        self._source.recording.write(start, samples)
        firsts, step = np.arange(0, len(samples), POWER_BLOCK), self._source.decimation
        is_on = np.add.reduceat(abs(samples) ** 2, firsts) > POWER_BLOCK * self._least_power
        edges = np.flatnonzero(np.diff(is_on, prepend=False, append=False)) * POWER_BLOCK
        spans = ((start + edges.clip(max=len(samples))) * step).clip(max=self._length)
        for first, last in spans.reshape(-1, 2).tolist():
            earlier = self._source.spans[-1][1] if self._source.spans else -math.inf
            if first < last:
                self._source.add_span(
                    int(earlier) if first - earlier <= SHORTEST_PAUSE * step else first, last
                )
