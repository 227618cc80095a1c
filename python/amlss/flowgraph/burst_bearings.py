"""Bearings for the PDUs of `burst_separator_c`."""

import time
from collections.abc import Callable
from typing import Any

import pmt

# Twice as many as the separator remembers.
MOST_SENDERS = 1024


def is_burst(message: Any) -> bool:
    return bool(pmt.is_pair(message) and pmt.is_uniform_vector(pmt.cdr(message)))


class BurstBearings:
    """Asks `answer` about each burst as about the status of one port.

    No burst may be skipped, so beyond `cpu_share` a known sender keeps its last bearing.
    """

    def __init__(self, answer: Callable[[Any], Any], cpu_share: float) -> None:
        self._answer, self._cpu_share = answer, cpu_share
        self._known: dict[int, list[tuple[Any, Any]]] = {}
        self._rests_until = 0.0

    def forget(self) -> None:
        self._known = {}

    def added_to(self, burst: Any) -> Any:
        metadata, known = pmt.car(burst), self._known
        is_locked = str(_field(metadata, "state")) == "locked"
        sender = pmt.to_long(_field(metadata, "sender")) if is_locked else -1
        if sender not in known or (is_locked and time.monotonic() >= self._rests_until):
            if len(known) >= MOST_SENDERS:
                known.clear()
            known[sender] = self._fitted(metadata, is_locked)
        for key, value in known[sender]:
            metadata = pmt.dict_add(metadata, key, value)
        return pmt.cons(metadata, pmt.cdr(burst))

    def _fitted(self, metadata: Any, is_locked: bool) -> list[tuple[Any, Any]]:
        start = time.thread_time()
        status = {
            "active": [True],
            "locked": [is_locked],
            "sinr_db": [pmt.to_double(_field(metadata, "sinr_db"))],
            "mixing": pmt.c32vector_elements(_field(metadata, "mixing")),
            "demixing": [],
            "bad_antennas": [],
            "frequency": pmt.to_python(pmt.dict_ref(metadata, pmt.intern("rx_freq"), pmt.PMT_NIL)),
        }
        answer = pmt.to_python(self._answer(pmt.to_pmt(status)))
        self._rests_until = time.monotonic() + (time.thread_time() - start) / self._cpu_share
        return [
            (pmt.intern(key), pmt.to_pmt(values[0]))
            for key, values in answer.items()
            if key.startswith("bearing_")
        ]


def _field(metadata: Any, key: str) -> Any:
    value = pmt.dict_ref(metadata, pmt.intern(key), pmt.PMT_NIL)
    if pmt.is_null(value):
        raise ValueError(f"it is a PDU with no {key}, so not a burst separator's")
    return value
