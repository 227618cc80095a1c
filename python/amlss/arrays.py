"""Separation of NumPy arrays, by the same engines that the blocks run."""

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import choice, whole_band
from .methods import check_options, find_method, is_pulse_shaped, make_engine, most_sources
from .trace import Decision, take_decisions

MAX_ANTENNAS = 32
MAX_PORTS = 64


class _Change(NamedTuple):
    position: int
    port: int
    appeared: bool


class Event(_Change):
    """A source appeared on a port, or left it.

    It unpacks and compares as (position, port, appeared). `source` is the transmitter's number.
    """

    source: int

    def __new__(
        cls, position: int, port: int, appeared: bool, source: int | None = None
    ) -> "Event":
        event = super().__new__(cls, position, port, appeared)
        event.source = port if source is None else source
        return event

    @classmethod
    def _make(cls, fields: Iterable[Any]) -> "Event":  # type: ignore[override]
        return cls(*fields)

    def _replace(self, **changes: Any) -> "Event":  # type: ignore[override]
        return Event(**{**self._asdict(), "source": self.source, **changes})

    __replace__ = _replace  # for copy.replace

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, source={self.source})"


@dataclass(frozen=True)
class Result:
    """What `separate` found. The estimates are the last that were made of each source."""

    sources: np.ndarray  # sources x samples, in step with the input
    mixing: np.ndarray  # antennas x sources
    demixing: np.ndarray | None  # sources x (antennas * taps); None for a nonlinear method
    sinr_db: np.ndarray
    locked: np.ndarray
    converged: bool  # a source was found, and each one found is locked
    model_fit: float  # from 0 to 1
    bad_antennas: list[int]
    events: list[Event]
    state: list[str]  # "locked", or why not
    bands: np.ndarray  # sources x 2: centre and width, in cycles per sample
    band_sinr_db: np.ndarray
    source_ids: np.ndarray  # the transmitters' numbers, as in the events; -1 for a silent row
    rest: np.ndarray | None  # the first antenna with every source nulled; only the default method's
    trace: list[Decision]  # empty unless asked for
    method: str = "amlss"  # as given, or as "auto" chose it


def as_antennas(x: ArrayLike) -> np.ndarray:
    """`x` as a numeric (antennas, samples) array, or a ValueError that says what is wrong."""
    x = np.asarray(x)
    if x.dtype.kind not in "iufc":
        raise ValueError(f"x must hold numbers, not {x.dtype}")
    if x.ndim != 2:
        raise ValueError(f"x must have the shape (antennas, samples), not {x.shape}")
    if not 1 <= len(x) <= MAX_ANTENNAS:
        hint = ": pass x.T if its rows are samples" if len(x) else ""
        raise ValueError(f"x must have 1 to {MAX_ANTENNAS} rows (antennas), not {len(x)}{hint}")
    return x


def like_input(values: np.ndarray, real: bool) -> np.ndarray:
    """The core gives complex values, even for real samples."""
    return np.ascontiguousarray(values.real) if real else values


def separate(
    x: ArrayLike,
    num_sources: int | None = None,
    method: str = "amlss",
    *,
    trace: bool = False,
    **options: Any,
) -> Result:
    """Separate a whole record `x` of shape (antennas, samples), complex or real.

    `num_sources` is the number of rows returned; rows without a source are silent. With None,
    the sources are counted, and there may be none. `options` go to the method. With `trace`, the
    result lists each decision.
    """
    x = as_antennas(x)
    real = x.dtype.kind != "c"
    if x.shape[1] < len(x):
        raise ValueError(
            f"x has {len(x)} antennas but only {x.shape[1]} samples: pass x.T if its rows are "
            "samples, or a longer record"
        )
    if method == "auto":
        if options:
            raise ValueError(
                f"method 'auto' takes no options: name a method for {', '.join(options)}"
            )
        trials = (
            x[:, start:][:, : choice.TRIAL_SAMPLES] for start in choice.trial_starts(x.shape[1])
        )
        method, options = choice.choose(trials, separate)
    counts = method in ("amlss", "wideband") or is_pulse_shaped(method, options)
    if num_sources is None and not counts:
        if not find_method(method).linear:
            raise ValueError(f"method {method!r} cannot count the sources: give num_sources")
        check_options(method, options)
        counted = separate(x)
        if not len(counted.sources):
            return counted
        num_sources = len(counted.sources)

    ports = most_sources(method, len(x), options) if num_sources is None else num_sources
    if method == "wideband":
        ports = MAX_PORTS if num_sources is None else num_sources
        options = whole_band.record_options(x.shape[1], options)
    has_rest = "rest" in find_method(method).options
    engine = make_engine(
        method, len(x), ports, real, **options | ({"rest": True} if has_rest else {})
    )
    engine.set_tracing(trace)
    if method == "wideband":
        decimation = options.get("decimation", 1)
        outputs, changes = whole_band.process_record(engine, x, decimation, num_sources or 0)
    else:
        outputs, changes = engine.process_record(x), engine.take_events()
    sources = outputs[:ports]
    status = engine.status()
    events = [Event(*change) for change in changes]
    used = sorted({event.port for event in events})
    kept: slice | list[int] = slice(None)
    if num_sources is None:
        kept = slice(len(used)) if used == list(range(len(used))) else used
        events = [event._replace(port=used.index(event.port)) for event in events]
    locked = status.locked
    return Result(
        sources=like_input(sources[kept], real),
        mixing=like_input(status.mixing[:, kept], real),
        demixing=like_input(status.demixing[kept], real) if find_method(method).linear else None,
        sinr_db=status.sinr_db[kept],
        locked=locked[kept],
        converged=bool(used) and all(locked[port] for port in used),
        model_fit=status.model_fit,
        bad_antennas=status.bad_antennas,
        events=events,
        state=np.array(status.state)[kept].tolist(),
        bands=status.bands[kept],
        band_sinr_db=status.band_sinr_db[kept],
        source_ids=status.source_ids[kept],
        rest=like_input(outputs[ports], real) if has_rest else None,
        trace=take_decisions(engine),
        method=method,
    )


class Separator:
    """The streaming form of `separate`: it behaves as the method's block does.

    The first samples decide whether the stream is real or complex.
    """

    def __init__(
        self,
        num_antennas: int,
        num_sources: int,
        num_taps: int = 1,
        method: str = "amlss",
        *,
        trace: bool = False,
        **options: Any,
    ) -> None:
        if num_taps != 1:
            options["num_taps"] = num_taps
        self._make = lambda real: make_engine(method, num_antennas, num_sources, real, **options)
        self._engine = self._make(False)
        self._real: bool | None = None
        self._loaded_weights: ArrayLike | None = None
        self._pinned_columns: dict[int, list[complex]] = {}
        self._lock = Lock()  # the engine runs without the GIL
        #: The sources that appeared or left in the samples that `process` last returned.
        self.events: list[Event] = []
        self._tracing = trace
        #: With `trace`, the decisions made on the samples that `process` last took.
        self.trace: list[Decision] = []

    def process(self, x: ArrayLike) -> np.ndarray:
        """Separate the next (antennas, samples); returns (sources, samples), `latency` late."""
        x = as_antennas(x)
        real = x.dtype.kind != "c"
        with self._lock:
            if self._real is None:
                self._begin(real)
            if self._real and not real:
                raise ValueError("this stream began with real samples: pass complex from the start")
            y = self._engine.process(x)
            if self._tracing:
                self.trace = take_decisions(self._engine)
            self.events = [Event(*event) for event in self._engine.take_events()]
            return like_input(y, bool(self._real))

    def _begin(self, real: bool) -> None:
        if real:
            frozen, self._engine = self._engine.frozen(), self._make(True)
            if self._loaded_weights is not None:
                self._engine.set_demixing(self._loaded_weights)
            for port, column in self._pinned_columns.items():
                self._engine.pin_column(port, column)
            self._engine.set_frozen(frozen)
        self._engine.set_tracing(self._tracing)
        self._real = real

    def _call(self, name: str, *arguments: Any) -> Any:
        with self._lock:
            return getattr(self._engine, name)(*arguments)

    @property
    def latency(self) -> int:
        """Samples by which the outputs lag the inputs."""
        return self._call("latency")

    def status(self) -> Any:
        """Each port's activity, state, band and SINR, the matrices and the bad antennas."""
        return self._call("status")

    def mixing(self) -> np.ndarray:
        return like_input(self.status().mixing, bool(self._real))

    def demixing(self) -> np.ndarray:
        return like_input(self.status().demixing, bool(self._real))

    def set_demixing(self, weights: ArrayLike) -> None:
        """Load weights in the form that `demixing` returns."""
        rows = np.atleast_2d(np.asarray(weights, complex)).tolist()
        self._call("set_demixing", rows)
        self._loaded_weights = rows

    def pin_column(self, port: int, column: ArrayLike) -> None:
        """Keep a port for the transmitter with this mixing column; [] takes the pin away."""
        gains = np.asarray(column, complex).ravel().tolist()
        self._call("pin_column", port, gains)
        self._pinned_columns[port] = gains

    def pin_frequency(self, port: int, frequency: float | None) -> None:
        """The same for a frequency in a whole band; None takes the pin away."""
        self._call("pin_frequency", port, frequency)

    def set_frozen(self, frozen: bool) -> None:
        """Stop or resume learning."""
        self._call("set_frozen", frozen)

    def frozen(self) -> bool:
        return self._call("frozen")

    def reset(self) -> None:
        """Forget all that was learned."""
        self._loaded_weights = None
        self._call("reset")

    def reacquire(self) -> None:
        """Say that the channel changes at the next sample, as it does on a retune."""
        self._call("reacquire")
