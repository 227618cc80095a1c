"""The options that describe the array, and the bearings that follow from them."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from ..direction.geometry import Geometry, circular_array, linear_array
from ..direction.plane_waves import bearings
from ..recordings import Capture

FORMS = "line:SPACING, circle:RADIUS, clockwise:RADIUS, or X,Y/X,Y/..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("bearings").add_argument
    add("--array", metavar="SHAPE", help=f"in wavelengths: {FORMS}")
    add("--metres", action="store_true", help="the array is in metres")
    add("--compass", action="store_true", help="bearings run clockwise, from 0 to 360")
    add("--calibration", type=Path, metavar="FILE.npy", help="each antenna's complex gain")


class Array:
    """Checks the description against the capture, before any work is done."""

    def __init__(self, arguments: argparse.Namespace, capture: Capture) -> None:
        self._positions = _positions(arguments.array, capture.num_antennas)
        self._compass, self._centre = arguments.compass, None
        if arguments.metres:
            self._centre = capture.segments[0].frequency
            if not self._centre:
                raise ValueError("--metres needs the radio's frequency: give --frequency")
        self._calibration = arguments.calibration and _load_gains(arguments.calibration)
        Geometry(self._positions, self._centre).gains(self._calibration)

    def add_bearings(self, report: dict[str, Any]) -> None:
        for source in report["sources"]:
            (found,) = bearings(
                [complex(*gain) for gain in source["mixing"]],
                self._positions,
                self._calibration,
                report["bad_antennas"],
                frequency=self._centre and (source["frequency"] or self._centre),
                compass=self._compass,
            )
            is_firm = source["locked"] and found.state == "ok"
            source["bearing_deg"] = found.angle_deg if is_firm else None
            source["bearing_uncertainty_deg"] = found.uncertainty_deg if is_firm else None
            source["bearing_state"] = found.state if source["locked"] else "unlocked"


def array_of(arguments: argparse.Namespace, capture: Capture) -> Array | None:
    if arguments.array:
        return Array(arguments, capture)
    if arguments.metres or arguments.compass or arguments.calibration:
        raise ValueError("--metres, --compass and --calibration need --array")
    return None


def _positions(text: str, count: int) -> list[tuple[float, float]]:
    shape, _, size = text.lower().partition(":")
    try:
        if shape == "line":
            return linear_array(count, float(size))
        if shape in ("circle", "clockwise"):
            return circular_array(count, float(size), shape == "clockwise")
        points = [(float(x), float(y)) for x, y in (pair.split(",") for pair in text.split("/"))]
    except ValueError:
        raise ValueError(f"--array must be {FORMS}, not {text!r}") from None
    if len(points) != count:
        raise ValueError(f"--array has {len(points)} positions, but the capture {count} antennas")
    return points


def _load_gains(path: Path) -> np.ndarray:
    refusal = ValueError(
        f"--calibration {path}: it must be a .npy file with a gain for each antenna"
    )
    try:
        gains = np.lib.format.open_memmap(path, "r")
    except ValueError:
        raise refusal from None
    if gains.ndim != 1 or gains.dtype.kind not in "iufc":
        raise refusal
    return gains
