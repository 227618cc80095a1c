"""Bearings in a flowgraph."""

import time
from threading import Lock
from typing import Any

import pmt
from numpy.typing import ArrayLike

from ..direction import plane_waves
from ..direction.geometry import Geometry, checked_angle, is_given
from ..direction.plane_waves import Bearing
from .burst_bearings import BurstBearings, is_burst
from .message_block import MessageBlock
from .status import PortStatus, parse_status

# The most of one core that fitting takes. A fast stream sends enough statuses to fill a whole one.
CPU_SHARE = 0.05
# Up to this many waiting statuses are all answered. Of more, only the newest is.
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
        self._bursts = BurstBearings(self._answer, CPU_SHARE)
        self._bearings: list[Bearing] = []
        self._reference_deg: float | None = None
        self._rests_until = 0.0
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
        gains = self._geometry.gains(calibration).tolist() if is_given(calibration) else []
        with self._lock:
            self._calibration: list[complex] = gains
        self._bursts.forget()

    def calibrate(self, angle_deg: float) -> None:
        """Calibrates as soon as one source, taken to be at this angle, is alone and locked."""
        with self._lock:
            self._reference_deg = checked_angle(angle_deg)

    def _on_calibrate(self, message: Any) -> None:
        self.calibrate(pmt.to_python(pmt.cdr(message) if pmt.is_pair(message) else message))

    def _on_status(self, message: Any) -> None:
        if is_burst(message):
            self._serve("calibrate")
            self.message_port_pub(pmt.intern("bearings"), self._bursts.added_to(message))
            return
        time.sleep(max(self._rests_until - time.monotonic(), 0))
        # GNU Radio turns to another port only once this one is empty, which it may never be.
        self._serve("calibrate")
        if self.nmsgs(pmt.intern("status")) > MAX_BACKLOG:
            *_, message = self._waiting("status")
        start = time.thread_time()
        self.message_port_pub(pmt.intern("bearings"), self._answer(message))
        self._rests_until = time.monotonic() + (time.thread_time() - start) * (1 / CPU_SHARE - 1)

    def _answer(self, message: Any) -> Any:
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
        return message

    def _calibrate_if_asked(self, status: PortStatus) -> None:
        if self._reference_deg is None:
            return
        if status.on_air.sum() != 1 or not status.locked[status.on_air].all():
            self._complain("calibration waits until one source is alone on the air, and locked")
            return
        angle, self._reference_deg = self._reference_deg, None
        gains = plane_waves.calibrate(
            status.mixing[:, status.on_air], self._geometry.positions, angle
        )
        self._calibration = gains.tolist()
        self._bursts.forget()
        self._log.info(f"calibration: [{', '.join(f'{gain:.4f}' for gain in self._calibration)}]")
