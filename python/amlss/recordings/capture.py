"""What every reader returns, and the hints that it may need."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

# MAT files before version 7.3, and WAV files, are loaded whole; neither format goes further.
MAX_LOADED_BYTES = 4 << 30
# The most that SigMF's schema allows for a sample rate or a frequency.
MAX_HERTZ = 1e12


class RecordingError(ValueError):
    """A recording is ambiguous, empty or corrupt. The message names the cause and the remedy."""


class Channels(Protocol):
    """Some antennas' samples, wherever they are kept."""

    count: int
    length: int
    real: bool

    def read(self, start: int, out: np.ndarray) -> None:
        """Fills `out`, of shape (count, samples), from sample `start` on."""


@dataclass(frozen=True)
class Hints:
    """What a file may not say about itself."""

    format: str | None = None
    channels: int | None = None  # in each raw file
    variables: Sequence[str] = ()
    iq: bool | None = None  # pairs of real channels are I and Q
    checksum: bool = True


@dataclass(frozen=True)
class Segment:
    """A stretch of samples at one tuning."""

    start: int = 0
    frequency: float | None = None
    datetime: str | None = None


@dataclass
class Capture:
    """An open recording of all the antennas. Close it, or use it in a `with` statement."""

    parts: list[Channels]
    sample_rate: float | None = None
    segments: list[Segment] = field(default_factory=lambda: [Segment()])
    names: list[str] = field(default_factory=list)  # of the files, in antenna order
    notes: list[str] = field(default_factory=list)
    limit: int | None = None
    files: ExitStack = field(default_factory=ExitStack)

    @property
    def num_antennas(self) -> int:
        return sum(part.count for part in self.parts)

    @property
    def length(self) -> int:
        shortest = min(part.length for part in self.parts)
        return min(shortest, self.limit or shortest)

    @property
    def real(self) -> bool:
        return self.parts[0].real

    def read(self, start: int = 0, count: int | None = None) -> np.ndarray:
        """(antennas, samples) as complex64 or float32: `count` samples, or those that are left."""
        left = max(self.length - start, 0)
        shape = (self.num_antennas, left if count is None else min(count, left))
        x = np.empty(shape, np.float32 if self.real else np.complex64)
        row = 0
        with np.errstate(all="ignore"):  # the separators take any value
            for part in self.parts:
                part.read(start, x[row : row + part.count])
                row += part.count
        return x

    def close(self) -> None:
        self.files.close()

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def hertz(value: object, name: str, positive: bool = False) -> float | None:
    """A rate or a frequency from a file, where it may be absent."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise RecordingError(f"{name} must be a number of hertz, not {value!r:.40}")
    if not abs(value) <= MAX_HERTZ or (positive and value <= 0):
        raise RecordingError(f"{name} cannot be {value!r:.40} Hz")
    return float(value)
