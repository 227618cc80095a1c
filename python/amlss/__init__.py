"""Blind separation of co-channel transmitters with an uncalibrated antenna array."""

from importlib import import_module
from typing import Any

from .amlss_python import *  # noqa: F403
from .arrays import Result as Result
from .arrays import Separator as Separator
from .arrays import separate as separate
from .bursts import Burst as Burst
from .bursts import BurstSeparator as BurstSeparator
from .bursts import separate_bursts as separate_bursts
from .trace import Decision as Decision

# Each name's module, imported on first use, since some bring in SciPy, Qt or much of GNU Radio.
_LAZY = {
    "Bearing": "direction.plane_waves",
    "bearings": "direction.plane_waves",
    "calibrate": "direction.plane_waves",
    "steering": "direction.plane_waves",
    "bearing_estimator": "flowgraph.bearings",
    "circular_array": "direction.geometry",
    "linear_array": "direction.geometry",
    "status_monitor": "flowgraph.monitor",
    "psk_receiver": "flowgraph.receiver",
    "sweep": "experiments.sweeps",
    "survey_psk": "survey",
    "score_monitor": "flowgraph.score_monitor",
    "plot_trace": "pictures.decisions",
    "RecordingError": "recordings",
    "open_capture": "recordings",
}


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module(".metrics", __name__)
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_LAZY[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY, "metrics"})
