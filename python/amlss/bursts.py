"""Packets from many senders, in NumPy arrays, by the engine that `burst_separator_c` runs."""

from operator import attrgetter
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .amlss_python import _BurstSeparator
from .arrays import as_antennas

MAX_LENGTH = 65536
MAX_GAP = 12


class Burst(NamedTuple):
    """One packet, with every other suppressed."""

    start: int  # the input's sample that `samples` begins at
    samples: np.ndarray  # the packet at unit mean power, and a short margin at each end
    mixing: np.ndarray  # how it arrives at each antenna
    sinr_db: float
    frequency_offset: float | None  # in cycles per sample, if the packet shows one
    sender: int  # the same for packets with the same column; -1 for a mixture
    state: str  # "locked", "weak" or "mixture"
    collided: bool  # another packet was on the air with it
    truncated: bool  # it goes on beyond the record, or beyond `max_length`


class BurstSeparator:
    """The streaming form of `separate_bursts`. It gives the same bursts however a stream is cut."""

    def __init__(
        self, num_antennas: int, max_length: int = MAX_LENGTH, max_gap: int = MAX_GAP
    ) -> None:
        self._engine = _BurstSeparator(num_antennas, max_length, max_gap)
        self._lock = Lock()  # the engine runs without the GIL

    def process(self, x: ArrayLike) -> list[Burst]:
        """Takes the next (antennas, samples), and returns the bursts that they complete."""
        x = as_antennas(x)
        if x.dtype.kind != "c":
            raise ValueError("x must be complex: make real samples so with scipy.signal.hilbert")
        return self._bursts_after("process", x)

    def finish(self) -> list[Burst]:
        """Ends the stream, and returns its last bursts. The senders stay known."""
        return self._bursts_after("finish")

    def reset(self) -> list[Burst]:
        """As `finish`, and forgets the senders, as a retune requires."""
        return self._bursts_after("reset")

    @property
    def settled(self) -> int:
        """No later burst starts before this sample."""
        with self._lock:
            return self._engine.settled()

    def _bursts_after(self, method: str, *arguments: np.ndarray) -> list[Burst]:
        with self._lock:
            getattr(self._engine, method)(*arguments)
            return list(map(Burst._make, self._engine.take_bursts()))


def separate_bursts(
    x: ArrayLike, max_length: int = MAX_LENGTH, max_gap: int = MAX_GAP
) -> list[Burst]:
    """Finds and separates the packets in a record of shape (antennas, samples), in order of time.

    What stays on for more than `max_length` samples is interference. A pause of up to `max_gap`
    samples never ends a packet.
    """
    x = as_antennas(x)
    separator = BurstSeparator(len(x), max_length, max_gap)
    return sorted(separator.process(x) + separator.finish(), key=attrgetter("start"))
