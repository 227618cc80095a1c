"""An open capture of all the antennas."""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

# The most that SigMF's schema allows for a sample rate or a frequency.
MAX_HERTZ = 1e12
# Stays in the cache between being read and being hashed.
HASH_CHUNK_BYTES = 1 << 20


class RecordingError(ValueError):
    """A recording is ambiguous, empty or corrupt. The message names the cause and the remedy."""


class Bytes(Protocol):
    """A file on disk or in an archive."""

    size: int

    def read_into(self, offset: int, values: np.ndarray) -> None:
        """Fills the contiguous `values` from byte `offset` on."""


class Channels(Protocol):
    """Some antennas' samples, wherever they are kept."""

    count: int
    length: int
    real: bool

    def read(self, start: int, out: np.ndarray) -> None:
        """Fills `out`, of shape (count, samples), from sample `start` on."""


@dataclass(frozen=True)
class Segment:
    """A stretch of samples at one tuning, on one clock."""

    start: int = 0
    frequency: float | None = None
    datetime: str | None = None
    restarts: bool = False  # the channel may be new here, as after a retune
    left_out: int = 0  # samples of the original stream before it that the capture skips


@dataclass(frozen=True)
class Gap:
    """Samples that some antennas lost. They read as zeros."""

    start: int
    stop: int
    antennas: range


@dataclass(frozen=True)
class Checksum:
    """The SHA-512 that a file's metadata claims for it."""

    name: str
    file: Bytes
    expected: str

    def verify(self, advance: Callable[[int], Any] = lambda _: None) -> None:
        """`advance` is told of each number of bytes done."""
        digest, buffer = hashlib.sha512(), np.empty(HASH_CHUNK_BYTES, np.uint8)
        with _damage_named([self.name]):
            for offset in range(0, self.file.size, HASH_CHUNK_BYTES):
                chunk = buffer[: self.file.size - offset]
                self.file.read_into(offset, chunk)
                digest.update(chunk.data)
                advance(len(chunk))
        if digest.hexdigest() != self.expected.strip().lower():
            raise RecordingError(
                f"{self.name} does not match its core:sha512, so it was changed or cut short: "
                "--no-checksum reads it as it is"
            )


@dataclass
class Capture:
    """An open recording of all the antennas. Close it, or use it in a `with` statement."""

    parts: Sequence[Channels]  # side by side; each reads as zeros beyond its ends
    sample_rate: float | None
    segments: list[Segment]
    gaps: list[Gap]
    names: list[str]  # of the recordings, in antenna order
    paths: list[Path]  # of every file that is read
    notes: list[str]
    checksums: list[Checksum]
    files: ExitStack = field(default_factory=ExitStack)

    @property
    def num_antennas(self) -> int:
        return sum(part.count for part in self.parts)

    @property
    def length(self) -> int:
        return self.parts[0].length

    @property
    def real(self) -> bool:
        return self.parts[0].real

    def retuned_by(self, position: int) -> float:
        """How far the radio is from its first tuning at a sample, in cycles per sample."""
        segment = self.segments[bisect_right(self.segments, position, key=lambda s: s.start) - 1]
        hertz = (segment.frequency or 0) - (self.segments[0].frequency or 0)
        return hertz / self.sample_rate if self.sample_rate else 0

    def read(
        self, start: int = 0, count: int | None = None, shifts: Sequence[int] = ()
    ) -> np.ndarray:
        """(antennas, samples) as complex64 or float32: `count` samples, or those that are left.

        Each antenna is read its own number of `shifts` later.
        """
        if start < 0 or (count or 0) < 0:
            raise ValueError(f"start and count must be at least 0, not {start} and {count}")
        left = max(self.length - start, 0)
        shape = (self.num_antennas, left if count is None else min(count, left))
        x = np.empty(shape, np.float32 if self.real else np.complex64)
        row = 0
        with np.errstate(all="ignore"), _damage_named(self.names):  # the separators take any value
            for part in self.parts:
                rows = slice(row, row := row + part.count)
                _read_shifted(part, start, list(shifts[rows]) or [0], x[rows])
        return x

    def close(self) -> None:
        self.files.close()

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _read_shifted(part: Channels, start: int, shifts: list[int], out: np.ndarray) -> None:
    part.read(start + shifts[0], out)
    for shift in set(shifts) - {shifts[0]}:
        shifted, rows = np.empty_like(out), np.equal(shifts, shift)
        part.read(start + shift, shifted)
        out[rows] = shifted[rows]


@contextmanager
def _damage_named(names: Sequence[str]) -> Iterator[None]:
    """Damage inside a compressed file shows only when it is read, as each library's own error."""
    try:
        yield
    except (RecordingError, MemoryError):
        raise
    except Exception as error:
        raise RecordingError(f"{', '.join(names)}: the samples cannot be read: {error}") from error


def hertz(value: object, name: str, positive: bool = False) -> float | None:
    """A rate or a frequency from a file, where it may be absent."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise RecordingError(f"{name} must be a number of hertz, not {value!r:.40}")
    if not abs(value) <= MAX_HERTZ or (positive and value <= 0):
        raise RecordingError(f"{name} cannot be {value!r:.40} Hz")
    return float(value)
