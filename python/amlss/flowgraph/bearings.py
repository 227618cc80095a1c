"""Bearings in a flowgraph."""

import time
from collections.abc import Mapping
from threading import Lock
from typing import Any

import numpy as np
import pmt
from numpy.typing import ArrayLike

from ..direction import plane_waves
from ..direction.geometry import Geometry, as_points, checked_angle, is_given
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

    To calibrate, call `calibrate` with a source's angle, or send that angle to the "calibrate"
    port. Positions in `metres` need a frequency in hertz: a whole band's status gives each
    transmitter's. `pins` maps ports to bearings, which "command" asks the separator to keep.
    """

    def __init__(
        self,
        positions: ArrayLike,
        calibration: ArrayLike | None = None,
        metres: bool = False,
        frequency: float = 0,
        compass: bool = False,
        pins: Mapping[int, float] | None = None,
    ) -> None:
        self._positions, self._metres, self._compass = as_points(positions), metres, compass
        self._geometry = Geometry(positions)
        super().__init__("bearing_estimator")
        self._lock = Lock()
        self._bursts = BurstBearings(self._answer, CPU_SHARE)
        self._bearings: list[Bearing] = []
        self._reference: tuple[float, int | None] | None = None
        self._rests_until = 0.0
        self._sent_columns: dict[int, list[complex]] = {}
        self.set_calibration(calibration)
        self.set_frequency(frequency)
        self.set_pins(pins or {})
        self._listen("status", self._on_status)
        self._listen("calibrate", self._on_calibrate)
        self.message_port_register_out(pmt.intern("bearings"))
        self.message_port_register_out(pmt.intern("command"))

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

    def set_frequency(self, hertz: float) -> None:
        """What the radio is tuned to, if the status does not say."""
        self._frequency = float(hertz)
        self._bursts.forget()

    def set_pins(self, pins: Mapping[int, float]) -> None:
        """Each port that is to be kept for a bearing, and that bearing."""
        self._pins = {int(port): checked_angle(angle) for port, angle in pins.items()}

    def calibrate(self, angle_deg: float, port: int | None = None) -> None:
        """Calibrates once the source at this angle is locked: on `port`, or else alone."""
        with self._lock:
            self._reference = checked_angle(angle_deg), port

    def _on_calibrate(self, message: Any) -> None:
        if not pmt.is_pair(message):
            return self.calibrate(pmt.to_python(message))
        port = pmt.to_long(pmt.car(message)) if pmt.is_integer(pmt.car(message)) else None
        return self.calibrate(pmt.to_python(pmt.cdr(message)), port)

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
        centre = status.fields.get("frequency") or self._frequency
        if self._metres and not centre > 0:
            raise ValueError("positions in metres need the radio's frequency: set Frequency")
        each = np.full(len(status.active), centre)
        if status.frequencies is not None and status.fields["frequency"]:
            each = np.where(status.frequencies > 0, status.frequencies, centre)
        with self._lock:
            self._calibrate_if_asked(status, each)
            calibration = self._calibration
        self._bearings = self._fit(status, calibration, each)
        geometry = Geometry(self._positions, **self._units(centre))
        self._send_pins(geometry, calibration)
        added = {
            "bearing_deg": [bearing.angle_deg for bearing in self._bearings],
            "bearing_uncertainty_deg": [bearing.uncertainty_deg for bearing in self._bearings],
            "bearing_fit": [bearing.fit for bearing in self._bearings],
            "bearing_state": [bearing.state for bearing in self._bearings],
            "calibration": calibration,
            "positions": geometry.positions.tolist(),
            "compass": bool(self._compass),
        }
        for key, value in added.items():
            message = pmt.dict_add(message, pmt.intern(key), pmt.to_pmt(value))
        return message

    def _units(self, frequency: Any) -> dict[str, Any]:
        return {"frequency": frequency if self._metres else None, "compass": self._compass}

    def _fit(self, status: PortStatus, gains: list[complex], hertz: np.ndarray) -> list[Bearing]:
        is_firm = status.active & status.locked
        found = plane_waves.bearings(
            status.mixing * is_firm,
            self._positions,
            gains,
            status.bad_antennas,
            **self._units(hertz),
        )
        return [
            Bearing(None, 0.0, "unlocked") if active and not firm else bearing
            for bearing, active, firm in zip(found, status.active, is_firm, strict=True)
        ]

    def _send_pins(self, geometry: Geometry, calibration: list[complex]) -> None:
        """Only what has changed, so that a pin set by other means stays."""
        columns = {
            port: (geometry.gains(calibration) * geometry.steering(angle)[:, 0]).tolist()
            for port, angle in self._pins.items()
        }
        for port in columns.keys() | self._sent_columns.keys():
            if columns.get(port) != self._sent_columns.get(port):
                pin = {"port": port, "column": columns.get(port)}
                self.message_port_pub(pmt.intern("command"), pmt.to_pmt({"pin": pin}))
        self._sent_columns = columns

    def _calibrate_if_asked(self, status: PortStatus, hertz: np.ndarray) -> None:
        if self._reference is None:
            return
        angle, port = self._reference
        ports = np.flatnonzero(status.on_air)
        ports = ports if port is None else ports[ports == port]
        if len(ports) != 1 or not status.locked[ports[0]]:
            wanted = "one source is alone" if port is None else f"port {port} is"
            self._complain(f"calibration waits until {wanted} on the air, and locked")
            return
        self._reference = None
        gains = plane_waves.calibrate(
            status.mixing[:, ports], self._positions, angle, **self._units(hertz[ports[0]])
        )
        self._calibration = gains.tolist()
        self._bursts.forget()
        self._log.info(f"calibration: [{', '.join(f'{gain:.4f}' for gain in self._calibration)}]")
