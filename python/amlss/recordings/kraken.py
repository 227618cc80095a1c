"""The .iqf frames of the KrakenSDR's Heimdall firmware."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np

from . import times
from .capture import RecordingError, hertz
from .containers import DiskFile
from .names import numbered_alike
from .recording import Mark, Recording
from .storage import Run, Spliced

HEADER_BYTES = 1024
SYNC_WORD = 0x2BF7B95A
DATA_FRAME = 0
SAMPLE_BYTES = 8
# Sync word, frame type, channels, frequency, sample rate, samples per channel, Unix milliseconds,
# frame index; then whether delays and phases are calibrated, and whether the noise source is on.
HEADER = struct.Struct("<II20xI8xQ8xQI4xQ4xI148xII4xI")
# The firmware's recorder puts 256 such blocks after each frame.
PADDING = bytes(HEADER_BYTES)


@dataclass
class Frame:
    """One whole channel follows another."""

    file: DiskFile
    offset: int  # of its first sample
    count: int
    length: int
    frequency: int
    sample_rate: int
    time: Decimal | None
    index: int
    delays_in_sync: bool
    phases_in_sync: bool
    real: bool = False

    def read(self, start: int, out: np.ndarray) -> None:
        for channel, row in enumerate(out):
            self.file.read_into(self.offset + (channel * self.length + start) * SAMPLE_BYTES, row)

    def continues(self, before: "Frame") -> bool:
        return self.index == before.index + 1 and self.phases_in_sync == before.phases_in_sync


def data_frames(path: Path, notes: list[str]) -> Iterator[Frame]:
    """Leaves out the frames of calibration noise, and the empty ones."""
    stored, offset = DiskFile(path), 0
    with path.open("rb") as file:
        while (offset := _after_zeros(file, offset)) < stored.size:
            file.seek(offset)
            header = file.read(HEADER_BYTES).ljust(HEADER_BYTES, b"\0")
            word, kind, count, tuned, rate, length, stamp, index, *flags = HEADER.unpack_from(
                header
            )
            if word != SYNC_WORD:
                raise RecordingError(
                    f"no KrakenSDR header at byte {offset}: it is corrupt, or of another --format"
                )
            first = offset + HEADER_BYTES
            offset = first + count * length * SAMPLE_BYTES
            if offset > stored.size:
                notes.append(f"{path.name} was cut short, so its last frame is left out")
                return
            delays, phases, noise = map(bool, flags)
            if kind == DATA_FRAME and count and length and not noise:
                time = times.if_a_date(Decimal(stamp).scaleb(-3))
                yield Frame(stored, first, count, length, tuned, rate, time, index, delays, phases)


def _after_zeros(file: BinaryIO, offset: int) -> int:
    file.seek(offset)
    while (block := file.read(HEADER_BYTES)) == PADDING:
        offset += HEADER_BYTES
    return offset + len(block) - len(block.lstrip(b"\0"))


def join_frames(files: list[list[Frame]], notes: list[str]) -> Recording:
    """One recording of each file's frames. The files come in the order of their names."""
    frames = [frame for file in _in_order([file for file in files if file]) for frame in file]
    if not frames:
        raise RecordingError(
            "there is no data frame, only calibration or empty ones, or one that was cut short"
        )
    in_sync = [frame for frame in frames if frame.delays_in_sync]
    if len(in_sync) < len(frames):
        fate = "are left out" if in_sync else "are all there is"
        notes.append(f"the {len(frames) - len(in_sync)} frames without delay sync {fate}")
    frames = in_sync or frames
    if len({(frame.count, frame.sample_rate) for frame in frames}) > 1:
        raise RecordingError(
            "the frames differ in their channels or sample rate: give one capture at a time"
        )
    samples = Spliced([Run(frame.length, frame) for frame in frames], frames[0])
    marks = [
        Mark(start, hertz(frame.frequency, "the frequency"), frame.time, restarts=True)
        for start, frame, before in zip(samples.starts, frames, [None, *frames], strict=False)
        if not (before and frame.continues(before) and frame.frequency == before.frequency)
    ]
    rate = hertz(frames[0].sample_rate or None, "the sample rate")
    return Recording(samples, rate, marks, notes=notes)


def _in_order(files: list[list[Frame]]) -> list[list[Frame]]:
    """The frames' index comes last, since it starts again when the firmware does."""
    if all(file[0].time for file in files):
        return sorted(files, key=lambda file: file[0].time or 0)
    if numbered_alike(file[0].file.path for file in files):
        return files
    return sorted(files, key=lambda file: file[0].index)
