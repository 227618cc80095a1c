"""Writes bursts one after another, with silence between them."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from ..bursts import Burst
from . import times
from .capture import Capture, Segment
from .ownership import is_own_recording
from .raw import PARTS
from .sigmf_writer import SigmfWriter
from .staging import Staging

NAME = "bursts"
DESCRIPTION = "Packets separated by gr-amlss"
# A burst's amplitude in a raw stream, and its highest part, as shares of full scale.
LEVEL, PEAK = 0.35, 0.95


def raw_bytes(bursts: Sequence[Burst], gap: int, kind: str) -> bytes:
    """`kind` is a raw format, such as cu8."""
    parts = _in_a_row(bursts, gap).view(np.float32)
    lengths = [2 * (len(burst.samples) + gap) for burst in bursts]
    peaks = np.maximum.reduceat(abs(parts), np.cumsum([0, *lengths[:-1]]))
    parts *= np.repeat(PEAK / np.maximum(peaks, PEAK / LEVEL), lengths)
    part = np.dtype(PARTS[kind])
    if part.kind != "f":
        middle = np.iinfo(part).max / 2 * (part.kind == "u")
        parts = np.rint(parts * (np.iinfo(part).max - middle) + middle)
    return parts.astype(part).tobytes()


def _in_a_row(bursts: Sequence[Burst], gap: int) -> np.ndarray:
    silence = np.zeros(gap, np.complex64)
    return np.concatenate([piece for burst in bursts for piece in (burst.samples, silence)])


class BurstRecording:
    """A SigMF recording with a capture segment and an annotation for each burst.

    With `raw`, a raw file of that format holds the same samples.
    """

    def __init__(self, staging: Staging, capture: Capture, gap: int, raw: str | None) -> None:
        self._writer, self._capture = SigmfWriter(staging, NAME), capture
        self._gap, self._raw, self._length = gap, raw, 0
        self._raw_path = staging.path(f"{NAME}.{raw}") if raw else None
        if self._raw_path:
            self._raw_path.touch()
        self._times = [times.parsed(segment.datetime or "") for segment in capture.segments]
        self._segments: list[Segment] = []
        self._annotations: list[dict[str, Any]] = []

    def write(self, bursts: Sequence[Burst]) -> None:
        self._writer.write(self._length, _in_a_row(bursts, self._gap))
        if self._raw_path and self._raw:
            with self._raw_path.open("ab") as file:
                file.write(raw_bytes(bursts, self._gap, self._raw))
        for burst in bursts:
            self._segments.append(self._segment(burst))
            self._annotations.append(self._annotation(burst))
            self._length += len(burst.samples) + self._gap

    def finish(self) -> None:
        self._writer.finish(
            self._length or self._gap + 1,  # readers refuse an empty file
            self._capture.sample_rate,
            self._segments or self._capture.segments[:1],
            DESCRIPTION,
            others=self._annotations,
            own_fields={"amlss:raw": self._raw},
        )

    def _segment(self, burst: Burst) -> Segment:
        index = bisect_right(self._capture.segments, burst.start, key=attrgetter("start")) - 1
        own = self._capture.segments[index]
        time = times.advanced(
            self._times[index], burst.start - own.start, self._capture.sample_rate
        )
        left_out = own.left_out + burst.start - self._length
        return Segment(self._length, own.frequency, times.as_text(time), left_out=left_out)

    def _annotation(self, burst: Burst) -> dict[str, Any]:
        return {
            "core:sample_start": self._length,
            "core:sample_count": len(burst.samples),
            "core:label": f"sender {burst.sender}" if burst.sender >= 0 else "mixture",
            "amlss:start": burst.start,
            "amlss:sender": burst.sender,
            "amlss:state": burst.state,
            "amlss:sinr_db": round(burst.sinr_db, 1),
            "amlss:frequency_offset": burst.frequency_offset,
            "amlss:collided": burst.collided,
            "amlss:truncated": burst.truncated,
            "amlss:mixing": burst.mixing.view(np.float32).reshape(-1, 2).tolist(),
        }


def is_own(path: Path) -> bool:
    """`path` is a file of such a recording, or the raw file that its metadata names."""
    meta = path.with_name(f"{NAME}.sigmf-meta")
    if path.stem != NAME or path.suffix[1:] not in PARTS:
        return path.stem == NAME and is_own_recording(path, DESCRIPTION)
    return (
        is_own_recording(meta, DESCRIPTION)
        and json.loads(meta.read_bytes())["global"].get("amlss:raw") == path.suffix[1:]
    )
