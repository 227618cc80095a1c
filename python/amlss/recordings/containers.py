"""Files on disk and in archives, read at any place."""

import posixpath
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import MAX_ANTENNAS
from .capture import Bytes, RecordingError
from .names import find_name

# One for each antenna, and a few for the passes before the separation.
MAX_STREAMS = MAX_ANTENNAS + 4


def _read_exactly(file: Any, offset: int, values: np.ndarray) -> None:
    file.seek(offset)
    if file.readinto(values.reshape(-1).view(np.uint8)) != values.nbytes:
        raise RecordingError("a file ended early: it was cut short, or is still being written")


class DiskFile:
    """Open only while it is read, since a capture may have thousands of files."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path.absolute(), path.stat().st_size

    def read_into(self, offset: int, values: np.ndarray) -> None:
        with self.path.open("rb") as file:
            _read_exactly(file, offset, values)


class _Streams:
    """Several readers of one compressed stream, which can seek backwards only by starting again."""

    def __init__(self, open_stream: Callable[[], Any]) -> None:
        self._open = open_stream
        self._streams: list[Any] = []

    def nearest_before(self, offset: int) -> Any:
        if behind := [stream for stream in self._streams if stream.tell() <= offset]:
            return max(behind, key=lambda stream: stream.tell())
        if len(self._streams) < MAX_STREAMS:
            self._streams.append(self._open())
        return self._streams[-1]


class _Member:
    def __init__(self, streams: _Streams, first: int, size: int) -> None:
        self._streams, self._first, self.size = streams, first, size

    def read_into(self, offset: int, values: np.ndarray) -> None:
        offset += self._first
        _read_exactly(self._streams.nearest_before(offset), offset, values)


class Directory:
    """The files under a folder, by their relative names."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.opened: list[Path] = []

    def find(self, wanted: str) -> str | None:
        path = self.home / wanted
        if path.is_file():
            return wanted
        beside = path.parent.iterdir() if path.parent.is_dir() else []
        name = find_name(path.name, (entry.name for entry in beside if entry.is_file()))
        return name and posixpath.join(posixpath.dirname(wanted), name)

    def open(self, name: str) -> Bytes:
        self.opened.append(self.home / name)
        return DiskFile(self.home / name)


class Archive:
    """The files in a zip or tar archive, by their names there."""

    def __init__(self, path: Path, files: ExitStack) -> None:
        self.home, self.opened = path, [path]
        members = _zipped(path, files) if path.suffix.lower() == ".zip" else _tarred(path, files)
        # macOS adds a hidden twin of each file.
        self.members = {
            posixpath.normpath(name): member
            for name, member in members.items()
            if not posixpath.basename(name).startswith("._")
        }

    def find(self, wanted: str) -> str | None:
        return wanted if wanted in self.members else find_name(wanted, self.members)

    def open(self, name: str) -> Bytes:
        return self.members[name]


def _tarred(path: Path, files: ExitStack) -> dict[str, _Member]:
    def open_stream() -> Any:
        return files.enter_context(tarfile.open(path)).fileobj

    streams = _Streams(open_stream)
    with tarfile.open(path) as archive:
        return {
            member.name: _Member(streams, member.offset_data, member.size)
            for member in archive
            if member.isfile() and not member.issparse()
        }


def _zipped(path: Path, files: ExitStack) -> dict[str, _Member]:
    archive = files.enter_context(zipfile.ZipFile(path))
    return {
        member.filename: _Member(_Streams(partial(archive.open, member)), 0, member.file_size)
        for member in archive.infolist()
    }
