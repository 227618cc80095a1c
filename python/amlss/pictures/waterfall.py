"""A capture's spectrum through time, with a box round each transmitter."""

from typing import Any

import numpy as np

from ..batch.sources import Source
from ..recordings import Capture
from . import plots

# About the panel's size in pixels.
ROWS, BINS = 200, 1024
# Each row is the mean of this many spectra on every antenna, at most.
SPECTRA_PER_ROW = 4
# The colours span at least this much, so that noise looks flat.
LEAST_RANGE_DB = 20
# More boxes than this for one transmitter would hide it.
MOST_BOXES = 100


def draw(axes: Any, capture: Capture, sources: list[Source]) -> None:
    rate, centre = capture.sample_rate, capture.segments[0].frequency
    is_absolute = bool(rate and centre) and len({s.frequency for s in capture.segments}) == 1
    scale = rate / (1e6 if is_absolute else 1e3) if rate else 1
    origin = centre / 1e6 if centre and is_absolute else 0
    duration = capture.length / (rate or 1)
    levels = _levels_db(capture)
    low = np.percentile(levels, 10)
    axes.imshow(
        levels,
        extent=(origin - scale / 2, origin + scale / 2, duration, 0),
        aspect="auto",
        cmap="Greys",
        vmin=low,
        vmax=max(levels.max(), low + LEAST_RANGE_DB),
    )
    for number, source in enumerate(sources):
        _mark(axes, capture, source, number, sources[:number], (origin, scale))
    unit = ("MHz" if is_absolute else "kHz") if rate else "cycles per sample"
    axes.set(
        xlim=(origin - scale / 2 * (not capture.real), origin + scale / 2),
        ylim=(duration, 0),
        xlabel=f"{'Frequency' if is_absolute else 'Offset'} ({unit})",
        ylabel="Time (s)" if rate else "Sample",
    )
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.set_title("Waterfall, with each source's number", y=1)


def _levels_db(capture: Capture) -> np.ndarray:
    size = min(BINS, 1 << max(capture.length // 64, 16).bit_length() - 1)
    rows = min(ROWS, capture.length // size)
    count = min(capture.length // rows // size, SPECTRA_PER_ROW)
    powers = []
    for row in range(rows):
        x = capture.read(row * capture.length // rows, count * size).astype(complex)
        frames = np.where(np.isfinite(x), x, 0).reshape(-1, size) * np.blackman(size)
        powers.append(np.mean(abs(np.fft.fft(frames)) ** 2, axis=0))
    power = np.fft.fftshift(powers, 1)
    return 10 * np.log10(power / (power.max() or 1) + 1e-12)


def _mark(
    axes: Any,
    capture: Capture,
    source: Source,
    number: int,
    earlier: list[Source],
    axis: tuple[float, float],
) -> None:
    """Those that share a channel get nested boxes, and numbers one below the other."""
    (origin, scale), unit = axis, 1 / (capture.sample_rate or 1)
    centre, width = source.quality.band or (0, 1)
    bands = [other.quality.band or (0, 1) for other in earlier]
    sharers = sum(abs(other - centre) < max(width, wide) / 2 + 0.01 for other, wide in bands)
    width = min(width + 0.006 * (1 + sharers), 0.995 - 0.006 * sharers)
    colour = plots.colour(number)
    for index, (start, stop) in enumerate(source.spans[:MOST_BOXES]):
        middle = origin + scale * (centre - capture.retuned_by(start))
        edges, times = (
            middle + scale * width * np.array([-0.5, 0.5]),
            unit * np.array([start, stop]),
        )
        axes.fill_betweenx(times, *edges, facecolor="none", edgecolor=colour, linewidth=1.2)
        if index == 0:
            axes.annotate(
                str(number),
                (middle, min(times[0], 0.8 * unit * capture.length)),
                (0, -11 - 14 * (sharers % 8)),
                textcoords="offset points",
                ha="center",
                color="white",
                fontsize=8,
                bbox={"facecolor": colour, "linewidth": 0, "pad": 1.5},
            )
