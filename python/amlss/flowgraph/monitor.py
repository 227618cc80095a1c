"""A Qt window on a separator's status."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PyQt5 import QtCore, QtWidgets

from ..direction.geometry import Geometry, is_given
from .message_block import MessageBlock
from .monitor_widgets import PatternPlot, PortRow
from .status import PortStatus, parse_status

# Readable, and cheap beside the flowgraph.
REFRESH_MS = 200
# A quarter of a degree across a line array, which shows a null's depth.
PATTERN_POINTS = 721


class status_monitor(MessageBlock):
    """Shows each port's state and SINR and, given the element `positions`, its beam pattern.

    Feed its "status" port from a separator, or through a `bearing_estimator` to add the bearings
    and their calibration. `qwidget()` is its window.
    """

    def __init__(self, positions: ArrayLike | None = None) -> None:
        self._geometry = Geometry(positions) if is_given(positions) else None
        if QtWidgets.QApplication.instance() is None:
            raise ValueError("the monitor needs a QApplication: set Generate Options to QT GUI")
        super().__init__("status_monitor")
        self._latest: Any = None
        self._listen("status", self._on_status)

        self._widget = QtWidgets.QWidget()
        self._grid = QtWidgets.QGridLayout()
        self.rows: list[PortRow] = []
        self.summary = QtWidgets.QLabel("Waiting for a status message")
        self.summary.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.summary.setWordWrap(True)
        layout = QtWidgets.QVBoxLayout(self._widget)
        layout.addWidget(self.summary)
        layout.addLayout(self._grid)
        if self._geometry:
            self.plot = PatternPlot(np.linspace(*self._geometry.field, PATTERN_POINTS))
            layout.addWidget(self.plot)
        self._timer = QtCore.QTimer(self._widget)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MS)

    def qwidget(self) -> QtWidgets.QWidget:
        return self._widget

    def _on_status(self, message: Any) -> None:
        self._latest = message  # widgets belong to Qt's thread, which picks this up

    def refresh(self) -> None:
        """Shows the latest status. A timer calls it."""
        if self._latest is None:
            return
        try:
            self._show(parse_status(self._latest))
        except Exception as error:  # PyQt would abort the program
            self.summary.setText(f"Cannot show the last message: {error}")

    def _show(self, status: PortStatus) -> None:
        ports, count = len(status.active), int(status.active.sum())
        angles = status.fields.get("bearing_deg") or [None] * ports
        states = status.fields.get("bearing_state") or [""] * ports
        self.rows += [PortRow(self._grid, port) for port in range(len(self.rows), ports)]
        for port, row in enumerate(self.rows[:ports]):
            bearing = states[port] if angles[port] is None else _degrees(angles[port])
            row.show(status, port, bearing)
        bad = ", ".join(map(str, status.bad_antennas))
        self.summary.setText(
            f"{count} source{'s' * (count != 1)}, model fit {status.fields['model_fit']:.2f}"
            + (f", bad antennas: {bad}" if bad else "")
        )
        if not self._geometry:
            return
        if len(status.mixing) != self._geometry.num_antennas:
            raise ValueError(f"give one position for each of its {len(status.mixing)} antennas")
        self.plot.bearings_deg = {port: a for port, a in enumerate(angles) if a is not None}
        if status.demixing is not None:
            patterns = self._geometry.patterns_db(
                status.demixing, self.plot.angles_deg, status.fields.get("calibration")
            )
            self.plot.patterns_db = {int(p): patterns[p] for p in np.flatnonzero(status.active)}
        self.plot.update()


def _degrees(angle: float) -> str:
    return f"{round(angle, 1) + 0.0:+.1f}°"  # the sum turns -0.0 into 0.0
