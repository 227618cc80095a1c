"""NumPy's .npy and .npz files."""

import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .recording import Hints, Recording
from .tables import is_numeric
from .variables import as_table, check_loadable, read_variables

# Room for a header and one number.
SCALAR_BYTES = 256


def read_npy(path: Path, hints: Hints, _: ExitStack) -> list[Recording]:
    return [Recording(as_table(np.lib.format.open_memmap(path, "r"), "the array", hints))]


def read_npz(path: Path, hints: Hints, _: ExitStack) -> list[Recording]:
    variables = {}
    with zipfile.ZipFile(path) as archive:
        members = {
            name: member
            for member in archive.infolist()
            if (name := member.filename.removesuffix(".npy")) != member.filename
            and (not hints.variables or name in hints.variables or member.file_size <= SCALAR_BYTES)
        }
        check_loadable(sum(member.file_size for member in members.values()))
        for name, member in members.items():
            with archive.open(member) as file:
                if b"'|O'" not in file.peek(SCALAR_BYTES):  # type: ignore[attr-defined]
                    variables[name] = np.lib.format.read_array(file)  # no pickled settings
    numeric = {name: array for name, array in variables.items() if is_numeric(array)}
    return read_variables(numeric, hints, path.stat().st_size)
