"""A Qt table of a scorer's messages."""

from typing import Any

import pmt
from PyQt5 import QtCore, QtWidgets

from .message_block import MessageBlock
from .monitor import REFRESH_MS

HEADINGS = (
    "Port",
    "SINR now",
    "SINR overall",
    "Symbol error rate now",
    "Symbol errors",
    "Changes of port",
)


class score_monitor(MessageBlock):
    """Shows what a `scorer_c` sends to its "scores" port. `qwidget()` is its window."""

    def __init__(self, title: str = "") -> None:
        if QtWidgets.QApplication.instance() is None:
            raise ValueError("the monitor needs a QApplication: set Generate Options to QT GUI")
        super().__init__("score_monitor")
        self._latest: Any = None
        self._listen("scores", self._on_scores)

        self.table = QtWidgets.QTableWidget(0, len(HEADINGS))
        self.table.setHorizontalHeaderLabels(HEADINGS)
        self.table.horizontalHeader().setSectionResizeMode(QtWidgets.QHeaderView.Stretch)
        self.table.setEditTriggers(QtWidgets.QAbstractItemView.NoEditTriggers)
        self._widget = QtWidgets.QGroupBox(title)
        QtWidgets.QVBoxLayout(self._widget).addWidget(self.table)
        self._timer = QtCore.QTimer(self._widget)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MS)

    def qwidget(self) -> QtWidgets.QWidget:
        return self._widget

    def _on_scores(self, message: Any) -> None:
        self._latest = message  # widgets belong to Qt's thread, which picks this up

    def refresh(self) -> None:
        """Shows the latest scores. A timer calls it."""
        if self._latest is None:
            return
        try:
            fields = pmt.to_python(self._latest)
            self._show([_cells(fields, source) for source in range(len(fields["port"]))])
        except Exception:  # PyQt would abort the program
            self._complain("ignored a message that is not a scorer's")

    def _show(self, rows: list[list[str]]) -> None:
        self.table.setRowCount(len(rows))
        self.table.setVerticalHeaderLabels([f"Source {source}" for source in range(len(rows))])
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                item = QtWidgets.QTableWidgetItem(text)
                item.setTextAlignment(QtCore.Qt.AlignmentFlag.AlignCenter)
                self.table.setItem(row, column, item)


def _cells(fields: dict[str, Any], source: int) -> list[str]:
    own = {key: values[source] for key, values in fields.items() if key != "position"}
    recent = own["recent_symbols"]
    return [
        str(own["port"]) if own["port"] >= 0 else "none",
        f"{own['recent_sinr_db']:.1f} dB",
        f"{own['sinr_db']:.1f} dB",
        f"{own['recent_symbol_errors'] / recent:.2g}" if recent else "",
        f"{own['symbol_errors']:,.0f} of {own['symbols']:,.0f}" if own["symbols"] else "",
        f"{own['port_changes']:,.0f}",
    ]
