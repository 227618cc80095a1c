"""Samples in arrays: NumPy's, or anything that slices like them."""

from typing import Any

import numpy as np

from .names import as_i_and_q
from .storage import decode, pieces

AXES = ("frame", "antenna", "time", "iq")


class Table:
    """An array, given the axis of each of AXES that it has. Frames follow one another in time."""

    def __init__(self, array: Any, axes: dict[str, int]) -> None:
        self._array, self._axes = array, axes
        frames, self.count, frame_length = (
            array.shape[axes[name]] if name in axes else 1 for name in AXES[:3]
        )
        self.length = frames * frame_length
        self.real = not ("iq" in axes or is_complex(array))
        self._frame_starts = range(0, self.length + 1, frame_length)

    def read(self, start: int, out: np.ndarray) -> None:
        kept = {name: axis for name, axis in self._axes.items() if name != "frame"}
        order = [sorted(kept.values()).index(kept[name]) for name in AXES if name in kept]
        for frame, first, span in pieces(self._frame_starts, start, out.shape[1]):
            time = slice(first, first + span.stop - span.start)
            wanted = {"frame": frame, "time": time}
            index = {axis: wanted.get(name, slice(None)) for name, axis in self._axes.items()}
            values = self._array[tuple(index.get(k, 0) for k in range(len(self._array.shape)))]
            _store(values.transpose(order), "iq" in kept, out[:, span])


def _store(values: np.ndarray, has_iq_axis: bool, out: np.ndarray) -> None:
    if has_iq_axis:
        out.real, out.imag = decode(values[..., 0]), decode(values[..., 1])
    elif fields := _halves(values):
        out.real, out.imag = decode(values[fields[0]]), decode(values[fields[1]])
    else:
        out[:] = decode(values)


def _halves(array: Any) -> tuple[str, str] | None:
    """The fields of I and Q. HDF5 and complex integers have such records."""
    return as_i_and_q(array.dtype.names or ())


def is_complex(array: Any) -> bool:
    return array.dtype.kind == "c" or bool(_halves(array))


def is_numeric(array: Any) -> bool:
    parts = [array.dtype[name] for name in _halves(array) or ()]
    return all(dtype.kind in "iufc" for dtype in parts or [array.dtype])
