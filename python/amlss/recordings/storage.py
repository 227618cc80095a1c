"""Samples in binary files, their conversion to floating point, and ways to combine them."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .capture import Bytes, Channels, RecordingError


def decode(values: np.ndarray) -> np.ndarray:
    """Floating point as it is; integers scaled so that their range spans -1 to 1."""
    if values.dtype.kind in "fc":
        return values
    half_range = 2.0 ** (8 * values.dtype.itemsize - 1)
    scaled = values.astype(np.float32)
    if values.dtype.kind == "u":
        half_range -= 0.5
        scaled -= half_range
    scaled *= 1 / half_range
    return scaled


def three_byte_integer(order: str) -> np.dtype:
    """What NumPy lacks, as a record that `Interleaved` reads. `order` is < or >."""
    fields = [("low", f"{order}u2"), ("high", "i1")]
    return np.dtype(fields if order == "<" else fields[::-1])


def pieces(starts: Sequence[int], start: int, count: int) -> Iterator[tuple[int, int, slice]]:
    """Cuts a span at `starts`: each piece's index, offset in that piece, and place in the span."""
    index, done = bisect_right(starts, start) - 1, 0
    while done < count:
        stop = min(count, starts[index + 1] - start)
        yield index, start + done - starts[index], slice(done, stop)
        index, done = index + 1, stop


class Interleaved:
    """A binary file that holds one sample of each channel, then the next."""

    def __init__(self, file: Bytes, part: np.dtype, real: bool, count: int) -> None:
        self.count, self.real, self.length = count, real, 0
        self._file, self._part = file, part
        self._width = count * (1 if real else 2)
        self.stride = self._width * part.itemsize
        self._offsets, self._starts, self._end = array("q"), array("q", [0]), -1

    def extend(self, offset: int, size: int) -> int:
        """Adds the samples in `size` bytes at `offset`; returns the bytes that are left over."""
        length, extra = divmod(size, self.stride)
        if length:
            self.length += length
            if offset != self._end:
                self._offsets.append(offset)
                self._starts.append(0)
            self._starts[-1], self._end = self.length, offset + size - extra
        return extra

    def read(self, start: int, out: np.ndarray) -> None:
        direct = self.count == 1 and self._part == np.float32 and out.flags.c_contiguous
        for index, first, span in pieces(self._starts, start, out.shape[1]):
            offset = self._offsets[index] + first * self.stride
            if direct:
                self._file.read_into(offset, out[0, span])
                continue
            values = np.empty((span.stop - span.start, self._width), self._part)
            self._file.read_into(offset, values)
            if self._part.names:
                values = values["high"].astype(np.int32) << 24 | values["low"].astype(np.int32) << 8
            out[:, span] = decode(values).astype(np.float32, copy=False).view(out.dtype).T


class Paired:
    """Complex samples from real channels that hold I and Q in turn."""

    real = False

    def __init__(self, channels: Channels) -> None:
        if channels.count % 2:
            raise RecordingError(f"--iq needs pairs of channels, but it has {channels.count}")
        self._channels = channels
        self.count, self.length = channels.count // 2, channels.length

    def read(self, start: int, out: np.ndarray) -> None:
        halves = np.empty((2 * self.count, out.shape[1]), np.float32)
        self._channels.read(start, halves)
        out.real, out.imag = halves[0::2], halves[1::2]


class Quadrature:
    """Complex samples whose I and Q are kept apart."""

    real = False

    def __init__(self, i: Channels, q: Channels) -> None:
        self._i, self._q = i, q
        self.count, self.length = i.count, i.length

    def read(self, start: int, out: np.ndarray) -> None:
        self._i.read(start, out.real)
        self._q.read(start, out.imag)


class Run(NamedTuple):
    """`length` samples of `channels` from `first` on; without channels, zeros."""

    length: int
    channels: Channels | None = None
    first: int = 0


class Spliced:
    """Runs of samples one after another, with zeros before and after them."""

    def __init__(self, runs: Sequence[Run], like: Channels) -> None:
        self._runs = runs
        self.starts = [0, *accumulate(run.length for run in runs)]
        self.count, self.real, self.length = like.count, like.real, self.starts[-1]

    def read(self, start: int, out: np.ndarray) -> None:
        begin, end = max(-start, 0), max(self.length - start, 0)
        out[:, :begin] = out[:, end:] = 0
        inside = out[:, begin:end]
        for index, first, span in pieces(self.starts, start + begin, inside.shape[1]):
            run = self._runs[index]
            if run.channels is None:
                inside[:, span] = 0
            else:
                run.channels.read(run.first + first, inside[:, span])
