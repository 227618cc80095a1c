"""What `separate` prints."""

from pathlib import Path
from typing import Any

from ..batch.findings import Findings
from ..recordings import Capture
from .terminal import table

UNLOCKED_ADVICE = (
    "A source without lock may be weak, or a mixture. For multipath try --taps 8, and for more "
    "transmitters than antennas another --method."
)


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def headline(capture: Capture, found: Findings) -> str:
    name = Path(capture.names[0]).name.encode(errors="replace").decode()
    more = f" and {len(capture.names) - 1} more" if len(capture.names) > 1 else ""
    rate = f" at {capture.sample_rate / 1e6:.6g} MS/s" if capture.sample_rate else ""
    return (
        f"{name}{more}: {_plural(len(found.sources), 'source')} in "
        f"{_plural(capture.num_antennas, 'antenna')} x {_plural(capture.length, 'sample')}{rate}"
    )


def summary(
    capture: Capture, found: Findings, method: str, folder: Path, picture: Path | None
) -> dict[str, Any]:
    return {
        "version": 1,
        "files": capture.names,
        "antennas": capture.num_antennas,
        "samples": capture.length,
        "sample_rate": capture.sample_rate,
        "frequency": capture.segments[0].frequency,
        "method": method,
        "model_fit": found.model_fit,
        "delays": [round(delay, 3) for delay in found.delays],
        "bad_antennas": found.bad_antennas,
        "picture": picture and str(picture),
        "sources": [
            {
                "file": str(folder / f"{source.recording.name}.sigmf-meta"),
                "sinr_db": source.sinr_db,
                "locked": source.locked,
                "active_share": round(source.active_samples / capture.length, 4),
                "mixing": [[gain.real, gain.imag] for gain in source.mixing.tolist()],
            }
            for source in found.sources
        ],
    }


def as_text(title: str, report: dict[str, Any]) -> str:
    rows = [
        (
            source["file"],
            "-" if source["sinr_db"] is None else f"{source['sinr_db']:.1f} dB",
            "yes" if source["locked"] else "no",
            f"{source['active_share']:.0%}",
        )
        for source in report["sources"]
    ]
    lines = [title, ""]
    if rows:
        lines += [table([("recording", "estimated SINR", "locked", "on the air"), *rows]), ""]
        lines.append(f"Model fit: {report['model_fit']:.2f} of 1, by {report['method']}")
    if any(not source["locked"] and source["sinr_db"] is not None for source in report["sources"]):
        lines.append(UNLOCKED_ADVICE)
    if any(report["delays"]):
        lines.append("Delays removed, in samples: " + " ".join(f"{d:g}" for d in report["delays"]))
    if report["bad_antennas"]:
        lines.append("Bad antennas: " + " ".join(map(str, report["bad_antennas"])))
    if report["picture"]:
        lines.append(f"Picture: {report['picture']}")
    return "\n".join(lines)
