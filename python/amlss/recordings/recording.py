"""What every reader returns, and the hints that it may need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from .capture import Channels, Checksum


@dataclass(frozen=True)
class Hints:
    """What a file may not say about itself."""

    format: str = ""
    channels: int | None = None  # in each raw file
    header_bytes: int = 0  # of each raw file
    variables: Sequence[str] = ()
    axes: Sequence[str] = ()
    iq: bool | None = None  # pairs of real channels are I and Q


@dataclass(frozen=True)
class Mark:
    """What a file says at one of its samples. None says nothing new."""

    start: int = 0
    frequency: float | None = None
    time: Decimal | None = None  # in Unix seconds
    index: int | None = None  # in the radio's stream, where it jumps over lost samples
    restarts: bool = False  # the channel may be new here


@dataclass
class Recording:
    """Some antennas, for all or part of a capture's time."""

    samples: Channels
    sample_rate: float | None = None
    marks: list[Mark] = field(default_factory=lambda: [Mark()])  # in order, from sample 0
    offset: int = 0  # the samples in the earlier parts of a recording that was split
    name: str = ""
    paths: list[Path] = field(default_factory=list)  # of the other files that it reads
    notes: list[str] = field(default_factory=list)
    checksums: list[Checksum] = field(default_factory=list)
