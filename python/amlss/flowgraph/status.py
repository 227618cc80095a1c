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
    state: list[str]
    bands: np.ndarray  # ports x (centre, width)
    band_sinr_db: np.ndarray
    mixing: np.ndarray  # antennas x ports
    demixing: np.ndarray | None  # ports x (antennas * taps)
    bad_antennas: list[int]
    source_ids: list[int]
    frequencies: np.ndarray | None  # in hertz, from a whole band; NaN for an unused port
    fields: dict[str, Any]  # the whole message

    @property
    def on_air(self) -> np.ndarray:
        """Per port: it has a source, and that has not paused."""
        return self.active & (np.array(self.state) != "quiet")


def parse_status(message: Any) -> PortStatus:
    fields = pmt.to_python(message)
    if not isinstance(fields, dict) or not np.size(fields.get("active", ())):
        raise ValueError("it is not a separator's status")
    ports = len(fields["active"])

    def per_port(values: Any, kind: type) -> np.ndarray:
        return np.asarray(values, kind).reshape(ports)

    active, locked = per_port(fields["active"], bool), per_port(fields["locked"], bool)
    # A message that a user made or stored may lack the states and the bands.
    plain_state = np.select([locked, active], ["locked", "searching"], "idle")
    demixing = np.asarray(fields["demixing"], complex)
    return PortStatus(
        active,
        locked,
        per_port(fields["sinr_db"], float),
        per_port(fields.get("state", plain_state), str).tolist(),
        np.asarray(fields.get("bands", [0, 1] * ports), float).reshape(ports, 2),
        per_port(fields.get("band_sinr_db", fields["sinr_db"]), float),
        np.asarray(fields["mixing"], complex).reshape(-1, ports),
        demixing.reshape(ports, -1) if demixing.size else None,
        [int(antenna) for antenna in fields["bad_antennas"]],
        per_port(fields.get("source_ids", range(ports)), int).tolist(),
        per_port(fields["frequencies"], float) if "frequencies" in fields else None,
        fields,
    )
