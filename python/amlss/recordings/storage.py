"""Samples in files and in arrays, and their conversion to floating point."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ..arrays import MAX_ANTENNAS
from .capture import Hints, RecordingError

# MAT files before version 7.3, and WAV files, are loaded whole; neither format goes further.
MAX_LOADED_BYTES = 4 << 30


def check_loadable(size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise RecordingError(
            f"it holds {size / 2**30:.3g} GiB, but its format is loaded whole, up to "
            f"{MAX_LOADED_BYTES >> 30} GiB: save it as SigMF, raw or .npy"
        )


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


def pieces(starts: Sequence[int], start: int, count: int) -> Iterator[tuple[int, int, slice]]:
    """Cuts a span at `starts`: each piece's index, offset in that piece, and place in the span."""
    index, done = bisect_right(starts, start) - 1, 0
    while done < count:
        stop = min(count, starts[index + 1] - start)
        yield index, start + done - starts[index], slice(done, stop)
        index, done = index + 1, stop


def read_exactly(file: Any, offset: int, values: np.ndarray) -> None:
    file.seek(offset)
    if file.readinto(values.reshape(-1).view(np.uint8)) != values.nbytes:
        raise RecordingError("a file ended early: it was cut short, or is still being written")


class Interleaved:
    """A binary file that holds one sample of each channel, then the next.

    `extents` are the (byte offset, samples) of its runs of samples.
    """

    def __init__(
        self, file: Any, part: np.dtype, real: bool, count: int, extents: list[tuple[int, int]]
    ) -> None:
        self.count, self.real = count, real
        self._file, self._part = file, part
        self._offsets = [offset for offset, _ in extents]
        self._starts = [0, *accumulate(length for _, length in extents)]
        self.length = self._starts[-1]

    def read(self, start: int, out: np.ndarray) -> None:
        width = self.count * (1 if self.real else 2)
        direct = self.count == 1 and self._part == np.float32
        for index, first, span in pieces(self._starts, start, out.shape[1]):
            offset = self._offsets[index] + first * width * self._part.itemsize
            if direct:
                read_exactly(self._file, offset, out[0, span])
                continue
            values = np.empty((span.stop - span.start, width), self._part)
            read_exactly(self._file, offset, values)
            out[:, span] = decode(values).astype(np.float32, copy=False).view(out.dtype).T


class Table:
    """A NumPy or HDF5 array with antennas along its short axis and time along its long one."""

    def __init__(self, array: Any, name: str, hints: Hints, time_axis: int | None = None) -> None:
        if not is_numeric(array):
            raise RecordingError(f"{name} holds {array.dtype}, not samples")
        if 0 in array.shape or not array.shape:
            raise RecordingError(f"{name} holds no samples")
        sizes = sorted((1, *array.shape))
        rows, self.length = sizes[-2:]
        self._paired = bool(hints.iq) and not is_complex(array)
        if time_axis is not None:
            self.length, rows = array.shape[time_axis], array.size // array.shape[time_axis]
        elif max(sizes[:-2], default=1) > 1 or rows > MAX_ANTENNAS * (1 + self._paired):
            raise RecordingError(
                f"{name} has the shape {array.shape}: save it as up to {MAX_ANTENNAS} antennas "
                "by any number of samples"
            )
        if self._paired and rows % 2:
            raise RecordingError(f"--iq needs pairs of channels, but {name} has {rows}")
        self._array = array
        self._time_axis = array.shape.index(self.length) if time_axis is None else time_axis
        self.count = rows // 2 if self._paired else rows
        self.real = not (self._paired or is_complex(array))

    def read(self, start: int, out: np.ndarray) -> None:
        span = (*[slice(None)] * self._time_axis, slice(start, start + out.shape[1]))
        values = np.moveaxis(self._array[span], self._time_axis, -1)
        values = values.reshape(self.count * (1 + self._paired), out.shape[1])
        if values.dtype.names:
            out.real, out.imag = decode(values["real"]), decode(values["imag"])
        elif self._paired:
            out.real, out.imag = decode(values[0::2]), decode(values[1::2])
        else:
            out[:] = decode(values)


class Quadrature:
    """Complex samples whose I and Q are two real tables."""

    real = False

    def __init__(self, i: Table, q: Table) -> None:
        self._i, self._q = i, q
        self.count, self.length = i.count, i.length

    def read(self, start: int, out: np.ndarray) -> None:
        self._i.read(start, out.real)
        self._q.read(start, out.imag)


def is_complex(array: Any) -> bool:
    """MATLAB keeps complex numbers in HDF5 as records of two fields."""
    return array.dtype.kind == "c" or array.dtype.names == ("real", "imag")


def is_numeric(array: Any) -> bool:
    parts = [array.dtype[k] for k in range(2)] if array.dtype.names == ("real", "imag") else []
    return all(dtype.kind in "iufc" for dtype in parts or [array.dtype])
