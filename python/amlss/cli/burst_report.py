"""What `bursts` prints."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from ..batch.packet_delays import PacketAlignment
from ..bursts import Burst
from ..recordings import Capture
from .report import UNALIGNED_ADVICE
from .terminal import table

# The table fits a terminal. The JSON has every sender.
MOST_ROWS = 12


@dataclass
class _Sender:
    collided: int = 0
    sinrs_db: list[float] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)


class Tally:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._counts: Counter[str] = Counter()
        self._senders: dict[int, _Sender] = defaultdict(_Sender)
        self._delays: list[float] = []
        self._unaligned: list[int] = []

    def add(self, burst: Burst) -> None:
        self._counts.update(
            bursts=1,
            collided=burst.collided,
            truncated=burst.truncated,
            locked=burst.state == "locked",
        )
        if burst.sender >= 0:
            sender = self._senders[burst.sender]
            sender.collided += burst.collided
            sender.sinrs_db.append(burst.sinr_db)
            if burst.frequency_offset is not None:
                sender.offsets.append(burst.frequency_offset)

    def add_alignment(self, alignment: PacketAlignment) -> None:
        self._delays = alignment.delays.round(3).tolist()
        if self._counts["bursts"]:
            self._unaligned = alignment.unaligned

    def summary(self, results: list[Path]) -> dict[str, Any]:
        capture = self._capture
        return {
            "version": 1,
            "files": capture.names,
            "antennas": capture.num_antennas,
            "samples": capture.length,
            "sample_rate": capture.sample_rate,
            "delays": self._delays,
            "unaligned_antennas": self._unaligned,
            "lost_samples": sum(gap.stop - gap.start for gap in capture.gaps),
            "notes": capture.notes,
            "results": list(map(str, results)),
            **{
                key: int(self._counts[key]) for key in ("bursts", "locked", "collided", "truncated")
            },
            "senders": [
                {
                    "sender": number,
                    "bursts": len(sender.sinrs_db),
                    "collided": sender.collided,
                    "sinr_db": round(median(sender.sinrs_db), 1),
                    "frequency_offset": median(sender.offsets) if sender.offsets else None,
                }
                for number, sender in sorted(self._senders.items())
            ],
        }

    @staticmethod
    def as_text(summary: dict[str, Any]) -> str:
        lines = [
            "Bursts: {bursts:,}, of which {locked:,} locked, {collided:,} collided and "
            "{truncated:,} truncated".format(**summary),
            f"Senders: {len(summary['senders']):,}",
        ]
        if summary["senders"]:
            lines += ["", _busiest(summary["senders"], summary["sample_rate"]), ""]
        if any(summary["delays"]):
            delays = " ".join(f"{delay:.12g}" for delay in summary["delays"])
            lines.append(f"Delays removed, in samples: {delays}")
        if summary["unaligned_antennas"]:
            antennas = " ".join(map(str, summary["unaligned_antennas"]))
            lines.append(f"Alignment failed for antennas: {antennas}. {UNALIGNED_ADVICE}")
        if summary["lost_samples"]:
            lines.append(f"Not searched: {summary['lost_samples']:,} samples that were lost")
        return "\n".join(lines + [f"Written: {path}" for path in summary["results"]])


def _busiest(senders: list[dict[str, Any]], rate: float | None) -> str:
    scale, unit = (rate / 1e3, "kHz") if rate else (1, "cycles/sample")
    rows = [
        (
            sender["sender"],
            sender["bursts"],
            sender["collided"],
            f"{sender['sinr_db']:.1f} dB",
            "-"
            if (offset := sender["frequency_offset"]) is None
            else f"{offset * scale:.3g} {unit}",
        )
        for sender in sorted(senders, key=lambda sender: -sender["bursts"])[:MOST_ROWS]
    ]
    more = f"\nand {len(senders) - MOST_ROWS:,} more" if len(senders) > MOST_ROWS else ""
    return table([("sender", "bursts", "collided", "median SINR", "offset"), *rows]) + more
