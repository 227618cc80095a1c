"""Where an array's elements are, and how it responds to a plane wave."""

from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import MAX_ANTENNAS

# The search for a bearing takes time in proportion to the aperture, in wavelengths.
MAX_APERTURE = 100
# Elements within this many wavelengths of one line cannot tell its two sides apart.
LINE_TOLERANCE = 1e-3
SPEED_OF_LIGHT = 299_792_458


def linear_array(num_antennas: int, spacing: float = 0.5) -> list[tuple[float, float]]:
    """Element positions along x. Bearings are from broadside."""
    return [(k * spacing, 0.0) for k in range(num_antennas)]


def circular_array(
    num_antennas: int, radius: float, clockwise: bool = False
) -> list[tuple[float, float]]:
    """Element positions, evenly spaced from +y on."""
    turns = 2 * np.pi * np.arange(num_antennas) / num_antennas * (1 if clockwise else -1)
    return [(radius * float(np.sin(turn)), radius * float(np.cos(turn))) for turn in turns]


def is_given(values: ArrayLike | None) -> TypeGuard[ArrayLike]:
    """GRC says "none" with an empty list."""
    return values is not None and np.asarray(values, object).size > 0


def checked_angle(angle_deg: float) -> float:
    if not np.isfinite(angle_deg):
        raise ValueError(f"angle_deg must be finite, not {angle_deg}")
    return float(angle_deg)


def as_points(positions: ArrayLike) -> np.ndarray:
    """(antennas, 2), from an (x, y) pair for each antenna or an x alone."""
    try:
        points = np.array(positions, float)
    except (TypeError, ValueError):
        points = np.empty((0, 2))
    if points.ndim == 1:
        points = np.column_stack([points, np.zeros_like(points)])
    if points.shape[1:] != (2,) or not 2 <= len(points) <= MAX_ANTENNAS:
        raise ValueError(f"positions must be (x, y) pairs for 2 to {MAX_ANTENNAS} antennas")
    return points


class Geometry:
    """`positions` are in wavelengths or, given the `frequency` in hertz, in metres.

    Bearings turn from +y towards -x or, on a `compass`, towards +x.
    """

    def __init__(
        self, positions: ArrayLike, frequency: float | None = None, compass: bool = False
    ) -> None:
        points = as_points(positions)
        if frequency is not None:
            if not frequency > 0:
                raise ValueError(f"positions in metres need a frequency above 0, not {frequency}")
            points *= frequency / SPEED_OF_LIGHT
        self.positions, self.compass = points, compass
        self._points = points = points * (-1 if compass else 1, 1)
        self.num_antennas = len(points)
        self.aperture = float(np.linalg.norm(points[:, None] - points, axis=2).max())
        if not 0 < self.aperture <= MAX_APERTURE:
            raise ValueError(
                f"positions must span more than 0 and at most {MAX_APERTURE} wavelengths, not "
                f"{self.aperture:g}: check their unit"
            )
        centred = points - points.mean(0)
        normal = np.linalg.svd(centred)[2][1]
        self.is_line = bool(abs(centred @ normal).max() < LINE_TOLERANCE)
        broadside = round(float(np.degrees(np.arctan2(-normal[0], normal[1]))), 6)
        broadside = 90 - (90 - broadside) % 180
        #: The bearings that it can tell apart, in degrees.
        self.field = (broadside - 90, broadside + 90) if self.is_line else (-180.0, 180.0)

    def wrapped(self, angle_deg: float) -> float:
        """From -180 to 180, or on a compass from 0 to 360."""
        return (angle_deg + 360) % 360 if self.compass else (angle_deg + 180) % 360 - 180

    def steering(self, angles_deg: ArrayLike) -> np.ndarray:
        """(antennas, angles): exp(-j 2π (x sin θ - y cos θ)), as in `ula_channel_cc`."""
        angles = np.radians(np.atleast_1d(np.asarray(angles_deg, float)))
        return np.exp(-2j * np.pi * self._points @ np.array([np.sin(angles), -np.cos(angles)]))

    def gains(self, calibration: ArrayLike | None) -> np.ndarray:
        """`calibration` checked against this array; ones if there is none."""
        if not is_given(calibration):
            return np.ones(self.num_antennas, complex)
        gains = np.asarray(calibration, complex)
        if gains.shape != (self.num_antennas,) or not np.all(np.isfinite(gains) & (gains != 0)):
            raise ValueError(
                f"calibration must be {self.num_antennas} finite, non-zero gains, one per antenna"
            )
        return gains

    def patterns_db(
        self, demixing: np.ndarray, angles_deg: ArrayLike, calibration: ArrayLike | None = None
    ) -> np.ndarray:
        """(ports, angles): each port's gain at the centre frequency, in dB below its peak."""
        weights = demixing.reshape(len(demixing), -1, self.num_antennas).sum(1)  # over the taps
        power = abs(weights * self.gains(calibration) @ self.steering(angles_deg)) ** 2
        tiny = np.finfo(float).tiny
        return 10 * np.log10(power / (power.max(1, keepdims=True) + tiny) + tiny)
