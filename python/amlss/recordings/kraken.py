"""The .iqf frames of the KrakenSDR's Heimdall firmware."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from .capture import Capture, RecordingError, Segment, hertz
from .storage import pieces, read_exactly

HEADER_BYTES = 1024
SYNC_WORD = 0x2BF7B95A
DATA_FRAME = 0
SAMPLE_BYTES = 8
# Sync word, frame type, channels, frequency, sample rate, samples per channel, frame index.
HEADER = struct.Struct("<II20xI8xQ8xQI16xI")


@dataclass(frozen=True)
class Frame:
    path: Path
    offset: int  # of its first sample
    channels: int
    length: int
    frequency: int
    sample_rate: int
    index: int


class Frames:
    """Frames one after another in time; in each, one whole channel follows another."""

    real = False

    def __init__(self, frames: list[Frame]) -> None:
        self._frames = frames
        self.starts = [0, *accumulate(frame.length for frame in frames)]
        self.count, self.length = frames[0].channels, self.starts[-1]

    def read(self, start: int, out: np.ndarray) -> None:
        for index, first, span in pieces(self.starts, start, out.shape[1]):
            frame = self._frames[index]
            with frame.path.open("rb") as file:  # a capture may have thousands of files
                for channel, row in enumerate(out):
                    sample = channel * frame.length + first
                    read_exactly(file, frame.offset + sample * SAMPLE_BYTES, row[span])


def data_frames(path: Path) -> Iterator[Frame]:
    """Leaves out the frames of calibration noise, and the empty ones."""
    size, offset = path.stat().st_size, 0
    with path.open("rb") as file:
        while offset < size:
            file.seek(offset)
            header = file.read(HEADER_BYTES)
            if len(header) < HEADER_BYTES or HEADER.unpack_from(header)[0] != SYNC_WORD:
                raise RecordingError(
                    f"no KrakenSDR header at byte {offset}: it is corrupt, or of another --format"
                )
            _, kind, channels, frequency, rate, length, index = HEADER.unpack_from(header)
            first = offset + HEADER_BYTES
            offset = first + channels * length * SAMPLE_BYTES
            if offset > size:
                raise RecordingError(
                    f"frame {index} claims {channels} channels of {length} samples, but the file "
                    "ends before them: it was cut short"
                )
            if kind == DATA_FRAME and channels and length:
                yield Frame(path, first, channels, length, frequency, rate, index)


def join_frames(frames: list[Frame]) -> Capture:
    if not frames:
        raise RecordingError("there is no data frame, only calibration or empty ones")
    # The index starts again when the firmware does; then only the files' order tells the time.
    if len({frame.index for frame in frames}) == len(frames):
        frames = sorted(frames, key=lambda frame: frame.index)
    if len({(frame.channels, frame.sample_rate) for frame in frames}) > 1:
        raise RecordingError(
            "the frames differ in their channels or sample rate: give one capture at a time"
        )
    samples = Frames(frames)
    segments = [
        Segment(start, hertz(frame.frequency, "the frequency"))
        for start, frame, before in zip(samples.starts, frames, [None, *frames], strict=False)
        if before is None or (before.frequency, before.index + 1) != (frame.frequency, frame.index)
    ]
    return Capture([samples], hertz(frames[0].sample_rate or None, "the sample rate"), segments)
