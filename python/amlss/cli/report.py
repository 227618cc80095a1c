"""What `separate` prints."""

import math
from pathlib import Path
from typing import Any

from ..batch.findings import NOT_ALIGNED, Findings
from ..batch.sources import LOCKED, Source
from ..recordings import Capture
from ..units import in_hertz
from .terminal import table

HEADINGS = ("recording", "state", "estimated SINR", "band", "SINR in band", "on the air")
BAND_HEADINGS = ("recording", "state", "frequency", "width", "SINR", "rate", "on the air")
# The JSON has them all.
LISTED_SPANS = 2
# What to do about each state but locked.
ADVICE = {
    "acquiring": "too few of its samples were seen. Give a longer capture.",
    "quiet": "it had paused whenever it was measured. Choose its burst with --start and --samples.",
    "weak": "noise and interference outweigh it, even in its band. More antennas or gain may help.",
    "mixture": "it may hold several transmitters. For more of them than antennas, "
    "try another --method.",
    "changing too fast": "its channel changes faster than it is followed. Check that the "
    "receivers share one oscillator.",
    "poor fit": "the signals are not what the method assumes. For multipath try --taps 13, "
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
    capture: Capture, found: Findings, folder: Path, picture: Path | None
) -> dict[str, Any]:
    return {
        "version": 1,
        "files": capture.names,
        "antennas": capture.num_antennas,
        "samples": capture.length,
        "sample_rate": capture.sample_rate,
        "frequency": capture.segments[0].frequency,
        "method": found.choice.method,
        "taps": found.choice.options.get("num_taps", 1),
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
                **_in_hertz(capture, source),
                "decimation": source.decimation,
                "active_share": round(found.active_share(source), 4),
                "on_the_air": source.spans,
                "mixing": [[gain.real, gain.imag] for gain in source.quality.mixing.tolist()],
            }
            for source in found.sources
        ],
    }


def _in_hertz(capture: Capture, source: Source) -> dict[str, float | None]:
    rate, dial = capture.sample_rate, capture.segments[0].frequency
    if not (rate and source.quality.band):
        return {"frequency": None, "width": None}
    centre, width = source.quality.band
    return {"frequency": dial + centre * rate if dial else None, "width": width * rate}


def _decibels(level: float | None) -> str:
    return "-" if level is None else f"{level:.1f} dB"


def _band(band: tuple[float, float] | None, rate: float | None) -> str:
    """Its edges, as offsets from the centre frequency."""
    if band is None or band[1] >= 1:
        return "all" if band else "-"
    low, high = (band[0] + side * band[1] / 2 for side in (-1, 1))
    scale, unit = (rate / 1e3, "kHz") if rate else (1, "cycles/sample")
    return f"{low * scale:.4g} to {high * scale:.4g} {unit}"


def _row(source: dict[str, Any], report: dict[str, Any]) -> tuple[str, ...]:
    return (
        _decibels(source["sinr_db"]),
        _band(source["band"], report["sample_rate"]),
        _decibels(source["band_sinr_db"]),
        f"{source['active_share']:.0%}",
    )


def _band_row(source: dict[str, Any], report: dict[str, Any]) -> tuple[str, ...]:
    """Without the radio's frequency, that of a source is an offset."""
    rate = report["sample_rate"]
    offset, width = ((rate or 1) * value for value in source["band"] or (0, 1))
    return (
        in_hertz(source["frequency"] or offset, min(width / 10, (rate or 1) / 1e4), rate),
        in_hertz(width, width / 20, rate),
        _decibels(source["band_sinr_db"]),
        f"{rate / source['decimation'] / 1e3:g} kS/s" if rate else f"1/{source['decimation']}",
        _times(source["on_the_air"], report),
    )


def _times(spans: list[tuple[int, int]], report: dict[str, Any]) -> str:
    rate = report["sample_rate"]
    digits = max(2 - math.floor(math.log10(report["samples"] / rate)), 1) if rate else 0
    listed = ", ".join(
        f"{start / (rate or 1):.{digits}f} to {stop / (rate or 1):.{digits}f}"
        for start, stop in spans[:LISTED_SPANS]
    )
    more = len(spans) - LISTED_SPANS
    return listed + " s" * bool(rate) + f" and {more} more" * (more > 0)


def _bearing(source: dict[str, Any]) -> str:
    if source["bearing_deg"] is None:
        return source["bearing_state"]
    angle = math.fmod(round(source["bearing_deg"], 1), 360) + 0.0  # the sum turns -0.0 into 0.0
    return f"{angle:.1f} +- {source['bearing_uncertainty_deg']:.1f} deg"


def _table(report: dict[str, Any]) -> str:
    sources, is_band = report["sources"], report["method"] == "wideband"
    if is_band:
        sources = sorted(sources, key=lambda source: source["band"] or (0, 1))
    rows = [BAND_HEADINGS if is_band else HEADINGS] + [
        (source["file"], source["state"], *(_band_row if is_band else _row)(source, report))
        for source in sources
    ]
    if "bearing_state" in sources[0]:
        bearings = ["bearing", *map(_bearing, sources)]
        rows = [(*row, bearing) for row, bearing in zip(rows, bearings, strict=True)]
    return table(rows)


def as_text(title: str, report: dict[str, Any]) -> str:
    lines = [title, ""]
    if report["sources"]:
        taps = f" with {report['taps']} taps" * (report["taps"] > 1)
        fit = f"Model fit: {report['model_fit']:.2f} of 1, by {report['method']}{taps}"
        lines += [_table(report), "", fit]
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
