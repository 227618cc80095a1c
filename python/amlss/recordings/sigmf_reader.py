"""SigMF recordings, collections and archives.

The sigmf library interprets the metadata. The samples are read here, because it maps or unpacks a
whole dataset in memory, and opens only one recording of an archive.
"""

import json
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sigmf.sigmffile import SigMFCollection, SigMFFile, dtype_info

from ..arrays import MAX_ANTENNAS
from .capture import Capture, Checksum, RecordingError, Segment, hertz
from .names import find_name, in_antenna_order
from .storage import Interleaved

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
DATATYPE = re.compile(r"[cr](f32|f64|[iu](8|16|32))(_[lb]e)?")
# Room for some 100,000 annotations, which parse within the command line's memory.
MAX_METADATA_BYTES = 32 << 20


@dataclass
class Folder:
    """Files by name, on disk or in an archive."""

    names: list[str]
    size: Callable[[str], int]
    open: Callable[[str], Any]

    def find(self, wanted: str) -> str:
        name = find_name(wanted, self.names)
        if name is None:
            raise RecordingError(f"{wanted} is missing: it belongs in the same folder")
        return name

    def load_json(self, name: str) -> dict[str, Any]:
        if self.size(name) > MAX_METADATA_BYTES:
            raise RecordingError(f"{name} is larger than {MAX_METADATA_BYTES >> 20} MiB")
        try:
            content = json.loads(self.open(name).read(), object_pairs_hook=_without_conflicts)
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise RecordingError(
                f"{name} is not JSON in UTF-8, as SigMF requires: {error}"
            ) from None
        if not isinstance(content, dict):
            raise RecordingError(f"{name} is not SigMF metadata: it must be one JSON object")
        return content


def read_sigmf(path: Path, files: ExitStack) -> list[Capture]:
    """One capture for each recording, named after its metadata."""
    suffix = path.suffix.lower()
    if suffix in (META, DATA, COLLECTION):
        folder = _directory(path.parent, files)
        names = _members(folder, path.name) if suffix == COLLECTION else [path.stem + META]
        home = path.parent
    else:
        folder = _zip(path, files) if suffix == ".zip" else _tar(path, files)
        names, home = _archived(folder), path
    if not 1 <= len(names) <= MAX_ANTENNAS:
        raise RecordingError(f"it must hold 1 to {MAX_ANTENNAS} recordings, not {len(names)}")
    captures = []
    for name in map(folder.find, names):
        captures.append(_recording(folder, name))
        captures[-1].names = [str(home / name)]
        captures[-1].paths = [] if home == path else [home / name, home / captures[-1].paths[0]]
    return captures


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise RecordingError(f"its metadata gives {key} twice, with different values")
        fields[key] = value
    return fields


def _directory(path: Path, files: ExitStack) -> Folder:
    return Folder(
        [entry.name for entry in path.iterdir() if entry.is_file()],
        lambda name: (path / name).stat().st_size,
        lambda name: files.enter_context((path / name).open("rb")),
    )


def _tar(path: Path, files: ExitStack) -> Folder:
    with tarfile.open(path) as archive:
        members = {
            posixpath.normpath(m.name): m for m in archive if m.isfile() and not m.issparse()
        }
    # Each member gets its own stream, since a compressed one seeks backwards by starting again.
    return Folder(
        list(members),
        lambda name: members[name].size,
        lambda name: files.enter_context(tarfile.open(path)).extractfile(members[name]),
    )


def _zip(path: Path, files: ExitStack) -> Folder:
    archive = files.enter_context(zipfile.ZipFile(path))
    return Folder(archive.namelist(), lambda name: archive.getinfo(name).file_size, archive.open)


def _archived(folder: Folder) -> list[str]:
    # macOS adds a hidden twin of each file.
    names = [name for name in folder.names if not posixpath.basename(name).startswith("._")]
    for name in names:
        if name.lower().endswith(COLLECTION):
            return _members(folder, name)
    return in_antenna_order([name for name in names if name.lower().endswith(META)])


def _members(folder: Folder, name: str) -> list[str]:
    metadata = folder.load_json(name)
    if not isinstance(metadata.get("collection"), dict):
        raise RecordingError(f'{name} is not a SigMF collection: it has no "collection" object')
    streams = SigMFCollection(metadata=metadata, skip_checksums=True).get_collection_field(
        "core:streams", []
    )
    by_base = {posixpath.basename(member): member for member in folder.names}
    members = []
    for stream in streams[: MAX_ANTENNAS + 1]:
        # Before SigMF 1.1 a stream was a pair of name and hash.
        path = stream.get("name") if isinstance(stream, dict) else stream[0]
        if not path or not isinstance(path, str):
            raise RecordingError("each entry of core:streams must have a name")
        base = posixpath.basename(path)
        wanted = base if base.lower().endswith(META) else base + META
        members.append(by_base.get(find_name(wanted, by_base) or "", wanted))
    return members


def _whole(fields: dict[str, Any], key: str, default: int = 0) -> int:
    value = fields.get(key, default)
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0 or value % 1:
        raise RecordingError(f"{key} must be a whole number, not {value!r:.40}")
    return int(value)


def _recording(folder: Folder, name: str) -> Capture:
    metadata = folder.load_json(name)
    if not isinstance(metadata.get("global"), dict):
        raise RecordingError(f'{name} is not SigMF metadata: it has no "global" object')
    _check_spelling(metadata["global"])
    recording = SigMFFile({"global": metadata["global"], "captures": metadata.get("captures")})
    fields, captures = recording.get_global_info(), recording.get_captures() or [{}]

    datatype = fields.get("core:datatype")
    if not isinstance(datatype, str) or not DATATYPE.fullmatch(datatype.lower()):
        raise RecordingError(f"core:datatype must be such as cf32_le, not {datatype!r:.40}")
    layout = dtype_info(datatype.lower())
    count = _whole(metadata["global"], "core:num_channels", 1)  # the library takes null for 1
    if not 1 <= count <= MAX_ANTENNAS:
        raise RecordingError(f"core:num_channels must be 1 to {MAX_ANTENNAS}, not {count}")

    dataset = fields.get("core:dataset") or posixpath.basename(name)[: -len(META)] + DATA
    dataset = folder.find(posixpath.join(posixpath.dirname(name), posixpath.basename(dataset)))
    starts = [_whole(capture, "core:sample_start") for capture in captures]
    if starts != sorted(starts):
        raise RecordingError("its captures are not in the order of their core:sample_start")
    starts = [0] + [max(start - _whole(fields, "core:offset"), 0) for start in starts[1:]]
    size = folder.size(dataset) - _whole(fields, "core:trailing_bytes")
    extents = _extents(captures, starts, size, layout["sample_size"] * count)

    file = folder.open(dataset)
    claimed = fields.get("core:sha512")
    return Capture(
        [Interleaved(file, layout["component_dtype"], not layout["is_complex"], count, extents)],
        hertz(fields.get("core:sample_rate"), "core:sample_rate", positive=True),
        list(map(_segment, starts, captures)),
        checksums=[Checksum(dataset, file, folder.size(dataset), str(claimed))] if claimed else [],
        paths=[Path(dataset)],
    )


def _check_spelling(fields: dict[str, Any]) -> None:
    """A misspelt key would be ignored, and interleaved antennas then read as one."""
    for key in fields:
        letters = re.sub("[^a-z]", "", key.lower()).removeprefix("core")
        for proper in ("core:num_channels", "core:sample_rate"):
            if letters == re.sub("core:|_", "", proper) and proper not in fields:
                raise RecordingError(f"the key {key!r} must be spelt {proper}")


def _segment(start: int, capture: dict[str, Any]) -> Segment:
    time = capture.get("core:datetime")
    frequency = hertz(capture.get("core:frequency"), "core:frequency")
    return Segment(start, frequency, time if isinstance(time, str) else None)


def _extents(
    captures: list[dict[str, Any]], starts: list[int], size: int, stride: int
) -> list[tuple[int, int]]:
    """The (byte offset, samples) of each capture, which may follow a header of its own."""
    extents, offset = [], 0
    for capture, start, stop in zip(captures, starts, [*starts[1:], None], strict=True):
        offset += _whole(capture, "core:header_bytes")
        length = (size - offset) // stride if stop is None else stop - start
        if length < 0 or offset + length * stride > size:
            raise RecordingError(
                "its metadata describes more than the dataset holds: it was cut short"
            )
        extents.append((offset, length))
        offset += length * stride
    return extents
