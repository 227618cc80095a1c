"""The separation methods by name, and the engine behind each."""

from dataclasses import dataclass
from typing import Any

from . import amlss_python


@dataclass(frozen=True)
class Method:
    factory: str  # in the extension; takes (num_antennas, num_sources, real=, **options)
    options: tuple[str, ...]
    linear: bool = False
    required: tuple[str, ...] = ()  # the options that have no default
    streams: bool = True


MOST_PULSE_SHAPED = 8  # sources

_SAMPLE_RULE_OPTIONS = ("learning_rate", "initial_mixing", "score")

METHODS = {
    "amlss": Method("_separator_engine", ("num_taps", "lookahead", "rest"), linear=True),
    "wideband": Method(
        "_wideband_engine", ("decimation", "sample_rate", "frequency", "lookahead"), linear=True
    ),
    "amlss_sample": Method("_amlss_engine", (*_SAMPLE_RULE_OPTIONS, "track_subspace"), linear=True),
    "natural_gradient": Method("_natural_gradient_engine", _SAMPLE_RULE_OPTIONS, linear=True),
    "easi": Method("_easi_engine", _SAMPLE_RULE_OPTIONS, linear=True),
    "joint": Method(
        "_joint_engine",
        ("constellation", "samples_per_symbol", "excess_bw", "lookahead"),
        required=("constellation",),
    ),
    "constant_envelope": Method("_constant_envelope_engine", ()),
    "spectral": Method("_spectral_engine", ("fft_size",)),
    "nonsparse": Method("_nonsparse_engine", ()),
    "overcomplete": Method("_overcomplete_engine", ("learning_rate",), streams=False),
    "focuss": Method(
        "_focuss_engine", ("mixing", "noise_variance"), required=("mixing",), streams=False
    ),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    return METHODS[name]


def is_pulse_shaped(name: str, options: dict[str, Any]) -> bool:
    """Whether this is the joint detector of pulses, which counts its sources and can look ahead."""
    return name == "joint" and options.get("samples_per_symbol", 1) != 1


def most_sources(name: str, num_antennas: int, options: dict[str, Any]) -> int:
    """The ports of a method that counts."""
    return MOST_PULSE_SHAPED if is_pulse_shaped(name, options) else num_antennas


def check_options(name: str, options: dict[str, Any]) -> None:
    known = find_method(name).options
    for option in options:
        if option not in known:
            listed = ", ".join(known) or "none"
            raise ValueError(f"method {name!r} has no option {option!r}; its options: {listed}")


def make_engine(name: str, num_antennas: int, num_sources: int, real: bool, **options: Any) -> Any:
    check_options(name, options)
    factory = getattr(amlss_python, find_method(name).factory)
    return factory(num_antennas, num_sources, real=real, **options)
