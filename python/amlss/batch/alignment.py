"""Brings a capture's antennas into step."""

from typing import Any

import numpy as np

from .. import amlss_python
from ..arrays import like_input, separate
from ..recordings import Capture
from . import streams
from .far_delays import find_shifts

# The aligner's range in samples, unless the user names one, and its limit times the antennas.
USUAL_RANGE, MOST_RANGE = 1024, 1 << 18
# Unless the user names a limit. A radio's 3 s; searching it for a dead antenna takes about as long.
USUAL_REACH = 1 << 23
# Too short for a far delay to wrap into.
CONFIRMING_RANGE = 32
# The lock is checked at so many places, on so many ranges. Two failures show a slip out of range.
CHECKS, CHECK_RANGES, LOST_CHECKS = 12, 16, 2
# In samples. Skews up to this may come from the paths and not the receivers.
PATH_SKEW = 3
# Enough samples to compare two separations.
TRIAL_SAMPLES = 1 << 15
# The skews stay only if that gains this much SINR over all sources, which chance does not.
CLEAR_GAIN_DB = 6


class Alignment:
    """Reads each antenna from its own start, and leaves the rest of its delay to an aligner.

    `max_delay` is None to search as far as it takes, and 0 to leave the antennas as they are. The
    aligner first learns from `head_length` samples.
    """

    def __init__(self, capture: Capture, max_delay: int | None, head_length: int) -> None:
        self._capture, self._head_length = capture, head_length
        self._range = min(max_delay or USUAL_RANGE, MOST_RANGE // capture.num_antennas)
        self._shifts = np.zeros(capture.num_antennas, int)
        self._aligner: Any = None
        self._placed = np.zeros(capture.num_antennas, bool)
        # The antennas that the aligner has locked, and the chunks in which it first did.
        self._claimed = self._placed.copy()
        self._claims: list[tuple[int, int]] = []
        self._position = 0
        self._was_sought = max_delay != 0 and capture.num_antennas > 1
        if not self._was_sought:
            return
        head, aligner, placed = self._primed(0, self._shifts, head_length)
        if not placed.all():
            reach = max_delay or USUAL_REACH
            self._shifts, heard = find_shifts(capture, placed, self._range // 4, reach, self._locks)
            tries = (self._primed(start, self._shifts, head_length) for start in sorted({0, heard}))
            head, aligner, placed = max(tries, key=lambda tried: tried[2].sum())
        self._placed |= placed
        self._claimed |= placed
        skew = np.ptp(aligner.delays() + self._shifts)
        if not self._skews_help(head, skew):
            self._aligner = aligner

    @property
    def is_applied(self) -> bool:
        return self._aligner is not None

    @property
    def is_guess(self) -> bool:
        """Many narrow signals feign small skews, which would turn their bearings."""
        return not self._placed.all() and np.ptp(self.delays()) <= PATH_SKEW

    def give_up(self) -> None:
        """Leaves the antennas as they are."""
        self._aligner, self._was_sought = None, False
        self._shifts[:] = 0

    def in_step(self) -> np.ndarray:
        """Which antennas found their lock and kept it, once the whole has been through."""
        if not self._was_sought:
            return np.ones(self._capture.num_antennas, bool)
        failures = np.zeros(self._capture.num_antennas, int)
        count = CHECK_RANGES * self._range
        step = max(self._capture.length // CHECKS, count)
        for start in range(step // 2, self._capture.length - count, step):
            x, aligner, placed = self._primed(start, self._shifts, count)
            if any(aligner.locked()):
                failures += ~placed & (x[:, 0] != 0) & (x[:, -1] != 0)
        for start, length in self._claims:
            self._placed |= self._primed(start - count, self._shifts, length + count)[2]
        return self._placed & (failures < LOST_CHECKS)

    def delays(self) -> np.ndarray:
        """How late each antenna is at present."""
        return self._shifts + np.array(self._aligner.delays() if self._aligner else 0.0)

    def chunks(self, size: int) -> streams.Chunks:
        """The whole capture, in step with its first antenna. Missing samples are zeros."""
        capture, shifts = self._capture, self._shifts.tolist()
        chunks = (capture.read(start, size, shifts) for start in range(0, capture.length, size))
        if self._aligner is None:
            return chunks
        return streams.in_step(
            self._align, chunks, self._aligner.latency(), self._aligner.latency()
        )

    def excerpt(self, start: int, count: int) -> np.ndarray:
        """A short part by itself, once the whole has been through."""
        x = self._capture.read(start, count, np.rint(self.delays()).astype(int).tolist())
        return x if self._aligner is None else self._aligned(x)

    def _align(self, x: np.ndarray) -> np.ndarray:
        y = self._aligner.process(x)
        if (self._aligner.locked() & ~self._claimed).any():
            self._claimed |= self._aligner.locked()
            self._claims.append((self._position, x.shape[1]))
        self._position += x.shape[1]
        return like_input(y, self._capture.real)

    def _aligned(self, record: np.ndarray) -> np.ndarray:
        aligner = amlss_python.Aligner(len(record), self._range)
        return like_input(aligner.process_record(record), self._capture.real)

    def _primed(
        self, start: int, shifts: np.ndarray, most: int
    ) -> tuple[np.ndarray, Any, np.ndarray]:
        """Trial samples, an aligner primed from `start` on, and the antennas that it placed.

        A delay of nearly its window can pass for one in range, so another aligner must confirm it.
        """
        x, aligner = self._shown(start, shifts, most, self._range)
        placed, found = np.array(aligner.locked()), np.rint(aligner.delays()).astype(int)
        if placed.any():
            again = self._shown(start, shifts + found, most, CONFIRMING_RANGE)[1]
            placed &= np.array(again.locked()) & (np.abs(again.delays()) <= PATH_SKEW)
        return x, aligner, placed

    def _shown(
        self, start: int, shifts: np.ndarray, most: int, reach: int
    ) -> tuple[np.ndarray, Any]:
        """Shows an aligner the samples that every antenna has, and keeps only the first."""
        start = max(start, -shifts.min(), 0)
        count = min(most, max(self._capture.length - shifts.max() - start, 0))
        x = self._capture.read(start, count, shifts.tolist())
        aligner = amlss_python.Aligner(len(x), reach)
        aligner.prime(x)
        return x[:, :TRIAL_SAMPLES].copy(), aligner

    def _locks(self, start: int, shifts: np.ndarray) -> np.ndarray:
        return self._primed(start, shifts, self._head_length)[2]

    def _skews_help(self, trial: np.ndarray, skew: float) -> bool:
        """In multipath each transmitter has its own small skews.

        They help to tell the transmitters apart, and removing one set from all can hide the weaker.
        """
        return 0 < skew <= PATH_SKEW and (
            _total_sinr_db(trial) > _total_sinr_db(self._aligned(trial)) + CLEAR_GAIN_DB
        )


def _total_sinr_db(x: np.ndarray) -> float:
    result = separate(x)
    return float(result.band_sinr_db[result.locked].clip(0).sum())
