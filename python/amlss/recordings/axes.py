"""Which axis of an array holds what."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import MAX_ANTENNAS
from .capture import RecordingError
from .recording import Hints
from .tables import AXES, Table, is_complex

# Enough samples to tell antennas, which hear the same signals, from frames, which do not.
PROBE_SAMPLES = 4096
# The antennas' coherence must be this many times the frames', and that of chance.
CLEAR_RATIO = 8


def checked_axes(axes: str | Sequence[str]) -> list[str]:
    names = axes.lower().replace(",", " ").split() if isinstance(axes, str) else list(axes)
    if names and ("time" not in names or len(set(names) & set(AXES)) < len(names)):
        raise RecordingError(f"--axes must name time, and once each any of: {', '.join(AXES)}")
    return names


def find_axes(array: Any, name: str, hints: Hints, frames_last: bool) -> dict[str, int]:
    """The axis of each of AXES that `array` has. MATLAB's habit is `frames_last`."""
    shape = array.shape
    axes = sorted((k for k, size in enumerate(shape) if size > 1), key=lambda k: -shape[k]) or [0]
    if hints.axes:
        found = _named(array, sorted(axes), hints.axes)
    else:
        found = _inferred(array, axes, hints, frames_last)
    most = MAX_ANTENNAS * (2 if hints.iq and not is_complex(array) else 1)
    if not found or ("antenna" in found and shape[found["antenna"]] > most):
        raise RecordingError(
            f"{name} has the shape {shape}: it takes up to {MAX_ANTENNAS} antennas by any number "
            "of samples, or a name for each axis, such as --axes frame,antenna,time,iq"
        )
    return found


def _named(array: Any, long_axes: list[int], names: Sequence[str]) -> dict[str, int] | None:
    """Axes of length 1 may go without a name."""
    axes = range(len(array.shape)) if len(names) == len(array.shape) else long_axes
    found = dict(zip(names, axes, strict=False))
    bad_iq = "iq" in found and (is_complex(array) or array.shape[found["iq"]] != 2)
    return None if bad_iq or len(names) != len(axes) else found


def _inferred(
    array: Any, axes: list[int], hints: Hints, frames_last: bool
) -> dict[str, int] | None:
    """`axes` are those longer than 1, the longest first."""
    shape, found = array.shape, {}
    if len(axes) > 2 and not is_complex(array) and hints.iq is not False:
        twos = [axis for axis in axes if shape[axis] == 2]
        if twos and (twos[-1] == max(axes) or (hints.iq and len(twos) == 1)):
            found["iq"] = twos[-1]
            axes = [axis for axis in axes if axis != twos[-1]]
    found["time"], *others = axes
    if len(others) < 2:
        return found | dict(zip(["antenna"], others, strict=False))
    if len(others) > 2 or shape[axes[0]] <= MAX_ANTENNAS:
        return None
    longer, shorter = others
    usual, turned = ({"antenna": shorter, "frame": longer}, {"antenna": longer, "frame": shorter})
    if shape[longer] > MAX_ANTENNAS:
        return found | usual if (longer > found["time"]) == frames_last else None
    length = min(shape[found["time"]], PROBE_SAMPLES)
    probe = _first_samples(Table(array, found | usual), shape[found["time"]], length)
    across = {False: _coherence(probe), True: _coherence(probe.swapaxes(0, 1))}
    for is_turned, coherence in across.items():
        if coherence > CLEAR_RATIO * max(across[not is_turned], 1 / length):
            return found | (turned if is_turned else usual)
    return None


def _first_samples(table: Table, frame_length: int, count: int) -> np.ndarray:
    """(frames, antennas, count)."""
    x = np.empty((table.length // frame_length, table.count, count), np.complex64)
    with np.errstate(all="ignore"):
        for frame, out in enumerate(x):
            table.read(frame * frame_length, out)
    return x


def _coherence(x: np.ndarray) -> float:
    """The mean squared correlation between two rows of a matrix, over a stack of them."""
    with np.errstate(all="ignore"):
        x = x - x.mean(2, keepdims=True)
        x = np.nan_to_num(x / np.linalg.norm(x, axis=2, keepdims=True))
    pairs = np.triu_indices(x.shape[1], 1)
    return float(np.mean([abs((rows @ rows.conj().T)[pairs]) ** 2 for rows in x]))
