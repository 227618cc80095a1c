"""A Qt window on a separator's status."""

import time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PyQt5 import QtCore, QtWidgets

from ..direction.geometry import Geometry, is_given
from .message_block import MessageBlock
from .monitor_plots import Compass, PatternPlot
from .monitor_table import PortTable
from .status import PortStatus, parse_status

# Readable, and cheap beside the flowgraph.
REFRESH_MS = 200
# A quarter of a degree across a line array, which shows a null's depth.
PATTERN_POINTS = 721


class status_monitor(MessageBlock):
    """Lists the transmitters and, given the array, draws their bearings and beam patterns.

    Feed its "status" port from a separator, or through a `bearing_estimator`, which adds the
    bearings and describes the array in place of `positions`. `qwidget()` is its window.
    """

    def __init__(self, positions: ArrayLike | None = None) -> None:
        self._geometry = Geometry(positions) if is_given(positions) else None
        if QtWidgets.QApplication.instance() is None:
            raise ValueError("the monitor needs a QApplication: set Generate Options to QT GUI")
        super().__init__("status_monitor")
        self._latest: Any = None
        self._shown: Any = None
        self._listen("status", self._on_status)

        self._widget = QtWidgets.QWidget()
        self.summary = QtWidgets.QLabel("Waiting for a status message")
        self.summary.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.summary.setWordWrap(True)
        self._table, self.plot, self.compass = PortTable(), PatternPlot(), Compass()
        self.rows = self._table.rows
        self._layout = QtWidgets.QGridLayout(self._widget)
        self._layout.addWidget(self.summary, 0, 0, 1, 2)
        self._arrange(is_band=False)
        self.plot.setVisible(self._geometry is not None)
        self.compass.hide()
        self._timer = QtCore.QTimer(self._widget)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MS)

    def _arrange(self, is_band: bool) -> None:
        """A band's table is long, and its patterns are too many to draw."""
        self._is_band = is_band
        self._layout.addWidget(self._table, 1, 0, 1, 1 if is_band else 2)
        self._layout.addWidget(self.plot, 2, 0)
        self._layout.addWidget(self.compass, 1 if is_band else 2, 1)

    def qwidget(self) -> QtWidgets.QWidget:
        return self._widget

    def _on_status(self, message: Any) -> None:
        self._latest = message  # widgets belong to Qt's thread, which picks this up

    def refresh(self) -> None:
        """Shows the latest status. A timer calls it."""
        if self._latest is self._shown:
            return
        self._shown = self._latest
        try:
            self._show(parse_status(self._shown))
        except Exception as error:  # PyQt would abort the program
            self.summary.setText(f"Cannot show the last message: {error}")

    def _show(self, status: PortStatus) -> None:
        if self._is_band != (status.frequencies is not None):
            self._arrange(not self._is_band)
        self._table.show_status(status, time.monotonic())
        count, bad = int(status.active.sum()), ", ".join(map(str, status.bad_antennas))
        self.summary.setText(
            f"{count} source{'s' * (count != 1)}, model fit {status.fields['model_fit']:.2f}"
            + (f", bad antennas: {bad}" if bad else "")
        )
        geometry = self._geometry
        if "positions" in status.fields:
            geometry = Geometry(status.fields["positions"], compass=status.fields["compass"])
            self.compass.show_histories(geometry, [row.history for row in self.rows])
        self.compass.setVisible("positions" in status.fields)
        self.plot.setVisible(geometry is not None and not self._is_band)
        if geometry and not self._is_band:
            self._show_patterns(status, geometry)

    def _show_patterns(self, status: PortStatus, geometry: Geometry) -> None:
        if len(status.mixing) != geometry.num_antennas:
            raise ValueError(f"give one position for each of its {len(status.mixing)} antennas")
        self.plot.angles_deg = np.linspace(*geometry.field, PATTERN_POINTS)
        self.plot.is_compass = geometry.compass
        angles = enumerate(status.fields.get("bearing_deg", ()))
        self.plot.bearings_deg = {port: angle for port, angle in angles if angle is not None}
        if status.demixing is not None:
            patterns = geometry.patterns_db(
                status.demixing, self.plot.angles_deg, status.fields.get("calibration")
            )
            self.plot.patterns_db = {int(p): patterns[p] for p in np.flatnonzero(status.active)}
        self.plot.update()
