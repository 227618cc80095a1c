"""Messages, tables and progress bars."""

import sys
from collections.abc import Sequence
from typing import Any

# A job that ends sooner needs no bar.
PROGRESS_DELAY_S = 0.5
# A log file gets a line this often, where a terminal is redrawn all the time.
LOG_INTERVAL_S = 5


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


def progress(total: int, description: str, unit: str, quiet: bool = False) -> Any:
    """A bar on the standard error stream."""
    from tqdm import tqdm

    on_terminal = sys.stderr.isatty()
    return tqdm(
        total=total,
        desc=description,
        unit=unit,
        unit_scale=total >= 10_000,
        leave=False,
        disable=quiet,
        delay=PROGRESS_DELAY_S if on_terminal else LOG_INTERVAL_S,
        mininterval=0.1 if on_terminal else LOG_INTERVAL_S,
    )
