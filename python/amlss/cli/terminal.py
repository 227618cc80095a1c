"""Messages and tables."""

import sys
from collections.abc import Sequence

from ..experiments.curves import Curves


def tell(message: str) -> None:
    """One line on the standard error stream."""
    # A message may quote a file, whose control characters must not reach the terminal.
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    print(f"gr_amlss: {line}", file=sys.stderr)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns; the first row holds the headings."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


def curve_tables(curves: Curves) -> str:
    """The means: a table for each measure, with a row for each method."""
    tables = []
    for measure, methods in curves.estimates.items():
        heading = [curves.axis.name, *(f"{value:g}" for value in curves.values)]
        rows = [[name, *(f"{point.mean:.3g}" for point in methods[name])] for name in methods]
        tables.append(f"{measure}\n{table([heading, *rows, ['Runs', *curves.runs]])}")
    return "\n\n".join(tables)
