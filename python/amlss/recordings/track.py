"""The parts of one recording in a row, with room for the samples that it lost."""

from collections.abc import Sequence
from dataclasses import replace

from . import times
from .capture import RecordingError
from .recording import Mark, Recording
from .storage import Run, Spliced

# Channels of one radio report frequencies that differ by their tuners' rounding.
SMALLEST_RETUNE_HZ = 1
# A time within this, and a sample, of the one foretold says nothing new.
SAME_TIME_S = 1e-6
# Beyond what a computer's time stamps jitter by: the recorder paused, and the channel may be new.
LONGEST_JITTER_S = 1


class Track:
    """Its first sample lies `lead` samples into the capture."""

    def __init__(self, parts: Sequence[Recording], lead: int, rate: float | None) -> None:
        self.name, self._rate = parts[0].name, rate
        self.gaps: list[tuple[int, int]] = []
        self.marks: list[Mark] = []  # those that say something new, at their places in the capture
        self._runs: list[Run] = []
        self._length = 0
        self._last_stated: Mark | None = None
        self._lose(lead)
        first, index_ahead = parts[0].samples, None
        for part in parts:
            if (part.samples.count, part.samples.real) != (first.count, first.real):
                raise RecordingError(
                    f"{part.name} cannot continue {self.name}: their channels differ in number or "
                    "kind"
                )
            stops = [*(mark.start for mark in part.marks[1:]), part.samples.length]
            for mark, stop in zip(part.marks, stops, strict=True):
                if mark.index is not None:
                    if index_ahead is not None:
                        self._lose(mark.index - index_ahead - self._length)
                    index_ahead = mark.index - self._length
                self._note(replace(mark, start=self._length))
                self._add(Run(stop - mark.start, part.samples, mark.start))
        self.samples = Spliced(self._runs, first)

    def _lose(self, count: int) -> None:
        if count > 0:
            self.gaps.append((self._length, self._length + count))
            self._add(Run(count))

    def _add(self, run: Run) -> None:
        self._length += run.length
        if run.first and self._runs and self._runs[-1].channels is run.channels:
            last = self._runs.pop()
            run = last._replace(length=last.length + run.length)
        self._runs.append(run)

    def _note(self, mark: Mark) -> None:
        stated, self._last_stated = self._last_stated, mark
        if not self.marks:
            self.marks.append(mark)
            return
        foretold = moved(self.marks[-1], mark.start, self._rate)
        frequency, time, restarts = foretold.frequency, foretold.time, mark.restarts
        if mark.frequency is not None and not same_tuning(frequency, mark.frequency):
            frequency, restarts = mark.frequency, restarts or frequency is not None
        if mark.time is not None and not (stated and stated.time == mark.time):
            slip_s = None if time is None else abs(float(mark.time - time))
            restarts = restarts or (slip_s or 0) > LONGEST_JITTER_S
            if restarts or slip_s is None or slip_s > SAME_TIME_S + 1 / (self._rate or 1):
                time = mark.time
        if restarts or (frequency, time) != (foretold.frequency, foretold.time):
            if self.marks[-1].start == mark.start:
                restarts = self.marks.pop().restarts or restarts
            self.marks.append(Mark(mark.start, frequency, time, restarts=restarts))


def same_tuning(a: float | None, b: float) -> bool:
    return a is not None and abs(a - b) < SMALLEST_RETUNE_HZ


def moved(mark: Mark, start: int, rate: float | None) -> Mark:
    """What `mark` implies for another sample."""
    return replace(mark, start=start, time=times.advanced(mark.time, start - mark.start, rate))
