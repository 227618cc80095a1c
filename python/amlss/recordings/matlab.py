"""MATLAB files, and which of their variables hold the samples."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import MAX_ANTENNAS
from .capture import Capture, Channels, Hints, RecordingError, Segment, hertz
from .names import as_i_and_q, in_antenna_order, numbered_alike
from .storage import Quadrature, Table, check_loadable, is_complex, is_numeric

RATE_NAMES = ("fs", "samplerate", "samprate")
FREQUENCY_NAMES = ("fc", "centerfreq", "centerfrequency", "centrefrequency")
MAT_CLASSES = {"double", "single"} | {
    f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)
}
# Deflate packs no tighter than 1032 to 1, so an array that claims more is not in the file.
MAX_COMPRESSION = 1100


def read_mat(path: Path, hints: Hints, files: ExitStack) -> list[Capture]:
    from scipy.io.matlab import matfile_version

    file = files.enter_context(path.open("rb"))
    is_hdf5 = matfile_version(file)[0] == 2
    variables = _hdf5_variables(file, files) if is_hdf5 else _loaded_apart(path, hints)
    for name in hints.variables:
        if name not in variables:
            raise RecordingError(f"--variable {name}: it has no numeric array of that name")
    names = hints.variables or _sample_variables(variables)
    for name in names:
        _check_stored(name, variables[name].shape, path.stat().st_size)
    parts: list[Channels]
    if hints.iq is not False and (pair := _i_and_q(names, variables)):
        parts = [Quadrature(*(Table(variables[n], f"variable {n}", Hints()) for n in pair))]
    else:
        parts = [Table(variables[name], f"variable {name}", hints) for name in names]
    return [
        Capture(
            parts,
            _scalar(variables, RATE_NAMES, positive=True),
            [Segment(frequency=_scalar(variables, FREQUENCY_NAMES))],
        )
    ]


def _check_stored(name: str, shape: tuple[int, ...], file_size: int) -> None:
    if math.prod(shape) > MAX_COMPRESSION * file_size:
        raise RecordingError(
            f"variable {name} claims the shape {shape}, which the file cannot hold"
        )


def _loaded_apart(path: Path, hints: Hints) -> dict[str, Any]:
    """Loads in a child process, since SciPy's reader crashes on some corrupt files."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    if current_process().daemon:  # a worker of a multiprocessing.Pool may have no children
        return _loaded_variables(path, hints)
    # Any other start method would run the caller's script again.
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        try:
            return child.submit(_loaded_variables, path, hints).result()
        except BrokenProcessPool:
            raise RecordingError(
                "it is corrupt, or too large for the memory: the MATLAB reader died on it"
            ) from None


def _loaded_variables(path: Path, hints: Hints) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    sizes = {
        name: math.prod(shape)
        for name, shape, kind in whosmat(str(path), appendmat=False)
        if kind in MAT_CLASSES
        and (not hints.variables or name in hints.variables or math.prod(shape) == 1)
    }
    check_loadable(sum(sizes.values()) * np.dtype(np.float64).itemsize)
    loaded = loadmat(str(path), appendmat=False, variable_names=list(sizes))
    # MATLAB packs whole doubles as integers, which must not be scaled as a radio's are.
    return {
        name: loaded[name].astype(np.result_type(loaded[name], np.float32), copy=False)
        for name in sizes
    }


def _hdf5_variables(file: Any, files: ExitStack) -> dict[str, Any]:
    import h5py

    variables = {}

    def collect(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or name.startswith("#") or item.external:
            return
        if is_numeric(item) and item.attrs.get("MATLAB_class") not in (b"char", b"logical"):
            variables[name.replace("/", ".")] = item

    files.enter_context(h5py.File(file, "r")).visititems(collect)
    return variables


def _sample_variables(variables: dict[str, Any]) -> list[str]:
    """The variable with the samples, or the numbered ones that hold an antenna each.

    A time axis or a reference signal loses to an array that is complex, or has several channels,
    where it is not.
    """
    merits = {
        name: (is_complex(array), array.size > max(array.shape))
        for name, array in variables.items()
        if array.shape
        and array.size
        and array.size // max(array.shape) <= 2 * MAX_ANTENNAS < max(array.shape)
    }
    if not merits:
        raise RecordingError(
            "no variable looks like antennas by samples: name one with --variable, or save the "
            "samples outside any struct or cell"
        )
    best = [
        name
        for name, own in merits.items()
        if not any(other != own and min(np.greater_equal(other, own)) for other in merits.values())
    ]
    if _i_and_q(best, variables):
        return best
    if len(best) > 1 and (any(merits[name][1] for name in best) or not numbered_alike(best)):
        raise RecordingError(f"any of {', '.join(best)} may hold the samples: give --variable NAME")
    return in_antenna_order(best)


def _i_and_q(names: Sequence[str], variables: dict[str, Any]) -> tuple[str, str] | None:
    """The names, I first, if they are those of the two halves of complex samples."""
    arrays = [variables[name] for name in names]
    alike = len({array.shape for array in arrays}) == 1 and not any(map(is_complex, arrays))
    return as_i_and_q(names) if alike else None


def _scalar(variables: dict[str, Any], names: tuple[str, ...], positive: bool = False) -> Any:
    for name, array in variables.items():
        if name.lower().replace("_", "") in names and array.size == 1 and not is_complex(array):
            return hertz(np.ravel(array)[0].item(), f"variable {name}", positive)
    return None
