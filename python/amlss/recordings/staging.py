"""Results that appear whole or not at all, and replace nothing but earlier results."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..interruption import interruptibly

UNFINISHED = ".unfinished"
# Ends the hidden folder that holds the earlier results while the new ones move in.
REPLACED = ".replaced"


class Staging:
    """A hidden folder beside the results' final place."""

    def __init__(self, hidden: Path, earlier: list[Path]) -> None:
        self.hidden, self._earlier = hidden, earlier

    def path(self, name: str) -> Path:
        """Where to write the result `name`. Even after a crash, no program takes it for whole."""
        _check_free(self.hidden.parent / name, self._earlier)
        return self.hidden / (name + UNFINISHED)


@contextmanager
def staged(
    folder: Path, is_result: Callable[[Path], bool], overwrite: bool, inputs: Iterable[Path] = ()
) -> Iterator[Staging]:
    """Moves what was staged into `folder` if the block succeeds, and removes it if not.

    `is_result` tells the files that the same command wrote before. With `overwrite` they all go,
    so that two runs never mix. No other file is ever replaced, and none of `inputs`.
    """
    read = set(map(_identity, inputs))

    def earlier() -> list[Path]:
        files = (path for path in sorted(folder.iterdir()) if not path.is_symlink())
        found = [path for path in files if is_result(path) and path.is_file()]
        for path in found:
            if _identity(path) in read:
                raise FileExistsError(f"{path} is an input: write the results elsewhere")
        if found and not overwrite:
            raise FileExistsError(f"{found[0]} exists: give --overwrite, or write elsewhere")
        return found

    is_new = not folder.exists()
    if not is_new and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, not a folder: write elsewhere")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _hidden_folder(folder) as hidden:
            yield Staging(hidden, earlier())
            _move_in(list(hidden.iterdir()), earlier(), folder)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name and link of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_free(path: Path, earlier: list[Path]) -> None:
    if os.path.lexists(path) and path not in earlier:
        raise FileExistsError(
            f"{path} exists, and is no result of this command: move it, or write elsewhere"
        )


@contextmanager
def _hidden_folder(folder: Path) -> Iterator[Path]:
    hidden = Path(tempfile.mkdtemp(UNFINISHED, ".", folder))
    try:
        yield hidden
    finally:
        # Under another name, an abandoned thread can add nothing to it.
        shutil.rmtree(hidden.rename(hidden.with_name(f".{hidden.name}")), ignore_errors=True)


def _move_in(new: list[Path], earlier: list[Path], folder: Path) -> None:
    """Sets the earlier results aside until the new are in place. Any failure puts them back."""
    # Metadata is what makes a recording look whole: it goes first and comes last.
    arrivals = [
        (path, folder / path.name.removesuffix(UNFINISHED))
        for path in sorted(new, key=_is_metadata)
    ]
    for path, place in arrivals:
        _check_free(place, earlier)
        if earlier:  # or a power cut could take both
            interruptibly(_flush, path)
    aside = Path(tempfile.mkdtemp(REPLACED, ".", folder))
    departures = [(p, aside / p.name) for p in sorted(earlier, key=_is_metadata, reverse=True)]
    begun = []
    try:
        for origin, place in departures + arrivals:
            begun.append((origin, place))
            origin.rename(place)
    except BaseException:
        for origin, place in reversed(begun):
            if not origin.exists():
                place.rename(origin)
        aside.rmdir()
        raise
    shutil.rmtree(aside, ignore_errors=True)


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _is_metadata(path: Path) -> bool:
    return path.name.removesuffix(UNFINISHED).endswith(".sigmf-meta")
