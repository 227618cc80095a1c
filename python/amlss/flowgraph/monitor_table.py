"""The monitor's table of transmitters."""

from collections import deque

import numpy as np
from PyQt5 import QtCore, QtWidgets

from ..units import in_hertz
from .monitor_plots import HISTORY_S, History, HistoryPlot, Moment, colour
from .status import PortStatus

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
    "too wide": "The transmitter is wider than the port's rate: lower the decimation.",
}
# Of the sample rate. In a narrower band, a receiver's filter gains over 3 dB on white noise.
NARROW_BAND = 0.5
# A table of more rows than this scrolls, and leaves out the ports that were never used.
SHORT_TABLE = 8
HEADINGS = ("", "Frequency", "Width", "State", "", f"Last {HISTORY_S} s", "Bearing")
FREQUENCY, WIDTH, HISTORY, BEARING = 1, 2, 5, 6


def _plain_label(text: str = "") -> QtWidgets.QLabel:
    label = QtWidgets.QLabel(text)
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    return label


class PortRow:
    """One port's transmitter."""

    def __init__(self, port: int) -> None:
        self._port, self._transmitter = port, -1
        self.history: History = deque()
        self._name = QtWidgets.QLabel(f'<b style="color: {colour(port).name()}">Port {port}</b>')
        self.frequency, self.width, self.state, self.sinr, self.bearing = (
            _plain_label() for _ in range(5)
        )
        self.state.setAlignment(QtCore.Qt.AlignmentFlag.AlignCenter)
        self.state.setMinimumWidth(self.state.fontMetrics().horizontalAdvance(" acquiring "))
        self._plot = HistoryPlot(port, self.history)
        self.cells = (
            self._name,
            self.frequency,
            self.width,
            self.state,
            self.sinr,
            self._plot,
            self.bearing,
        )

    def show(self, status: PortStatus, now: float) -> None:
        port = self._port
        if status.source_ids[port] not in (-1, self._transmitter):
            self._transmitter = status.source_ids[port]
            self._name.setToolTip(f"Transmitter {self._transmitter}")
            self.history.clear()
            self.bearing.clear()
        self._show_state(status.state[port])
        sinr_db = self._show_sinr(status)
        if status.frequencies is not None and status.source_ids[port] >= 0:
            width, rate = status.fields["widths"][port], status.fields["sample_rate"]
            self.frequency.setText(in_hertz(status.frequencies[port], width / 10, rate))
            self.width.setText(in_hertz(width, width / 10, rate))
        moment = Moment(now, sinr_db if status.on_air[port] else None, *self._show_bearing(status))
        self.history.append(moment)
        while self.history[0].time < now - HISTORY_S:
            self.history.popleft()
        self._plot.update()

    def _show_state(self, state: str) -> None:
        if state != self.state.text():
            self.state.setText(state)
            self.state.setToolTip(STATE_HINTS.get(state, ""))
            background = STATE_COLOURS.get(state, DOUBT_COLOUR)
            self.state.setStyleSheet(f"color: black; background: {background}")

    def _show_sinr(self, status: PortStatus) -> float:
        port = self._port
        sinr_db, (centre, width) = status.sinr_db[port], status.bands[port]
        text, hint = f"SINR {sinr_db:.1f} dB", ""
        if status.frequencies is not None:
            sinr_db = status.band_sinr_db[port]
            text = f"SINR {sinr_db:.1f} dB"
        elif width < NARROW_BAND:
            sinr_db = status.band_sinr_db[port]
            text = f"SINR {sinr_db:.1f} dB in its band, {status.sinr_db[port]:.1f} dB overall"
            hint = f"The band is {width:.3g} of the sample rate wide, at {centre:+.3g}."
        self.sinr.setText(text if status.active[port] else "")
        self.sinr.setToolTip(hint)
        return float(np.nan_to_num(sinr_db))

    def _show_bearing(self, status: PortStatus) -> tuple[float | None, float]:
        """Through a pause, the last one stays."""
        angle, state, uncertainty = (
            status.fields[key][self._port] if key in status.fields else None
            for key in ("bearing_deg", "bearing_state", "bearing_uncertainty_deg")
        )
        if angle is not None:
            is_compass = status.fields.get("compass")
            rounded = round(angle, 1) + 0.0  # the sum turns -0.0 into 0.0
            text = f"{rounded % 360:.1f}°" if is_compass else f"{rounded:+.1f}°"
            self.bearing.setText(text + (f" ± {uncertainty:.1f}°" * ((uncertainty or 0) >= 0.1)))
        elif status.state[self._port] != "quiet":
            self.bearing.setText(state if state and status.active[self._port] else "")
        return angle, uncertainty or 0


class PortTable(QtWidgets.QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[PortRow] = []
        self._body = QtWidgets.QWidget()
        self._grid = QtWidgets.QGridLayout(self._body)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setAlignment(QtCore.Qt.AlignmentFlag.AlignTop)
        self._grid.setColumnStretch(HISTORY, 1)
        self._grid.setHorizontalSpacing(self.fontMetrics().height() * 2 // 3)
        self._headings = list(map(_plain_label, HEADINGS))
        for column, heading in enumerate(self._headings):
            self._grid.addWidget(heading, 0, column)
            heading.hide()
        self.setWidget(self._body)
        self.setWidgetResizable(True)
        self.setFrameShape(QtWidgets.QFrame.NoFrame)

    def show_status(self, status: PortStatus, now: float) -> None:
        ports = len(status.active)
        for port in range(len(self.rows), ports):
            self.rows.append(PortRow(port))
            for column, cell in enumerate(self.rows[port].cells):
                self._grid.addWidget(cell, port + 1, column)
        hidden = {FREQUENCY, WIDTH} if status.frequencies is None else set()
        hidden |= set() if "bearing_deg" in status.fields else {BEARING}
        for column, heading in enumerate(self._headings):
            heading.setVisible(column not in hidden)
        for port, row in enumerate(self.rows[:ports]):
            is_listed = ports <= SHORT_TABLE or status.state[port] != "idle" or bool(row.history)
            if is_listed:
                row.show(status, now)
            for column, cell in enumerate(row.cells):
                cell.setVisible(is_listed and column not in hidden)
        size = self._body.sizeHint()
        self.setMinimumWidth(size.width() + self.fontMetrics().height())
        if ports <= SHORT_TABLE and status.frequencies is None:
            self.setFixedHeight(size.height())
