"""What a study found, with its confidence intervals, as a table and as a picture."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..amlss_python import Score

CONFIDENCE = 0.95
MARKERS = "osx+^Dv"


class Measure(NamedTuple):
    name: str
    logarithmic: bool = False


class Errors(NamedTuple):
    wrong: int
    total: int

    @classmethod
    def in_bits(cls, scores: Sequence[Score]) -> "Errors":
        return cls(sum(one.bit_errors for one in scores), sum(one.bits for one in scores))


#: What one run gave for one measure.
Outcome = float | Errors


class Estimate(NamedTuple):
    """A mean over the runs, and its confidence interval. A rate also has its counts."""

    mean: float
    low: float
    high: float
    errors: Errors | None = None


def estimate(outcomes: Sequence[Outcome]) -> Estimate:
    from scipy.special import stdtrit

    runs, tail = len(outcomes), (1 - CONFIDENCE) / 2
    student = stdtrit(runs - 1, 1 - tail) if runs > 1 else np.inf
    if isinstance(outcomes[0], Errors):
        # Deep fades are rare, so the upper limit allows for one more run like the worst.
        rate = _rate(np.array(outcomes), student, tail)
        wary = _rate(np.array([*outcomes, max(outcomes)]), student, tail)
        return rate._replace(high=max(rate.high, wary.high))
    values = np.array(outcomes, float)
    reach = student * values.std(ddof=1) / np.sqrt(runs) if runs > 1 else np.inf
    return Estimate(values.mean(), values.mean() - reach, values.mean() + reach)


def _rate(counts: np.ndarray, student: float, tail: float) -> Estimate:
    """Clopper and Pearson's interval, for as many independent bits as scatter like the runs.

    Errors come in bursts, so the count of bits would give far too narrow an interval.
    """
    from scipy.special import betaincinv, ndtri

    runs, errors = len(counts), Errors(*map(int, counts.sum(axis=0)))
    if not errors.total:
        return Estimate(np.nan, 0, 1, errors)
    rate, trials = errors.wrong / errors.total, float(errors.total)
    if np.isinf(student):
        return Estimate(rate, 0, 1, errors)
    variance = np.var(counts[:, 0] - rate * counts[:, 1], ddof=1) * runs / errors.total**2
    if variance > 0:
        trials = min(trials, rate * (1 - rate) / variance * (ndtri(tail) / student) ** 2)
    wrong = rate * trials
    low = betaincinv(wrong, trials - wrong + 1, tail) if rate > 0 else 0
    high = betaincinv(wrong + 1, trials - wrong, 1 - tail) if rate < 1 else 1
    return Estimate(rate, low, high, errors)


@dataclass(frozen=True)
class Curves:
    title: str
    axis: Measure
    values: list[float]
    runs: list[int]  # at each value
    measures: Sequence[Measure]
    estimates: dict[str, dict[str, list[Estimate]]]  # by measure, then method, then value

    def means(self, measure: str, method: str) -> np.ndarray:
        return np.array([point.mean for point in self.estimates[measure][method]])

    def write_csv(self, path: str | PathLike) -> None:
        """A row for each method and value."""
        rows = [
            self._row(method, index)
            for method in self.estimates[self.measures[0].name]
            for index in range(len(self.values))
        ]
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def _row(self, method: str, index: int) -> dict[str, Any]:
        points = {name: methods[method][index] for name, methods in self.estimates.items()}
        row: dict[str, Any] = {"Method": method, self.axis.name: f"{self.values[index]:.12g}"}
        row |= {name: f"{point.mean:.5g}" for name, point in points.items()}
        for name, point in points.items():
            row |= {f"{name} low": f"{point.low:.5g}", f"{name} high": f"{point.high:.5g}"}
            if point.errors:
                row |= {"Errors": point.errors.wrong, "Bits": point.errors.total}
        return row | {"Runs": self.runs[index]}

    def plot(self) -> Any:
        """A Matplotlib figure, with a panel for each measure."""
        from ..pictures import plots

        count = len(self.measures)
        title = f"{self.title}\nwith {CONFIDENCE:.0%} confidence intervals"
        figure = plots.new_figure(3.5 + 4.5 * count, 4.8, title)
        panels = figure.subplots(1, count, squeeze=False)[0]
        for axes, measure in zip(panels, self.measures, strict=True):
            for index, (method, points) in enumerate(self.estimates[measure.name].items()):
                self._draw(axes, measure, index, method, points)
            axes.set(xlabel=self.axis.name, ylabel=measure.name)
            axes.grid(alpha=0.3)
        panels[-1].legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=9)
        figure.tight_layout()
        return figure

    def _draw(
        self, axes: Any, measure: Measure, index: int, method: str, points: list[Estimate]
    ) -> None:
        order = np.argsort(self.values)
        x, (mean, low, high) = (
            np.array(self.values)[order],
            np.array([p[:3] for p in points])[order].T,
        )
        is_oracle = "oracle" in method.lower()
        style = "--" if is_oracle else f"{MARKERS[index % len(MARKERS)]}-"
        colour = "k" if is_oracle else f"C{index % 10}"
        if measure.logarithmic:  # it has no place for zero, so an arrow marks the upper bound
            none = mean <= 0
            axes.plot(x[none], high[none], linestyle="", marker=r"$\downarrow$", color=colour)
            axes.set_yscale("log")
            mean = np.where(none, np.nan, mean)
        if self.axis.logarithmic and x[0] > 0:
            axes.set_xscale("log")
        label = method.replace("$", r"\$").lstrip("_")
        axes.plot(x, mean, style, color=colour, label=label, fillstyle="none", linewidth=1.2)
        shown = np.isfinite([mean, low, high]).all(axis=0)
        limits = axes.dataLim.frozen()  # a wide interval is not to squeeze the curves
        axes.vlines(x[shown], low[shown], high[shown], color=colour, linewidth=1, alpha=0.6)
        axes.dataLim.set(limits)
