"""Results that appear whole or not at all."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".unfinished"


class Staging:
    """A hidden folder beside the results' final place."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str) -> Path:
        """Where to write the result `name`. Even after a crash, no program takes it for whole."""
        return self._folder / (name + UNFINISHED)


@contextmanager
def staged(
    folder: Path, results: str, overwrite: bool, inputs: Sequence[str] = ()
) -> Iterator[Staging]:
    """Moves what was staged into `folder` if the block succeeds, and removes it if not.

    `results` is a regular expression for the names of such results. With `overwrite`, all earlier
    ones go, so that two runs never mix.
    """

    def earlier() -> list[Path]:
        found = sorted(p for p in folder.iterdir() if re.fullmatch(results, p.name))
        if found and not overwrite:
            raise FileExistsError(f"{found[0]} exists: give --overwrite, or write elsewhere")
        for path in {p.resolve() for p in found} & {Path(name).resolve() for name in inputs}:
            raise FileExistsError(f"{path} is an input: write the results elsewhere")
        return found

    is_new = not folder.exists()
    if not is_new and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, not a folder: write elsewhere")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        earlier()
        with tempfile.TemporaryDirectory(UNFINISHED, ".", folder) as hidden:
            yield Staging(Path(hidden))
            # Metadata is what makes a recording look whole: it goes first and comes last.
            for path in sorted(earlier(), key=_is_metadata, reverse=True):
                path.unlink()
            for path in sorted(Path(hidden).iterdir(), key=_is_metadata):
                path.rename(folder / path.name.removesuffix(UNFINISHED))
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _is_metadata(path: Path) -> bool:
    return path.name.removesuffix(UNFINISHED).endswith(".sigmf-meta")
