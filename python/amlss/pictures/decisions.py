"""A picture of the separator's decisions."""

import math
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from ..trace import Decision
from . import plots

# The likelihoods' axis is linear within this of the best, and logarithmic beyond.
CLOSE_NATS = 1e-3
MARKERS = {"remembered": "o", "afresh": "x"}


def plot_trace(decisions: Iterable[Decision]) -> Figure:
    """Draws each decision, its candidates and what it left, against its position.

    A record may be learned from twice. The earlier pass is then pale.
    """
    steps = list(decisions)
    figure = plots.new_figure(11.7, 8.3, f"The separator's decisions: {len(steps):,}")
    figure.subplots_adjust(left=0.16, right=0.83, top=0.91, bottom=0.07, hspace=0.4)
    actions, candidates, sources, doppler, decimation = figure.subplots(
        5, sharex=True, height_ratios=(3, 4, 2, 2, 2)
    )
    names = list(dict.fromkeys(step.action for step in steps))
    passes = _passes(steps)
    for one in passes:
        style = {"color": "0.15" if one is passes[-1] else "0.75", "markersize": 4}
        positions = [step.position for step in one]
        actions.plot(positions, [names.index(step.action) for step in one], "D", **style)
        for axes, field in (sources, "sources"), (doppler, "doppler"), (decimation, "decimation"):
            values = [getattr(step, field) for step in one]
            axes.plot(positions, values, ".-", drawstyle="steps-post", linewidth=1, **style)
    _candidates(candidates, passes)

    actions.set(yticks=range(len(names)), yticklabels=names, ylim=(max(len(names), 1) - 0.5, -0.5))
    sources.set_ylim(-0.5, max((step.sources for step in steps), default=0) + 0.7)
    sources.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    fastest = max((step.doppler for step in steps), default=0) or 1e-6
    doppler.set_ylim(-0.1 * fastest, 1.2 * fastest)
    doppler.yaxis.set_major_formatter(StrMethodFormatter("{x:.2g}"))
    decimation.set_yscale("log", base=2)
    octaves = max((step.decimation for step in steps), default=1).bit_length()
    ticks = [2**octave for octave in range(0, octaves + 1, octaves // 4 + 1)]
    decimation.set(yticks=ticks, yticklabels=ticks, ylim=(0.7, 1.2 * 2**octaves))
    decimation.yaxis.set_minor_locator(NullLocator())
    decimation.set_xlabel("Position (input samples)")
    for axes, title in (
        (actions, "Action" + " (pale: an earlier pass over the record)" * (len(passes) > 1)),
        (candidates, "Each candidate's log-likelihood, less the best of its decision (per sample)"),
        (sources, "Sources on the air"),
        (doppler, "Doppler (cycles per sample)"),
        (decimation, "Decimation of the samples learned from"),
    ):
        axes.set_title(title, loc="left", fontsize=10)
        axes.grid(alpha=0.3)
    return figure


def _passes(steps: list[Decision]) -> list[list[Decision]]:
    passes: list[list[Decision]] = []
    for step in steps:
        if not passes or step.position < passes[-1][-1].position:
            passes.append([])
        passes[-1].append(step)
    return passes


def _candidates(axes: Any, passes: list[list[Decision]]) -> None:
    """A colour for each number of columns, and a marker for each start."""
    series: dict[tuple[int, str], list[tuple[int, float, float]]] = {}
    for one in passes:
        opacity = 1 if one is passes[-1] else 0.25
        for step in one:
            scored = [each for each in step.candidates if math.isfinite(each.likelihood)]
            best = max((each.likelihood for each in scored), default=0)
            for each in scored:
                point = step.position, each.likelihood - best, opacity
                series.setdefault((each.columns, each.start), []).append(point)
    for (columns, start), points in sorted(series.items()):
        positions, shortfalls, opacities = zip(*points, strict=True)
        style = {"color": plots.colour(columns), "marker": MARKERS.get(start, "+")}
        axes.scatter(positions, shortfalls, s=22, alpha=opacities, **style)
        axes.plot([], linestyle="", label=f"{columns}, {start}", **style)  # the legend's, opaque
    worst = min((point[1] for points in series.values() for point in points), default=0)
    axes.set_yscale("symlog", linthresh=CLOSE_NATS)
    axes.set_ylim(2 * min(worst, -CLOSE_NATS), CLOSE_NATS / 2)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    if series:
        axes.legend(title="Columns, start", loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=9)
