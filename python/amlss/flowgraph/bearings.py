"""Bearings in a flowgraph."""

from threading import Lock
from typing import Any

import numpy as np
import pmt
from numpy.typing import ArrayLike

from ..direction import plane_waves
from ..direction.geometry import Geometry
from ..direction.plane_waves import Bearing
from .message_block import MessageBlock
from .status import PortStatus, parse_status

# A fast radio sends statuses faster than Python fits them; older ones than this are skipped.
MAX_BACKLOG = 8


class bearing_estimator(MessageBlock):
    """Takes a separator's "status" and sends it on as "bearings", with each port's bearing added.

    To calibrate, leave one source on the air and call `calibrate` with its angle, or send that
    angle to the "calibrate" port.
    """

    def __init__(self, positions: ArrayLike, calibration: ArrayLike | None = None) -> None:
        self._geometry = Geometry(positions)
        super().__init__("bearing_estimator")
        self._lock = Lock()
        self._bearings: list[Bearing] = []
        self._reference_deg: float | None = None
        self.set_calibration(calibration)
        self._listen("status", self._on_status)
        self._listen("calibrate", self._on_calibrate)
        self.message_port_register_out(pmt.intern("bearings"))

    def bearings(self) -> list[Bearing]:
        """The latest of each port."""
        return self._bearings

    def calibration(self) -> list[complex]:
        """Each antenna's gain; empty if there is no calibration."""
        return self._calibration

    def set_calibration(self, calibration: ArrayLike | None) -> None:
        given = calibration is not None and np.size(calibration) > 0
        gains = self._geometry.gains(calibration).tolist() if given else []
        with self._lock:
            self._calibration: list[complex] = gains

    def calibrate(self, angle_deg: float) -> None:
        """Calibrates as soon as one source, taken to be at this angle, is alone and locked."""
        if not np.isfinite(angle_deg):
            raise ValueError(f"angle_deg must be finite, not {angle_deg}")
        with self._lock:
            self._reference_deg = float(angle_deg)

    def _on_calibrate(self, message: Any) -> None:
        self.calibrate(pmt.to_python(pmt.cdr(message) if pmt.is_pair(message) else message))

    def _on_status(self, message: Any) -> None:
        if self.nmsgs(pmt.intern("status")) > MAX_BACKLOG:
            return
        status = parse_status(message)
        with self._lock:
            self._calibrate_if_asked(status)
            calibration = self._calibration
        found = plane_waves.bearings(
            status.mixing, self._geometry.positions, calibration, status.bad_antennas
        )
        self._bearings = [
            bearing
            if active and locked
            else Bearing(None, 0.0, "unlocked" if active else "no source")
            for bearing, active, locked in zip(found, status.active, status.locked, strict=True)
        ]
        angles, fits, states = zip(*self._bearings, strict=True)
        added = {
            "bearing_deg": list(angles),
            "bearing_fit": list(fits),
            "bearing_state": list(states),
            "calibration": calibration,
        }
        for key, value in added.items():
            message = pmt.dict_add(message, pmt.intern(key), pmt.to_pmt(value))
        self.message_port_pub(pmt.intern("bearings"), message)

    def _calibrate_if_asked(self, status: PortStatus) -> None:
        if self._reference_deg is None:
            return
        if status.active.sum() != 1 or not status.locked[status.active].all():
            self._complain("calibration waits until one source is alone on the air, and locked")
            return
        angle, self._reference_deg = self._reference_deg, None
        gains = plane_waves.calibrate(
            status.mixing[:, status.active], self._geometry.positions, angle
        )
        self._calibration = gains.tolist()
        self._log.info(f"calibration: [{', '.join(f'{gain:.4f}' for gain in self._calibration)}]")
