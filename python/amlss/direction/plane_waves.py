"""Each source's bearing, from its column of the mixing estimate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .geometry import Geometry, checked_angle, is_given

# A plane wave must explain this share of a column: gain errors up to 13 degrees or 2 dB RMS.
MIN_FIT = 0.95
# Another direction is as likely if it leaves less than this many times the best one's misfit.
RIVAL_MISFIT = 4
# No estimate is more exact than this, whatever misfit it shows.
LEAST_MISFIT = 1e-4
# Grid points for each radian and wavelength of aperture: some twenty across the main lobe.
GRID_DENSITY = 20
# A peak of the grid this far below the highest can become neither the best nor its rival.
CONTENDING_FIT = 0.2
# Four zooms, each tenfold, leave under a thousandth of a degree.
ZOOMS, ZOOM_FACTOR = 4, 10
# In steps of the grid: for each zoom, the angles to try around a peak.
ZOOM_OFFSETS = np.linspace(-1, 1, 2 * ZOOM_FACTOR + 1) / ZOOM_FACTOR ** np.arange(ZOOMS)[:, None]
# An antenna this far below the strongest hears only noise, and cannot be calibrated.
WEAKEST_GAIN = 1e-3
# In degrees: small enough for a slope.
SLOPE_STEP = 1e-3


class _Fit(NamedTuple):
    angle_deg: float | None  # None unless the state is "ok"
    fit: float  # from 0 to 1: the share of the column that a plane wave explains
    state: str  # "ok", "no source", "unlocked", "uncalibrated" or "ambiguous"


class Bearing(_Fit):
    """It unpacks and compares as (angle_deg, fit, state)."""

    #: The angle's standard error, if the misfit comes from random errors in the antennas' gains.
    uncertainty_deg: float | None = None

    def _replace(self, **changes: Any) -> "Bearing":  # type: ignore[override]
        changed = super()._replace(**changes)
        changed.uncertainty_deg = self.uncertainty_deg
        return changed


def bearings(
    mixing: ArrayLike,
    positions: ArrayLike,
    calibration: ArrayLike | None = None,
    bad_antennas: Sequence[int] = (),
    *,
    frequency: ArrayLike | None = None,
    compass: bool = False,
) -> list[Bearing]:
    """One bearing for each column of `mixing` (antennas, sources).

    With a `frequency` in hertz, for all sources or for each, the positions are in metres. Two
    antennas fit some angle whatever their phases, so they need a `calibration`, if only ones.
    """
    count = np.shape(mixing)[1] if np.ndim(mixing) == 2 else 1
    if np.array(frequency).size not in (1, count):
        raise ValueError(f"frequency must be one number, or one for each of the {count} sources")
    each = np.broadcast_to(np.array(frequency), count).tolist()
    geometries = {hertz: Geometry(positions, hertz, compass) for hertz in each}
    geometry = geometries[each[0]] if each else Geometry(positions)
    columns = _columns(mixing, geometry) / geometry.gains(calibration)[:, None]
    good = np.setdiff1d(np.arange(geometry.num_antennas), bad_antennas)
    if len(good) < (2 if is_given(calibration) else 3):
        return [Bearing(None, 0.0, "uncalibrated" if c.any() else "no source") for c in columns.T]
    return [_bearing(c[good], geometries[f], good) for c, f in zip(columns.T, each, strict=True)]


def steering(
    positions: ArrayLike,
    angle_deg: float,
    calibration: ArrayLike | None = None,
    *,
    frequency: float | None = None,
    compass: bool = False,
) -> np.ndarray:
    """The column of a source at `angle_deg`, as `pin_column` takes it."""
    geometry = Geometry(positions, frequency, compass)
    return geometry.gains(calibration) * geometry.steering(checked_angle(angle_deg))[:, 0]


def calibrate(
    column: ArrayLike,
    positions: ArrayLike,
    angle_deg: float,
    *,
    frequency: float | None = None,
    compass: bool = False,
) -> np.ndarray:
    """Each antenna's complex gain against the first, from the column of a source at `angle_deg`."""
    geometry = Geometry(positions, frequency, compass)
    columns = _columns(column, geometry)
    if columns.shape[1] != 1:
        raise ValueError(f"calibration takes the column of one source, not {columns.shape[1]}")
    gains = (columns / geometry.steering(checked_angle(angle_deg)))[:, 0]
    if abs(gains).min() <= WEAKEST_GAIN * abs(gains).max():
        raise ValueError(f"antenna {abs(gains).argmin()} does not hear the source: check its cable")
    return gains / gains[0]


def _columns(mixing: ArrayLike, geometry: Geometry) -> np.ndarray:
    columns = np.asarray(mixing, complex)
    columns = columns[:, None] if columns.ndim == 1 else columns
    if columns.ndim != 2 or len(columns) != geometry.num_antennas:
        raise ValueError(
            f"mixing must have a row for each of the {geometry.num_antennas} positions, not the "
            f"shape {columns.shape}"
        )
    if not np.isfinite(columns).all():
        raise ValueError("mixing must be finite")
    return columns


def _bearing(column: np.ndarray, geometry: Geometry, antennas: np.ndarray) -> Bearing:
    if not column.any():
        return Bearing(None, 0.0, "no source")
    column = column / abs(column).max()
    unit = column.conj() / np.linalg.norm(column) / np.sqrt(len(column))

    def fit(angles: np.ndarray) -> np.ndarray:
        return abs(unit @ geometry.steering(angles.ravel())[antennas]).reshape(angles.shape) ** 2

    low, high = geometry.field
    count = int(np.radians(high - low) * GRID_DENSITY * max(geometry.aperture, 1))
    grid, step = np.linspace(low, high, count, endpoint=geometry.is_line, retstep=True)
    coarse = fit(grid)
    before, after = ([0], [0]) if geometry.is_line else ([coarse[-1]], [coarse[0]])
    around = np.concatenate([before, coarse, after])
    is_peak = coarse >= np.maximum(around[:-2], around[2:])
    peaks = grid[is_peak & (coarse > coarse.max() - CONTENDING_FIT)]
    for offsets in step * ZOOM_OFFSETS:
        near = peaks[:, None] + offsets
        near = near.clip(low, high) if geometry.is_line else near
        peaks = near[np.arange(len(near)), fit(near).argmax(1)]

    fits = fit(peaks)
    best, angle = float(fits.max()), float(peaks[fits.argmax()])
    if best < MIN_FIT:
        return Bearing(None, best, "uncalibrated")
    apart = abs((peaks - angle + 180) % 360 - 180) > step
    if np.any(1 - fits[apart] < RIVAL_MISFIT * max(1 - best, LEAST_MISFIT)):
        return Bearing(None, best, "ambiguous")
    found = Bearing(geometry.wrapped(angle), min(best, 1.0), "ok")
    found.uncertainty_deg = _uncertainty_deg(geometry, antennas, angle, 1 - found.fit)
    return found


def _uncertainty_deg(
    geometry: Geometry, antennas: np.ndarray, angle: float, misfit: float
) -> float:
    """The misfit is spread over all the column's real parts but a gain, a phase and the angle.

    As much again lies along the way that the column moves with the angle.
    """
    before, after = geometry.steering([angle, angle + SLOPE_STEP])[antennas].T
    slope = np.std(np.angle(after / before)) / SLOPE_STEP
    error = np.sqrt(misfit / (2 * len(antennas) - 3))
    # At the end of a line the slope vanishes, and the curvature takes over.
    at_the_end = np.degrees(np.sqrt(error / geometry.aperture))
    return float(min(error / (slope + 1e-12), at_the_end if geometry.is_line else 180))
