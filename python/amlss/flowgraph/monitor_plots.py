"""The monitor's drawings."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
from PyQt5 import QtCore, QtGui, QtWidgets

from ..direction.geometry import Geometry

# In the order of GNU Radio's own plots, so that a port has one colour everywhere.
PORT_COLOURS = ("blue", "red", "green", "black", "darkcyan", "magenta", "darkorange", "darkred")
# Nulls deeper than this lie under the noise at any usual SNR.
DEPTH_DB = 50
# The top of the history's scale: no receiver needs more.
FULL_SINR_DB = 40
# Long enough for a few turns of a conversation.
HISTORY_S = 30


class Moment(NamedTuple):
    time: float
    sinr_db: float | None  # None while it is off the air
    bearing_deg: float | None
    uncertainty_deg: float


History = deque[Moment]


def colour(port: int, alpha: float = 1) -> QtGui.QColor:
    made = QtGui.QColor(PORT_COLOURS[port % len(PORT_COLOURS)])
    made.setAlphaF(alpha)
    return made


def _label(painter: QtGui.QPainter, centre: QtCore.QPointF, text: str, pen: QtGui.QColor) -> None:
    box = QtCore.QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-2, 0, 2, 0)
    box.moveCenter(centre)
    painter.save()
    painter.setPen(pen)
    painter.drawText(box, QtCore.Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


class HistoryPlot(QtWidgets.QWidget):
    """A port's SINR against time, with gaps where it was off the air."""

    def __init__(self, port: int, history: History) -> None:
        super().__init__()
        self._port, self._history = port, history
        self.setMinimumWidth(3 * self.fontMetrics().height())
        self.setToolTip(f"The SINR in the last {HISTORY_S} s, from 0 to {FULL_SINR_DB} dB")

    def paintEvent(self, _: Any) -> None:
        painter = QtGui.QPainter(self)
        painter.fillRect(self.rect(), QtGui.QColor("white"))
        right = self.width()
        for moment in reversed(self._history):
            left = int(self.width() * (1 - (self._history[-1].time - moment.time) / HISTORY_S)) - 1
            if moment.sinr_db is not None:
                height = max(int(self.height() * min(moment.sinr_db / FULL_SINR_DB, 1)), 1)
                bar = QtCore.QRect(left, self.height() - height, right - left, height)
                painter.fillRect(bar, colour(self._port, 0.6))
            right = left
        painter.end()


class Compass(QtWidgets.QWidget):
    """A needle for each bearing, as wide as its uncertainty. Older bearings trail inwards."""

    def __init__(self) -> None:
        super().__init__()
        self._is_clockwise = False
        self.histories: list[History] = []
        self.setMinimumSize(200, 200)
        self.setSizePolicy(QtWidgets.QSizePolicy.Preferred, QtWidgets.QSizePolicy.Expanding)

    def sizeHint(self) -> QtCore.QSize:
        return QtCore.QSize(260, 260)

    def show_histories(self, geometry: Geometry, histories: list[History]) -> None:
        self._is_clockwise, self.histories = geometry.compass, histories
        self.update()

    def _point(self, angle_deg: float, share: float) -> QtCore.QPointF:
        radius = share * (min(self.width(), self.height()) / 2 - 2 * self.fontMetrics().height())
        turn = np.radians(angle_deg if self._is_clockwise else -angle_deg)
        offset = QtCore.QPointF(radius * np.sin(turn), -radius * np.cos(turn))
        return QtCore.QRectF(self.rect()).center() + offset

    def paintEvent(self, _: Any) -> None:
        painter = QtGui.QPainter(self)
        painter.setRenderHint(QtGui.QPainter.Antialiasing)
        centre = self._point(0, 0)
        radius = max(centre.y() - self._point(0, 1).y(), 1)
        painter.setPen(QtGui.QColor("lightgray"))
        painter.setBrush(QtGui.QColor("white"))
        painter.drawEllipse(centre, radius, radius)
        outside = 1 + 1.1 * self.fontMetrics().height() / radius
        for angle in range(0, 360, 45) if self._is_clockwise else range(-135, 181, 45):
            painter.drawLine(centre, self._point(angle, 1))
            _label(painter, self._point(angle, outside), f"{angle}°", self.palette().text().color())
        for port, history in enumerate(self.histories):
            if history:
                self._draw_port(painter, port, history)
        painter.end()

    def _draw_port(self, painter: QtGui.QPainter, port: int, history: History) -> None:
        now, sinr_db, angle, uncertainty = history[-1]
        trail = [
            self._point(moment.bearing_deg, 1 - (now - moment.time) / HISTORY_S)
            for moment in history
            if moment.bearing_deg is not None
        ]
        painter.setPen(QtGui.QPen(colour(port, 0.4), 3))
        painter.drawPoints(QtGui.QPolygonF(trail))
        if angle is None or sinr_db is None:
            return
        rim = [self._point(angle + side * uncertainty, 1) for side in np.linspace(-1, 1, 9)]
        painter.setPen(colour(port))
        painter.setBrush(colour(port, 0.3))
        painter.drawPolygon(QtGui.QPolygonF([self._point(0, 0), *rim]))
        _label(painter, self._point(angle + 7, 0.88 - 0.12 * (port % 3)), str(port), colour(port))


class PatternPlot(QtWidgets.QWidget):
    """Gain against bearing, with a dashed line at each source's bearing."""

    def __init__(self) -> None:
        super().__init__()
        self.angles_deg = np.array([-90.0, 90.0])
        self.is_compass = False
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
            _label(painter, centre, text, self.palette().text().color())

        painter = QtGui.QPainter(self)
        painter.fillRect(area, QtGui.QColor("white"))
        painter.setPen(QtGui.QColor("lightgray"))
        label(QtCore.QPointF(area.center().x(), 0.8 * em), "Beam patterns")
        for gain_db in range(0, -DEPTH_DB - 1, -10):
            label(point(low, gain_db) - QtCore.QPointF(1.8 * em, 0), f"{gain_db} dB")
            painter.drawLine(point(low, gain_db), point(high, gain_db))
        for angle in np.linspace(low, high, 7):
            text = f"{round(angle) % 360 if self.is_compass else round(angle)}°"
            label(point(angle, -DEPTH_DB) + QtCore.QPointF(0, 0.8 * em), text)
            painter.drawLine(point(angle, 0), point(angle, -DEPTH_DB))
        painter.setRenderHint(QtGui.QPainter.Antialiasing)
        for port, bearing in self.bearings_deg.items():
            angle = (bearing - low) % 360 + low
            painter.setPen(QtGui.QPen(colour(port), 1, QtCore.Qt.PenStyle.DashLine))
            painter.drawLine(point(angle, 0), point(angle, -DEPTH_DB))
        for port, pattern in self.patterns_db.items():
            painter.setPen(QtGui.QPen(colour(port), 1))
            painter.drawPolyline(QtGui.QPolygonF(map(point, self.angles_deg, pattern)))
        painter.end()
