"""The separator's decisions, as data."""

from typing import Any, NamedTuple


class Candidate(NamedTuple):
    """A scene that a search proposed."""

    start: str  # "remembered" or "afresh"
    columns: int
    likelihood: float  # its logarithm, for one sample


class Decision(NamedTuple):
    """One step of the separator's reasoning."""

    position: int  # input samples so far
    action: str
    samples: int  # that it rests on
    candidates: list[Candidate]
    sources: int  # on the air afterwards
    decimation: int  # of the samples learned from
    doppler: float  # in cycles per sample


def take_decisions(engine: Any) -> list[Decision]:
    return [
        Decision(position, action, samples, [Candidate(*one) for one in candidates], *state)
        for position, action, samples, candidates, *state in engine.take_decisions()
    ]
