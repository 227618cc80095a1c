"""The parts that the pictures share."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..recordings.ownership import PICTURE_METADATA

INPUT_COLOUR = "0.45"
# Enough to show the clouds, and quick to draw.
CONSTELLATION_POINTS = 3000


def new_figure(width: float, height: float, title: str) -> Figure:
    figure = Figure((width, height), dpi=100)
    figure.suptitle(title.replace("$", r"\$"))  # a file's name is not a formula
    return figure


def save(figure: Figure, path: Path) -> None:
    """As a PNG that a later run knows for its own."""
    figure.savefig(path, format="png", metadata=PICTURE_METADATA)


def colour(port: int) -> str:
    return f"C{port % 10}"


def normalised(samples: np.ndarray) -> np.ndarray:
    """At unit power, with zero for what is not finite."""
    samples = np.where(np.isfinite(samples), samples, 0).astype(complex)
    return samples / (np.sqrt(np.mean(abs(samples) ** 2)) or 1)


def constellation(axes: Any, samples: np.ndarray, title: str, colour: str) -> None:
    points = normalised(samples[-CONSTELLATION_POINTS:])
    axes.plot(points.real, points.imag, ".", color=colour, markersize=2, alpha=0.5)
    axes.set(xlim=(-2, 2), ylim=(-2, 2), xticks=(-1, 0, 1), yticks=(-1, 0, 1), aspect="equal")
    axes.set_title(title, fontsize=10, y=1)
    axes.grid(alpha=0.3)
