"""Files of GNU Radio's File Meta Sink, with their headers inside or in a .hdr beside them.

The headers are read with pmt, since gnuradio.blocks.parse_file_metadata exits on a bad one.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pmt

from . import times
from .capture import RecordingError, hertz
from .containers import DiskFile
from .recording import Hints, Mark, Recording
from .storage import Interleaved

HEADER_BYTES = 149
# A header's extra dictionary holds the last value of every tag.
MAX_EXTRA_BYTES = 1 << 20
# In the order of gr_file_types, whose long is as large as its int.
PARTS = ("i1", "<i2", "<i4", "<i4", "<i8", "<f4", "<f8")


@dataclass(frozen=True)
class Header:
    length: int  # with its extra dictionary
    data_bytes: int
    layout: tuple[float, int, int, bool]  # rate, item size, type and whether it is complex
    time: Decimal
    frequency: float | None


def _detached_headers(path: Path) -> Path:
    return path.with_name(f"{path.name}.hdr")


def _is_header(start: bytes) -> bool:
    return b"strt" in start and b"rx_rate" in start


def _begins_with_header(path: Path) -> bool:
    with path.open("rb") as file:
        return _is_header(file.read(HEADER_BYTES))


def has_headers(path: Path) -> bool:
    """The sink's files have no ending of their own."""
    return any(p.is_file() and _begins_with_header(p) for p in (path, _detached_headers(path)))


def read_meta_sink(path: Path, _: Hints, __: ExitStack) -> list[Recording]:
    stored, is_inline = DiskFile(path), _begins_with_header(path)
    header_path = path if is_inline else _detached_headers(path)
    with header_path.open("rb") as file:
        header = first = _next_header(file)
        if first is None:
            raise RecordingError("it has no File Meta Sink header: give another --format")
        rate, item_size, kind, is_complex = first.layout
        part = np.dtype(PARTS[kind])
        count, extra = divmod(item_size, part.itemsize * (1 + is_complex))
        if extra or count < 1:
            raise RecordingError(f"its items of {item_size} bytes are not made of {part.name}")
        samples = Interleaved(stored, part, not is_complex, count)
        recording = Recording(samples, hertz(rate, "rx_rate", True), [], paths=[header_path])
        offset = lost = 0
        while header and (offset := offset + is_inline * header.length) < stored.size:
            if header.layout != first.layout:
                raise RecordingError(f"its rate or type changes at sample {samples.length}")
            if is_inline:
                file.seek(min(offset + header.data_bytes, stored.size))
            following = _next_header(file)
            # A sink that was never closed has not yet written the size of its last segment.
            size = stored.size - offset
            if size < header.data_bytes:
                recording.notes.append("it holds less than its headers say: it was cut short")
            elif following or (is_inline and header.data_bytes):
                if not following and size - header.data_bytes >= HEADER_BYTES:
                    raise RecordingError(f"it is corrupt at byte {offset + header.data_bytes}")
                size = header.data_bytes
            if first.time:  # a radio set it, and does so again after each overflow
                lost = max(lost, round(float(header.time - first.time) * rate) - samples.length)
            time = times.if_a_date(header.time) if not samples.length else None
            recording.marks.append(
                Mark(samples.length, header.frequency, time, samples.length + lost)
            )
            samples.extend(offset, size)
            header, offset = following, offset + size
    recording.marks = recording.marks or [Mark()]
    return [recording]


def _next_header(file: BinaryIO) -> Header | None:
    start = file.read(HEADER_BYTES)
    if len(start) < HEADER_BYTES or not _is_header(start):
        return None
    fields = pmt.to_python(pmt.deserialize_str(start))
    extra_size = fields["strt"] - HEADER_BYTES
    if not 0 <= extra_size <= MAX_EXTRA_BYTES:
        raise RecordingError(f"a header claims {fields['strt']} bytes: it is corrupt")
    extra, frequency = file.read(extra_size), None
    if b"rx_freq" in extra and len(extra) == extra_size:
        tuned = pmt.dict_ref(pmt.deserialize_str(extra), pmt.intern("rx_freq"), pmt.PMT_NIL)
        frequency = hertz(pmt.to_python(tuned), "rx_freq")
    seconds, fraction = fields["rx_time"]
    return Header(
        fields["strt"],
        fields["bytes"],
        (fields["rx_rate"], fields["size"], fields["type"], fields["cplx"]),
        seconds + Decimal(f"{fraction:.9f}"),
        frequency,
    )
