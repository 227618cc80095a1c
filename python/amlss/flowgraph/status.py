"""A separator's status message, as the Python blocks read it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pmt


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
