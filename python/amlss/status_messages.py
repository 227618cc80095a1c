"""A separator's status message, as the Python blocks read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pmt
from gnuradio import gr


@dataclass(frozen=True)
class PortStatus:
    active: np.ndarray
    locked: np.ndarray
    sinr_db: np.ndarray
    mixing: np.ndarray  # antennas x ports
    demixing: np.ndarray | None  # ports x (antennas * taps)
    bad_antennas: list[int]
    fields: dict[str, Any]  # the whole message


def parse_status(message: Any) -> PortStatus:
    fields = pmt.to_python(message)
    if not isinstance(fields, dict) or not np.size(fields.get("active", ())):
        raise ValueError("it is not a separator's status")
    ports = len(fields["active"])
    demixing = np.asarray(fields["demixing"], complex)
    return PortStatus(
        np.asarray(fields["active"], bool).reshape(ports),
        np.asarray(fields["locked"], bool).reshape(ports),
        np.asarray(fields["sinr_db"], float).reshape(ports),
        np.asarray(fields["mixing"], complex).reshape(-1, ports),
        demixing.reshape(ports, -1) if demixing.size else None,
        [int(antenna) for antenna in fields["bad_antennas"]],
        fields,
    )


class MessageBlock(gr.basic_block):
    """A block of message ports alone, which outlives any message."""

    def __init__(self, name: str) -> None:
        gr.basic_block.__init__(self, name, None, None)
        self._log = gr.logger(name)
        self._last_complaint = ""

    def _listen(self, port: str, handler: Callable[[Any], None]) -> None:
        def guarded(message: Any) -> None:
            try:
                handler(message)
            except Exception as error:  # it would end the block's thread
                self._complain(f'ignored a message on "{port}": {error}')

        # GNU Radio looks a handler up on the block by its name.
        guarded.__name__ = f"_handle_{port}"
        setattr(self, guarded.__name__, guarded)
        self.message_port_register_in(pmt.intern(port))
        self.set_msg_handler(pmt.intern(port), guarded)

    def _complain(self, text: str) -> None:
        """Logs once what would recur with every status."""
        if text != self._last_complaint:
            self._log.warn(text)
        self._last_complaint = text
