"""An experiment's results as a picture and as CSV."""

import csv
from pathlib import Path

import numpy as np

from ..pictures import plots
from ..recordings.ownership import is_own_picture, software_of
from .study import Study, Waveforms

MARKERS = "osx+^Dv"
FIRST_COLUMNS = ("Method", "SNR (dB)")


def is_result(path: Path, name: str) -> bool:
    """`path` is the table that the experiment `name` wrote, or one of the pictures beside it."""
    table = path.with_name(f"{name}.csv")
    pictures = (f"{name}.png", f"{name}_waveforms.png")
    if path.name not in (table.name, *pictures):
        return False
    if path.name in pictures and is_own_picture(path):
        return True
    if not table.is_file() or not table.read_bytes().startswith(",".join(FIRST_COLUMNS).encode()):
        return False
    return path == table or software_of(path).startswith(
        "Matplotlib"
    )  # as earlier releases left it


def write_csv(path: Path, study: Study, means: dict[str, np.ndarray]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*FIRST_COLUMNS, *(measure.name for measure in study.measures)])
        for method, values in means.items():
            for snr_db, column in zip(study.snrs_db, values.T, strict=True):
                writer.writerow([method, snr_db, *(f"{value:.5g}" for value in column)])


def draw_curves(path: Path, study: Study, means: dict[str, np.ndarray]) -> None:
    count = len(study.measures)
    figure = plots.new_figure(3 + 4.5 * count, 4.5, f"{study.title} (mean of {study.runs} runs)")
    panels = figure.subplots(1, count, squeeze=False)[0]
    for row, (axes, measure) in enumerate(zip(panels, study.measures, strict=True)):
        for index, (method, values) in enumerate(means.items()):
            style = "k--" if "oracle" in method.lower() else f"{MARKERS[index % len(MARKERS)]}-"
            # A logarithmic axis has no place for zero.
            shown = np.ma.masked_where(measure.logarithmic & (values[row] <= 0), values[row])
            axes.plot(study.snrs_db, shown, style, label=method, fillstyle="none", linewidth=1.2)
        axes.set(xlabel="SNR (dB)", ylabel=measure.name, xticks=study.snrs_db)
        axes.set_yscale("log" if measure.logarithmic else "linear")
        axes.grid(alpha=0.3)
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=9)
    figure.tight_layout()
    plots.save(figure, path)


def draw_waveforms(path: Path, title: str, waveforms: Waveforms) -> None:
    columns = max(map(len, waveforms.values()))
    figure = plots.new_figure(12, 0.6 + 1.1 * len(waveforms), title)
    grid = figure.subplots(len(waveforms), columns, squeeze=False)
    for row, (label, signals) in zip(grid, waveforms.items(), strict=True):
        row[0].set_title(label, loc="left", fontsize=10)
        for index, signal in enumerate(signals):
            row[index].plot(signal, color=plots.colour(index), linewidth=0.4)
        for axes in row:
            axes.axis("off")
    figure.tight_layout()
    plots.save(figure, path)
