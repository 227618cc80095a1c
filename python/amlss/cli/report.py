"""What `separate` prints."""

from pathlib import Path
from typing import Any

from ..batch.findings import NOT_ALIGNED, Findings
from ..batch.sources import LOCKED
from ..recordings import Capture
from .terminal import table

HEADINGS = ("recording", "state", "estimated SINR", "band", "SINR in band", "on the air")
# What to do about each state but locked.
ADVICE = {
    "acquiring": "too few of its samples were seen. Give a longer capture.",
    "quiet": "it had paused whenever it was measured. Choose its burst with --start and --samples.",
    "weak": "noise and interference outweigh it, even in its band. More antennas or gain may help.",
    "mixture": "it may hold several transmitters. For more of them than antennas, "
    "try another --method.",
    "changing too fast": "its channel changes faster than it is followed. Check that the "
    "receivers share one oscillator.",
    "poor fit": "the signals are not what the method assumes. For multipath try --taps 8, "
    "or else another --method.",
    NOT_ALIGNED: "it may be a copy of another source, as heard by antennas that are out of step.",
}
UNALIGNED_ADVICE = (
    "They share no signal with the others. Check that they are connected and of one capture, then "
    "raise --max-delay; or give --no-align if they are in step."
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
        "unaligned_antennas": found.unaligned_antennas,
        "gaps": [
            {"start": gap.start, "samples": gap.stop - gap.start, "antennas": list(gap.antennas)}
            for gap in capture.gaps
        ],
        "notes": capture.notes,
        "bad_antennas": found.bad_antennas,
        "picture": picture and str(picture),
        "sources": [
            {
                "file": str(folder / f"{source.recording.name}.sigmf-meta"),
                "sinr_db": source.quality.sinr_db,
                "locked": source.state == LOCKED,
                "state": source.state,
                "band": source.quality.band,
                "band_sinr_db": source.quality.band_sinr_db,
                "active_share": round(found.active_share(source), 4),
                "mixing": [[gain.real, gain.imag] for gain in source.quality.mixing.tolist()],
            }
            for source in found.sources
        ],
    }


def _decibels(level: float | None) -> str:
    return "-" if level is None else f"{level:.1f} dB"


def _band(band: tuple[float, float] | None, rate: float | None) -> str:
    """Its edges, as offsets from the centre frequency."""
    if band is None or band[1] >= 1:
        return "all" if band else "-"
    low, high = (band[0] + side * band[1] / 2 for side in (-1, 1))
    scale, unit = (rate / 1e3, "kHz") if rate else (1, "cycles/sample")
    return f"{low * scale:.4g} to {high * scale:.4g} {unit}"


def as_text(title: str, report: dict[str, Any]) -> str:
    rows = [
        (
            source["file"],
            source["state"],
            _decibels(source["sinr_db"]),
            _band(source["band"], report["sample_rate"]),
            _decibels(source["band_sinr_db"]),
            f"{source['active_share']:.0%}",
        )
        for source in report["sources"]
    ]
    lines = [title, ""]
    if rows:
        lines += [table([HEADINGS, *rows]), ""]
        lines.append(f"Model fit: {report['model_fit']:.2f} of 1, by {report['method']}")
    states = {source["state"] for source in report["sources"]}
    lines += [f"{state.capitalize()}: {ADVICE[state]}" for state in ADVICE if state in states]
    if any(report["delays"]):
        lines.append(
            "Delays removed, in samples: " + " ".join(f"{d:.12g}" for d in report["delays"])
        )
    if report["unaligned_antennas"]:
        antennas = " ".join(map(str, report["unaligned_antennas"]))
        lines.append(f"Alignment failed for antennas: {antennas}. {UNALIGNED_ADVICE}")
    if report["bad_antennas"]:
        lines.append("Bad antennas: " + " ".join(map(str, report["bad_antennas"])))
    if report["picture"]:
        lines.append(f"Picture: {report['picture']}")
    return "\n".join(lines)
