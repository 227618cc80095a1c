"""SigMF recordings, collections and archives.

The sigmf library interprets the metadata. The samples are read here, because it maps or unpacks a
whole dataset in memory, and opens only one recording of an archive.
"""

import json
import posixpath
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sigmf.sigmffile import SigMFCollection, SigMFFile, dtype_info

from ..arrays import MAX_ANTENNAS
from . import times
from .capture import Checksum, RecordingError, hertz
from .containers import Archive, Directory
from .names import in_numeric_order
from .recording import Hints, Mark, Recording
from .storage import Interleaved

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
DATATYPE = re.compile(r"[cr](f32|f64|[iu](8|16|32))(_[lb]e)?")
# Room for some 100,000 annotations, which parse within the command line's memory.
MAX_METADATA_BYTES = 32 << 20
# Of one collection or archive: its antennas times their parts.
MAX_RECORDINGS = 4096
# Any of these keys, misspelt, would be ignored, and the samples then misread.
GLOBAL_KEYS = ("core:num_channels", "core:sample_rate", "core:offset", "core:trailing_bytes")
CAPTURE_KEYS = ("core:sample_start", "core:global_index", "core:header_bytes")
# SigMF's indices have 64 bits.
LARGEST_INDEX = 2**64

Folder = Directory | Archive
Fields = dict[str, Any]


def read_sigmf(path: Path, hints: Hints, files: ExitStack) -> list[Recording]:
    """Each recording is named after its metadata."""
    folder: Folder
    suffix = path.suffix.lower()
    if suffix in (META, DATA, COLLECTION):
        folder = Directory(path.parent)
        names = _members(folder, path.name) if suffix == COLLECTION else [path.stem + META]
    else:
        folder = Archive(path, files)
        names = _archived(folder)
    if not 1 <= len(names) <= MAX_RECORDINGS:
        raise RecordingError(f"it must hold 1 to {MAX_RECORDINGS} recordings, not {len(names)}")
    recordings = [_recording(folder, _found(folder, name), hints) for name in names]
    recordings[0].paths = folder.opened
    return recordings


def _found(folder: Folder, wanted: str) -> str:
    name = folder.find(wanted)
    if name is None:
        raise RecordingError(f"{wanted} is missing: it belongs in the same folder")
    return name


def _load_json(folder: Folder, name: str) -> Fields:
    file = folder.open(name)
    if file.size > MAX_METADATA_BYTES:
        raise RecordingError(f"{name} is larger than {MAX_METADATA_BYTES >> 20} MiB")
    text = bytearray(file.size)
    file.read_into(0, np.frombuffer(text, np.uint8))
    try:
        content = json.loads(text, object_pairs_hook=_without_conflicts)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise RecordingError(f"{name} is not JSON in UTF-8, as SigMF requires: {error}") from None
    if not isinstance(content, dict):
        raise RecordingError(f"{name} is not SigMF metadata: it must be one JSON object")
    return content


def _without_conflicts(pairs: list[tuple[str, Any]]) -> Fields:
    fields: Fields = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise RecordingError(f"its metadata gives {key} twice, with different values")
        fields[key] = value
    return fields


def _archived(archive: Archive) -> list[str]:
    collections = [name for name in archive.members if name.lower().endswith(COLLECTION)]
    if len(collections) > 1:
        raise RecordingError(f"it holds {len(collections)} collections: unpack it, and name one")
    if collections:
        return _members(archive, collections[0])
    return in_numeric_order([name for name in archive.members if name.lower().endswith(META)])


def _members(folder: Folder, name: str) -> list[str]:
    metadata = _load_json(folder, name)
    if not isinstance(metadata.get("collection"), dict):
        raise RecordingError(f'{name} is not a SigMF collection: it has no "collection" object')
    streams = SigMFCollection(metadata=metadata, skip_checksums=True).get_collection_field(
        "core:streams", []
    )
    members = []
    for stream in streams[: MAX_RECORDINGS + 1]:
        # Before SigMF 1.1 a stream was a pair of name and hash.
        path = stream.get("name") if isinstance(stream, dict) else stream[0]
        if not path or not isinstance(path, str):
            raise RecordingError("each entry of core:streams must have a name")
        path = posixpath.normpath(path.replace("\\", "/")) + META * (
            not path.lower().endswith(META)
        )
        members.append(_member(folder, posixpath.dirname(name), path))
    if len(set(members)) < len(members):
        raise RecordingError("two entries of core:streams lead to one recording: check its folders")
    return members


def _member(folder: Folder, home: str, path: str) -> str:
    """Collections keep the paths that their recordings had when they were made, or none."""
    steps = path.strip("/").split("/")
    for tail in ("/".join(steps[first:]) for first in range(len(steps))):
        if name := folder.find(posixpath.normpath(posixpath.join(home, tail))):
            return name
        anywhere = folder.members if isinstance(folder, Archive) else ()
        names = [name for name in anywhere if f"/{name}".casefold().endswith(f"/{tail.casefold()}")]
        if len(names) > 1:
            raise RecordingError(
                f"core:streams names {path}, which may be {' or '.join(names[:2])}"
            )
        if names:
            return names[0]
    return path


def _whole(fields: Fields, key: str, default: int = 0) -> int:
    value = fields.get(key, default)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or not 0 <= value < LARGEST_INDEX or value % 1:
        raise RecordingError(f"{key} must be a whole number, not {value!r:.40}")
    return int(value)


def _recording(folder: Folder, name: str, hints: Hints) -> Recording:
    metadata = _load_json(folder, name)
    if not isinstance(metadata.get("global"), dict):
        raise RecordingError(f'{name} is not SigMF metadata: it has no "global" object')
    _check_spelling(metadata, ("captures",))
    _check_spelling(metadata["global"], GLOBAL_KEYS)
    parsed = SigMFFile({"global": metadata["global"], "captures": metadata.get("captures")})
    fields, captures = parsed.get_global_info(), parsed.get_captures() or [{}]

    datatype = fields.get("core:datatype")
    if not isinstance(datatype, str) or not DATATYPE.fullmatch(datatype.lower()):
        raise RecordingError(f"core:datatype must be such as cf32_le, not {datatype!r:.40}")
    layout = dtype_info(datatype.lower())
    real = not layout["is_complex"]
    count = _whole(metadata["global"], "core:num_channels", 1)  # the library takes null for 1
    if not 1 <= count <= (most := MAX_ANTENNAS * (2 if real and hints.iq else 1)):
        raise RecordingError(f"core:num_channels must be 1 to {most}, not {count}")

    dataset = fields.get("core:dataset") or posixpath.basename(name)[: -len(META)] + DATA
    dataset = _found(folder, posixpath.join(posixpath.dirname(name), posixpath.basename(dataset)))
    file, claimed = folder.open(dataset), fields.get("core:sha512")
    samples = Interleaved(file, layout["component_dtype"], real, count)
    recording = Recording(
        samples,
        hertz(fields.get("core:sample_rate"), "core:sample_rate", positive=True),
        offset=_whole(fields, "core:offset"),
        name=str(folder.home / name),
        checksums=[Checksum(dataset, file, str(claimed))] if claimed else [],
    )
    _add_captures(recording, samples, captures, file.size - _whole(fields, "core:trailing_bytes"))
    if real and hints.iq is None and count % 2 == 0:
        recording.notes.append("its channels are taken for real sensors: for I and Q, give --iq")
    return recording


def _check_spelling(fields: Fields, proper_keys: tuple[str, ...]) -> None:
    def letters(key: str) -> str:
        return re.sub("[^a-z]", "", key.lower()).removeprefix("core")

    for key in fields.keys() - proper_keys:
        for proper in proper_keys:
            if proper not in fields and letters(key) == letters(proper):
                raise RecordingError(f"the key {key!r} must be spelt {proper}")


def _add_captures(
    recording: Recording, samples: Interleaved, captures: list[Fields], size: int
) -> None:
    """Finds each capture's samples, which may follow a header of its own, in `size` bytes."""
    _check_spelling({key: None for capture in captures for key in capture}, CAPTURE_KEYS)
    starts = [_whole(capture, "core:sample_start") for capture in captures]
    if starts != sorted(starts):
        raise RecordingError("its captures are not in the order of their core:sample_start")
    if not recording.offset and starts[0] * samples.stride >= size:
        recording.offset = starts[0]  # a later part that does not say so
    if starts[0] >= recording.offset:  # some programs count from the part's start, some not
        starts = [start - recording.offset for start in starts]

    marks, place = [], starts[0] * samples.stride
    samples.extend(0, max(min(place, size), 0))
    for capture, start, stop in zip(captures, starts, [*starts[1:], None], strict=True):
        place += _whole(capture, "core:header_bytes")
        if place >= size:
            recording.notes.append(f"its captures from sample {start} on lie past its end")
            break
        marks.append(_mark(start, capture, recording.notes))
        wanted = size if stop is None else (stop - start) * samples.stride
        if extra := samples.extend(place, min(wanted, size - place)):
            recording.notes.append(f"it ends with {extra} bytes of an incomplete sample")
        place += wanted
    if not samples.length:
        raise RecordingError("its metadata describes more than the dataset holds: it was cut short")
    recording.marks = _from_the_first_sample(marks or [Mark()], recording)


def _mark(start: int, capture: Fields, notes: list[str]) -> Mark:
    text = capture.get("core:datetime")
    time = times.parsed(text) if isinstance(text, str) else None
    if text and time is None:
        notes.append("a core:datetime that is no ISO 8601 time is left out")
    has_index = capture.get("core:global_index") is not None
    index = _whole(capture, "core:global_index") if has_index else None
    return Mark(start, hertz(capture.get("core:frequency"), "core:frequency"), time, index)


def _from_the_first_sample(marks: list[Mark], recording: Recording) -> list[Mark]:
    """With a mark at sample 0, and indices that count the earlier parts too."""
    first = marks[0]
    index = first.start + recording.offset if first.index is None else first.index
    if index < recording.offset:
        marks = [
            replace(m, index=m.index + recording.offset) if m.index is not None else m
            for m in marks
        ]
        index += recording.offset
    time = times.advanced(first.time, -first.start, recording.sample_rate)
    return [Mark(0, first.frequency, time, index - first.start), *marks[not first.start :]]
