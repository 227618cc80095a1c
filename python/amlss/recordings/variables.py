"""Which of a file's named arrays hold the samples, the rate and the frequency."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from os.path import commonprefix
from typing import Any

import numpy as np

from ..arrays import MAX_ANTENNAS
from .axes import find_axes
from .capture import Channels, RecordingError, hertz
from .names import as_i_and_q, in_numeric_order, numbered_alike
from .recording import Hints, Mark, Recording
from .storage import Quadrature
from .tables import Table, is_complex, is_numeric

RATE_NAMES = ("fs", "samplerate", "samprate")
FREQUENCY_NAMES = ("fc", "centerfreq", "centerfrequency", "centrefrequency")
# Deflate packs no tighter than 1032 to 1, so an array that claims more is not in the file.
MAX_COMPRESSION = 1100
# .npz files, and MAT files before version 7.3, are loaded whole.
MAX_LOADED_BYTES = 4 << 30


def check_loadable(size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise RecordingError(
            f"it holds {size / 2**30:.3g} GiB, but its format is loaded whole, up to "
            f"{MAX_LOADED_BYTES >> 30} GiB: save it as SigMF, raw or .npy"
        )


def as_table(array: Any, name: str, hints: Hints) -> Table:
    if not is_numeric(array):
        raise RecordingError(f"{name} holds {array.dtype}, not samples")
    if 0 in array.shape or not array.shape:
        raise RecordingError(f"{name} holds no samples")
    return Table(array, find_axes(array, name, hints, frames_last=hints.format == "mat"))


def is_within(name: str, outer: str) -> bool:
    """A struct's fields go by names such as rx.iq, rx(2).iq and rx{2}."""
    return name == outer or name.startswith(tuple(outer + opening for opening in ".({"))


def read_variables(variables: dict[str, Any], hints: Hints, file_size: int) -> list[Recording]:
    """A recording for each array of samples."""
    names = [name for wanted in hints.variables for name in _chosen(wanted, variables)]
    names = names or _sample_variables(variables)
    for name in names:
        if math.prod(shape := variables[name].shape) > MAX_COMPRESSION * file_size:
            raise RecordingError(
                f"variable {name} claims the shape {shape}, which the file cannot hold"
            )
    parts: Sequence[Channels]
    if hints.iq is not False and (pair := _i_and_q(names, variables)):
        i, q = (variables[name] for name in pair)
        axes = find_axes(i, f"variable {pair[0]}", replace(hints, iq=False), hints.format == "mat")
        parts = [Quadrature(Table(i, axes), Table(q, axes))]
    else:
        parts = [as_table(variables[name], f"variable {name}", hints) for name in names]
    rate = _scalar(variables, RATE_NAMES, names[0], positive=True)
    mark = Mark(frequency=_scalar(variables, FREQUENCY_NAMES, names[0]))
    return [Recording(part, rate, [mark]) for part in parts]


def _chosen(wanted: str, variables: dict[str, Any]) -> list[str]:
    inside = {name: array for name, array in variables.items() if is_within(name, wanted)}
    if not inside:
        raise RecordingError(f"--variable {wanted}: it has no numeric array of that name")
    return [wanted] if wanted in inside else _sample_variables(inside)


def _sample_variables(variables: dict[str, Any]) -> list[str]:
    """The variable with the samples, or the numbered ones that hold an antenna each.

    A time axis or a reference signal loses to an array that is complex, or has several channels,
    where it is not.
    """
    merits = {
        name: (is_complex(array), array.size > max(array.shape))
        for name, array in variables.items()
        if array.shape and array.size and _has_the_shape(sorted((1, *array.shape)))
    }
    if not merits:
        raise RecordingError("no variable looks like antennas by samples: name one with --variable")
    kinds = set(merits.values())
    best = [
        name
        for name, own in merits.items()
        if not any(other != own and min(np.greater_equal(other, own)) for other in kinds)
    ]
    if len(best) == 1 or _i_and_q(best, variables):
        return best
    # The elements of a cell or a struct array are as often frames or trials as antennas.
    if not numbered_alike(best) or any(merits[n][1] or re.search("[({]", n) for n in best):
        listed = ", ".join(best[:MAX_ANTENNAS])
        raise RecordingError(
            f"any of {listed} may hold the samples: give --variable NAME, once for each to be read"
        )
    return in_numeric_order(best)


def _has_the_shape(sizes: list[int]) -> bool:
    """`sizes` ascend, from 1. Some axis is short enough for antennas, and one too long."""
    return min((size for size in sizes[:-1] if size > 1), default=1) <= 2 * MAX_ANTENNAS < sizes[-1]


def _i_and_q(names: Sequence[str], variables: dict[str, Any]) -> tuple[str, str] | None:
    """The names, I first, if they are those of the two halves of complex samples."""
    arrays = [variables[name] for name in names]
    alike = len({array.shape for array in arrays}) == 1 and not any(map(is_complex, arrays))
    return as_i_and_q(names) if alike else None


def _scalar(
    variables: dict[str, Any], names: tuple[str, ...], beside: str, positive: bool = False
) -> float | None:
    """Of several, the one whose struct is nearest to the variable `beside`."""

    def distance(name: str) -> tuple[int, int]:
        return -len(commonprefix([name.split("."), beside.split(".")])), name.count(".")

    found = [
        name
        for name, array in variables.items()
        if name.rpartition(".")[2].lower().replace("_", "") in names
        and array.size == 1
        and not is_complex(array)
    ]
    if not found:
        return None
    name = min(found, key=distance)
    value = variables[name][(0,) * len(variables[name].shape)]
    return hertz(value.item(), f"variable {name}", positive)
