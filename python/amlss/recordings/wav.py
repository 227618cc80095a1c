"""WAV and RF64 files as radio programs write them.

SciPy and libsndfile read only one data chunk, and trust sizes that these programs get wrong.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np

from . import times
from .capture import RecordingError, hertz
from .containers import DiskFile
from .recording import Hints, Mark, Recording
from .storage import Interleaved, Paired, three_byte_integer

BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"BW64": "<", b"RIFX": ">"}
FILE_HEADER_BYTES, CHUNK_HEADER_BYTES = 12, 8
# All that is needed of any chunk but the samples lies in its first so many bytes.
BODY_BYTES = 40
SIZE_IN_DS64 = 0xFFFFFFFF
INTEGERS, FLOATS, EXTENSIBLE = 1, 3, 0xFFFE
# SDRuno's, HDSDR's and SpectraVue's: the start's year, month, day and time, and the frequency.
AUXI = struct.Struct("<2H2x5H16xI")
# Only radio programs write these chunks.
IQ_CHUNKS = {b"auxi", b"kiwi"}
# Of the labels that music programs append to a finished file.
LABELS = (b"ID3", b"TAG", b"APETAGEX")


def read_wav(path: Path, hints: Hints, _: ExitStack) -> list[Recording]:
    stored, samples = DiskFile(path), None
    bodies: dict[bytes, bytes] = {}
    notes: list[str] = []
    with path.open("rb") as file:
        header = file.read(FILE_HEADER_BYTES)
        if header[:4] not in BYTE_ORDERS or header[8:] != b"WAVE":
            raise RecordingError("it has no WAV header: it is corrupt, or of another --format")
        order = BYTE_ORDERS[header[:4]]
        for name, offset, size in _chunks(file, order, stored.size, notes):
            if name == b"data" and samples:
                samples.extend(offset, size)
            elif name == b"data":
                raise RecordingError("its samples come before their format: it is corrupt")
            elif name in (b"fmt ", *IQ_CHUNKS) and name not in bodies:
                file.seek(offset)
                bodies[name] = file.read(min(size, BODY_BYTES))
                if name == b"fmt ":
                    rate, samples = _layout(bodies[name], order, stored)
    if samples is None:
        raise RecordingError("it has no format chunk: it is corrupt")
    recording = Recording(samples, rate, [_mark(bodies.get(b"auxi", b""))], notes=notes)
    if hints.iq is None and samples.count % 2 == 0:
        if not IQ_CHUNKS & bodies.keys():
            raise RecordingError(
                f"its {samples.count} channels may be pairs of I and Q, or real sensors: give --iq "
                "or --real"
            )
        recording.samples = Paired(samples)
    return [recording]


def _chunks(
    file: BinaryIO, order: str, end: int, notes: list[str]
) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, and the offset and true size of its body."""

    def header_at(offset: int) -> tuple[bytes, int]:
        file.seek(offset)
        header = file.read(CHUNK_HEADER_BYTES).ljust(CHUNK_HEADER_BYTES, b"\0")
        return struct.unpack(f"{order}4sI", header)

    def is_chunk(offset: int) -> bool:
        name, size = header_at(offset)
        fits = offset + CHUNK_HEADER_BYTES + size <= end
        return name in (b"data", b"kiwi") or (fits and bool(re.fullmatch(rb"\w[\w ]{3}", name)))

    def is_label(offset: int) -> bool:
        file.seek(offset)
        return file.read(CHUNK_HEADER_BYTES).startswith(LABELS)

    claimed_end, long_size = CHUNK_HEADER_BYTES + header_at(0)[1], SIZE_IN_DS64
    offset = FILE_HEADER_BYTES
    while offset + CHUNK_HEADER_BYTES <= end:
        name, size = header_at(offset)
        offset += CHUNK_HEADER_BYTES
        if name == b"ds64":
            claimed_end, long_size = struct.unpack("<2Q", file.read(16))
            claimed_end += CHUNK_HEADER_BYTES
        size = long_size if name == b"data" and size == SIZE_IN_DS64 else size
        after = offset + size + size % 2
        if offset + size > end and name == b"data":
            claimed_end, size = offset + size, end - offset
        elif name == b"data" and after < end and not is_chunk(after) and not is_label(after):
            if not size or claimed_end <= after or (end - offset) >> 32:  # sizes wrap at 4 GiB
                notes.append("it holds more than its header says, and is read to its end")
                size, after = end - offset, end
            else:
                notes.append(f"its last {end - after} bytes are damaged, and are left out")
                after = end
        elif not name.strip(b"\0"):  # padding
            return
        yield name, offset, size
        offset = after
    if claimed_end > end + CHUNK_HEADER_BYTES:  # some programs count that header twice
        notes.append("it holds less than its header says: it was cut short, or never closed")


def _layout(body: bytes, order: str, file: DiskFile) -> tuple[float | None, Interleaved]:
    code, channels, rate, alignment, bits = struct.unpack_from(f"{order}2HI4x2H", body)
    if code == EXTENSIBLE:
        (code,) = struct.unpack_from(f"{order}I", body, 24)
    # Dual-tuner recorders give the alignment of one tuner.
    width = max(-(-bits // 8), alignment // max(channels, 1))
    if not channels or width not in {INTEGERS: (1, 2, 3, 4, 8), FLOATS: (4, 8)}.get(code, ()):
        raise RecordingError(
            f"it has {channels} channels of {bits} bits in encoding {code}: save it as PCM"
        )
    kind = "f" if code == FLOATS else "u" if width == 1 else "i"
    part = three_byte_integer(order) if width == 3 else np.dtype(f"{order}{kind}{width}")
    return hertz(rate, "the sample rate", positive=True), Interleaved(file, part, True, channels)


def _mark(auxi: bytes) -> Mark:
    """SDR Console writes XML in this chunk, which is no date."""
    if len(auxi) < AUXI.size:
        return Mark()
    *start, frequency = AUXI.unpack_from(auxi)
    time = times.parsed("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*start))
    time = time and times.if_a_date(time + Decimal(start[-1]).scaleb(-3))
    return Mark(0, float(frequency) or None, time) if time or not any(start) else Mark()
