"""A study's results as files."""

import re
from pathlib import Path

from ..pictures import plots
from ..recordings.ownership import is_own_picture, software_of
from ..recordings.staging import Staging
from .curves import Curves
from .study import Waveforms

# The headings of our tables, and of those that earlier releases wrote.
HEADINGS = re.compile(
    rb"Method,.* low,.* high,Runs\r?\n|Method,SNR \(dB\),(Bit error rate|Performance index)"
)


def is_result(path: Path, name: str) -> bool:
    """`path` is the table that the study `name` wrote, or one of the pictures beside it."""
    table = path.with_name(f"{name}.csv")
    pictures = (f"{name}.png", f"{name}_waveforms.png")
    if path.name not in (table.name, *pictures):
        return False
    if path.name in pictures and is_own_picture(path):
        return True
    if not table.is_file() or not HEADINGS.match(table.read_bytes()):
        return False
    return path == table or software_of(path).startswith(
        "Matplotlib"
    )  # as earlier releases left it


def paths(staging: Staging, name: str) -> tuple[Path, Path]:
    """Of the table and the plot. Ask before the work, which a file in the way would waste."""
    return staging.path(f"{name}.csv"), staging.path(f"{name}.png")


def write(curves: Curves, table: Path, picture: Path) -> None:
    curves.write_csv(table)
    plots.save(curves.plot(), picture)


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
