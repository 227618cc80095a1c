"""What the monitor's window is made of."""

from typing import Any

import numpy as np
from PyQt5 import QtCore, QtGui, QtWidgets

from .status import PortStatus

# In the order of GNU Radio's own plots, so that a port has one colour everywhere.
PORT_COLOURS = ("blue", "red", "green", "black", "darkcyan", "magenta", "darkorange", "darkred")
STATE_COLOURS = {"locked": "#9fe0a0", "quiet": "#dddddd", "idle": "#dddddd"}
DOUBT_COLOUR = "#ffd97a"
STATE_HINTS = {
    "locked": "The SINR is no more than 4 dB too high.",
    "idle": "This port has no source.",
    "acquiring": "The separator has not seen enough samples.",
    "quiet": "The source has paused.",
    "weak": "The source is weaker than all else in its band.",
    "mixture": "Nothing shows that this port holds only one transmitter.",
    "changing too fast": "The channel changes faster than the separator follows it.",
    "poor fit": "The signals are not of the kind that this method assumes.",
}
# Of the sample rate. In a narrower band, a receiver's filter gains over 3 dB on white noise.
NARROW_BAND = 0.5
# Nulls deeper than this lie under the noise at any usual SNR.
DEPTH_DB = 50
# The end of the bar: no receiver needs more.
FULL_SINR_DB = 40


def _colour(port: int) -> QtGui.QColor:
    return QtGui.QColor(PORT_COLOURS[port % len(PORT_COLOURS)])


class PatternPlot(QtWidgets.QWidget):
    """Gain against bearing, with a dashed line at each source's bearing."""

    def __init__(self, angles_deg: np.ndarray) -> None:
        super().__init__()
        self.angles_deg = angles_deg
        self.patterns_db: dict[int, np.ndarray] = {}
        self.bearings_deg: dict[int, float] = {}
        self.setMinimumSize(320, 180)
        self.setSizePolicy(QtWidgets.QSizePolicy.Expanding, QtWidgets.QSizePolicy.Expanding)

    def paintEvent(self, _: Any) -> None:
        em = self.fontMetrics().height()
        area = QtCore.QRectF(self.rect()).adjusted(3.5 * em, 1.6 * em, -1.5 * em, -1.6 * em)
        low, high = self.angles_deg[[0, -1]]

        def point(angle: float, gain_db: float) -> QtCore.QPointF:
            across, down = (angle - low) / (high - low), min(-gain_db / DEPTH_DB, 1)
            return area.topLeft() + QtCore.QPointF(across * area.width(), down * area.height())

        def label(centre: QtCore.QPointF, text: str) -> None:
            box = QtCore.QRectF(0, 0, self.width(), em)
            box.moveCenter(centre)
            painter.setPen(self.palette().text().color())
            painter.drawText(box, QtCore.Qt.AlignmentFlag.AlignCenter, text)
            painter.setPen(QtGui.QColor("lightgray"))

        painter = QtGui.QPainter(self)
        painter.fillRect(area, QtGui.QColor("white"))
        label(QtCore.QPointF(area.center().x(), 0.8 * em), "Beam patterns")
        for gain_db in range(0, -DEPTH_DB - 1, -10):
            label(point(low, gain_db) - QtCore.QPointF(1.8 * em, 0), f"{gain_db} dB")
            painter.drawLine(point(low, gain_db), point(high, gain_db))
        for angle in np.linspace(low, high, 7):
            label(point(angle, -DEPTH_DB) + QtCore.QPointF(0, 0.8 * em), f"{angle:.0f}°")
            painter.drawLine(point(angle, 0), point(angle, -DEPTH_DB))
        painter.setRenderHint(QtGui.QPainter.Antialiasing)
        for port, angle in self.bearings_deg.items():
            painter.setPen(QtGui.QPen(_colour(port), 1, QtCore.Qt.PenStyle.DashLine))
            painter.drawLine(point(angle, 0), point(angle, -DEPTH_DB))
        for port, pattern in self.patterns_db.items():
            painter.setPen(QtGui.QPen(_colour(port), 1))
            painter.drawPolyline(QtGui.QPolygonF(map(point, self.angles_deg, pattern)))
        painter.end()


class PortRow:
    """One port's name, state, SINR and bearing."""

    def __init__(self, grid: QtWidgets.QGridLayout, port: int) -> None:
        name = QtWidgets.QLabel(f'<b style="color: {_colour(port).name()}">Port {port}</b>')
        self.state, self.bearing = QtWidgets.QLabel(), QtWidgets.QLabel()
        self.state.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.state.setAlignment(QtCore.Qt.AlignmentFlag.AlignCenter)
        metrics = self.state.fontMetrics()
        widest = max(map(metrics.horizontalAdvance, STATE_HINTS))
        self.state.setMinimumWidth(widest + metrics.height())
        self.sinr, self._bar = QtWidgets.QLabel(), QtWidgets.QProgressBar()
        self._bar.setRange(0, FULL_SINR_DB)
        self._bar.setTextVisible(False)
        for column, widget in enumerate((name, self.state, self.sinr, self._bar, self.bearing)):
            grid.addWidget(widget, port, column)

    def show(self, status: PortStatus, port: int, bearing: str) -> None:
        state, active = status.state[port], status.active[port]
        if state != self.state.text():
            self.state.setText(state)
            self.state.setToolTip(STATE_HINTS.get(state, ""))
            colour = STATE_COLOURS.get(state, DOUBT_COLOUR)
            self.state.setStyleSheet(f"color: black; background: {colour}")
        sinr_db, (centre, width) = status.sinr_db[port], status.bands[port]
        text, hint = f"SINR {sinr_db:.1f} dB", ""
        if width < NARROW_BAND:
            sinr_db = status.band_sinr_db[port]
            text = f"SINR {sinr_db:.1f} dB in its band, {status.sinr_db[port]:.1f} dB overall"
            hint = f"The band is {width:.3g} of the sample rate wide, at {centre:+.3g}."
        self._bar.setValue(int(np.nan_to_num(sinr_db).clip(0, FULL_SINR_DB)) if active else 0)
        self.sinr.setText(text if active else "")
        self.sinr.setToolTip(hint)
        self.bearing.setText(bearing if active else "")
