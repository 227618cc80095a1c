"""The numeric arrays of MATLAB files, also those inside structs."""

import math
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from .capture import RecordingError
from .recording import Hints, Recording
from .tables import is_numeric
from .variables import check_loadable, is_within, read_variables

MAT_CLASSES = {"double", "single", "struct", "cell"} | {
    f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)
}


def read_mat(path: Path, hints: Hints, files: ExitStack) -> list[Recording]:
    from scipy.io.matlab import matfile_version

    with path.open("rb") as file:
        is_hdf5 = matfile_version(file)[0] == 2
    variables = _hdf5_variables(path, files) if is_hdf5 else _loaded_apart(path, hints.variables)
    return read_variables(variables, hints, path.stat().st_size)


def _loaded_apart(path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    """Loads in a child process, since SciPy's reader crashes on some corrupt files."""
    from multiprocessing import Pipe, current_process, get_context

    if current_process().daemon:  # a worker of a multiprocessing.Pool may have no children
        return _loaded_variables(path, wanted)
    receiver, sender = Pipe(duplex=False)

    def load() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends it
        receiver.close()
        try:
            sender.send(_loaded_variables(path, wanted))
        except Exception as error:
            sender.send(error)

    # Any other start method would run the caller's script again.
    child = get_context("fork").Process(target=load)
    child.start()
    try:
        sender.close()
        answer = receiver.recv()
    except EOFError:
        raise RecordingError(
            "it is corrupt, or too large for the memory: the MATLAB reader died on it"
        ) from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if isinstance(answer, Exception):
        raise answer
    return answer


def _loaded_variables(path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    sizes = {
        name: math.prod(shape)
        for name, shape, kind in whosmat(str(path), appendmat=False)
        if kind in MAT_CLASSES
        and (not wanted or any(is_within(each, name) for each in wanted) or math.prod(shape) == 1)
    }
    check_loadable(sum(sizes.values()) * np.dtype(np.float64).itemsize)
    loaded = loadmat(str(path), appendmat=False, variable_names=list(sizes))
    return dict(found for name in sizes for found in _flattened(name, loaded[name]))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The numeric arrays in `value`, each by the name that MATLAB gives it."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.kind in "iufc":
        # MATLAB packs whole doubles as integers, which must not be scaled as a radio's are.
        yield name, value.astype(np.result_type(value, np.float32), copy=False)
    elif value.dtype.names:
        for number, element in enumerate(value.ravel("F"), 1):
            struct = name if value.size == 1 else f"{name}({number})"
            for field in value.dtype.names:
                yield from _flattened(f"{struct}.{field}", element[field])
    elif value.dtype.kind == "O":
        for number, element in enumerate(value.ravel("F"), 1):
            yield from _flattened(f"{name}{{{number}}}", element)


class _Turned:
    """An HDF5 dataset with its axes in MATLAB's order, which is the reverse."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.shape, self.size, self.dtype = dataset.shape[::-1], dataset.size, dataset.dtype

    def __getitem__(self, index: tuple) -> Any:
        return self._dataset[index[::-1]].T


def _hdf5_variables(path: Path, files: ExitStack) -> dict[str, Any]:
    import h5py

    variables = {}

    def collect(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or name.startswith("#") or item.external:
            return
        if is_numeric(item) and item.attrs.get("MATLAB_class") not in (b"char", b"logical"):
            variables[name.replace("/", ".")] = _Turned(item)

    file = files.enter_context(path.open("rb"))
    files.enter_context(h5py.File(file, "r")).visititems(collect)
    return variables
