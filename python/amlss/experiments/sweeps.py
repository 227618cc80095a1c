"""Error rates and SINRs against one setting of a simulated scene."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import metrics
from ..arrays import Result, Separator, separate
from ..methods import find_method
from ..modulation import CONSTELLATIONS
from ..progress import progress as progress_bar
from .curves import Curves, Errors, Measure, Outcome
from .scene import Scene
from .study import Scores, Study

#: From the antennas' samples and the number of sources to (outputs, samples).
SeparatorFunction = Callable[[np.ndarray, int], Any]
Method = str | SeparatorFunction

BER, SINR = Measure("Bit error rate", logarithmic=True), Measure("Worst SINR (dB)")
ONE_ANTENNA, ORACLE = "One antenna", "Oracle"
# A source that a method leaves silent counts as this, so that it does not swamp the mean.
LOST_DB = -20


class Axis(NamedTuple):
    measure: Measure
    field: str  # of the scene
    values: Sequence[float]


AXES = {
    "snr": Axis(Measure("SNR (dB)"), "snr_db", (-4, -2, 0, 2, 4, 6, 8)),
    "angle": Axis(
        Measure("Angle between sources (degrees)"), "angles_deg", (2, 3, 4, 6, 8, 12, 20)
    ),
    "near_far": Axis(Measure("Near-far ratio (dB)"), "near_far_db", (0, 10, 20, 30, 40, 50, 60)),
    "doppler": Axis(
        Measure("Doppler (cycles per symbol)", True),
        "doppler",
        (1e-5, 1e-4, 3e-4, 1e-3, 2e-3, 4e-3),
    ),
    "antennas": Axis(Measure("Antennas"), "antennas", (2, 3, 4, 6, 8)),
    "samples": Axis(
        Measure("Record length (samples)", True), "samples", (100, 300, 1000, 3000, 10_000)
    ),
}


def sweep(
    vary: str = "snr",
    values: Sequence[float] | None = None,
    methods: Method | Sequence[Method] | Mapping[str, Method] = "amlss",
    *,
    stream: bool = False,
    errors: int = 200,
    runs: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **scene: Any,
) -> Curves:
    """Measure `methods`, one antenna and the oracle at each of the `values` of one setting.

    `vary` is snr, angle, near_far, doppler, antennas or samples, and `scene` holds the other
    settings; see `Scene`. A method is a name, or a function of (x, num_sources) that returns the
    outputs; each of the `workers` gets a copy of it. With `stream`, named methods run as their
    blocks do, and the second half of a record is scored. A value gets `runs` records, or fewer
    once every method has made so many bit `errors`.
    """
    if vary not in AXES:
        raise ValueError(f"cannot vary {vary!r}: choose from {', '.join(AXES)}")
    if vary != "angle" and AXES[vary].field in scene:
        raise ValueError(f"{vary} is what varies: give it as the values, or vary something else")
    values = list(AXES[vary].values if values is None else values)
    if not values or min(errors, runs, 1 if workers is None else workers) < 1:
        raise ValueError("a sweep needs at least one of each: values, errors, runs and workers")
    base, named = Scene(**scene), _named(methods)
    scenes = {value: _varied(base, vary, value) for value in values}
    for each in scenes.values():
        each.check()

    def trial(rng: np.random.Generator, value: float) -> Scores:
        return _trial(rng, scenes[value], named, stream)

    measures = [BER, SINR] if CONSTELLATIONS.keys() & base.kinds() else [SINR]
    title = _title(base, vary, stream)
    study = Study(title, values, runs, measures, trial, AXES[vary].measure, errors)
    with progress_bar(runs * len(values), "Sweeping", "run", quiet=not progress) as bar:
        return study.run(seed, bar.update, workers)


def _named(methods: Method | Sequence[Method] | Mapping[str, Method]) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        pairs = list(methods.items())
    else:
        listed = [methods] if isinstance(methods, str) or callable(methods) else methods
        pairs = [(getattr(method, "__name__", str(method)), method) for method in listed]
    if len({name for name, _ in pairs} - {ONE_ANTENNA, ORACLE}) < len(pairs):
        raise ValueError("each method needs a name of its own: give a dictionary of them")
    return dict(pairs)


def _varied(scene: Scene, vary: str, value: float) -> Scene:
    count, setting = len(scene.angles_deg), value
    if vary in ("angle", "near_far") and count < 2:
        raise ValueError(f"to vary {vary}, give at least two angles")
    if vary in ("antennas", "samples"):
        if value % 1 != 0:
            raise ValueError(f"{vary} must be whole numbers, not {value}")
        setting = int(value)
    if vary == "angle":
        return replace(scene, angles_deg=[scene.angles_deg[0] + k * value for k in range(count)])
    changes: dict[str, Any] = {AXES[vary].field: setting}
    return replace(scene, **changes)


def _title(scene: Scene, vary: str, stream: bool) -> str:
    angles = ", ".join(f"{angle:g}°" for angle in scene.angles_deg)
    fades = scene.doppler is not None or vary == "doppler"
    kinds = " and ".join(map(str.upper, dict.fromkeys(scene.kinds())))
    parts = {
        "signals": kinds if vary == "angle" else f"{kinds} from {angles}",
        "shaping": scene.samples_per_symbol > 1 and f"{scene.samples_per_symbol} samples a symbol",
        "antennas": f"{scene.antennas} antenna{'s' * (scene.antennas > 1)}",
        "snr": f"SNR {scene.snr_db:g} dB",
        "near_far": scene.near_far_db and f"near-far {scene.near_far_db:g} dB",
        "fading": fades and (f"Rician, K = {scene.k_factor:g}" if scene.k_factor else "Rayleigh"),
        "spread": scene.spread_deg != np.inf and f"spread {scene.spread_deg:g}°",
        "doppler": scene.doppler is not None and f"Doppler {scene.doppler:g}",
        "samples": f"{'streams' if stream else 'records'} of {scene.samples:,} samples",
    }
    return "; ".join(str(text) for key, text in parts.items() if text and key != vary)


def _trial(
    rng: np.random.Generator, scene: Scene, methods: dict[str, Method], stream: bool
) -> Scores:
    sent, x, oracle = scene.draw(rng)
    first, seed = scene.samples // 2 if stream else 0, int(rng.integers(2**32))

    def scored(sources: slice, y: np.ndarray, may_be_late: bool = False) -> list[metrics.Score]:
        reach = metrics.MAX_DELAY if may_be_late or scene.configure else 0
        return _scores(scene, sources, sent[:, first:], y[:, first:], reach)

    everyone, results = slice(None), {}
    for name, method in methods.items():
        if isinstance(method, str):
            results[name] = scored(everyone, _built_in(method, scene, x, stream))
        else:
            with _global_seed(seed):
                y = _users(name, method, x, len(sent))
            results[name] = scored(everyone, y, may_be_late=True)
    results[ONE_ANTENNA] = [scored(slice(k, k + 1), x[:1])[0] for k in range(len(sent))]
    results[ORACLE] = scored(everyone, oracle)
    return {name: _outcomes(scene, scores) for name, scores in results.items()}


def _built_in(name: str, scene: Scene, x: np.ndarray, stream: bool) -> np.ndarray:
    method, kinds = find_method(name), scene.kinds()
    options: dict[str, Any] = {}
    if "constellation" in method.required and len(set(kinds)) == 1 and kinds[0] in CONSTELLATIONS:
        options["constellation"] = CONSTELLATIONS[kinds[0]]
    if missing := set(method.required) - set(options):
        raise ValueError(
            f"method {name!r} needs its {missing.pop()}, which this scene does not give: pass a "
            "function that calls it"
        )
    count = min(len(kinds), len(x)) if method.linear else len(kinds)
    if not stream:
        return separate(x, count, name, **options).sources
    separator = Separator(len(x), count, method=name, **options)
    if 4 * separator.latency > x.shape[1]:
        raise ValueError(f"to stream method {name!r}, give {4 * separator.latency} samples or more")
    return separator.process(x)[:, separator.latency :]


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Makes a separator repeat that draws from NumPy's global generator, as FastICA does."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _users(name: str, function: SeparatorFunction, x: np.ndarray, count: int) -> np.ndarray:
    result = function(x.copy(), count)  # it may work in place
    y = np.atleast_2d(result.sources if isinstance(result, Result) else result)
    if y.dtype.kind not in "iufc" or y.ndim != 2 or 4 * y.shape[1] < 3 * x.shape[1]:
        raise ValueError(
            f"{name} must return numbers of the shape (outputs, {x.shape[1]} samples), not "
            f"{y.dtype} {y.shape}"
        )
    return np.where(np.isfinite(y), y, 0)  # a separator that diverges has failed, not the sweep


def _scores(
    scene: Scene, sources: slice, sent: np.ndarray, y: np.ndarray, max_delay: int
) -> list[metrics.Score]:
    """Each source is judged by its own constellation."""
    kinds, sps = scene.kinds()[sources], scene.samples_per_symbol
    by_kind = {
        kind: metrics.score(
            sent[sources],
            y,
            CONSTELLATIONS.get(kind),
            scene.piece(),
            samples_per_symbol=sps,
            max_delay=max_delay,
        )
        for kind in set(kinds)
    }
    return [by_kind[kind][index] for index, kind in enumerate(kinds)]


def _outcomes(scene: Scene, scores: list[metrics.Score]) -> tuple[Outcome, ...]:
    worst = max(min(score.sinr_db for score in scores), LOST_DB)
    if not CONSTELLATIONS.keys() & scene.kinds():
        return (worst,)
    return Errors.in_bits(scores), worst
