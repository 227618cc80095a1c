"""Progress bars."""

import sys
from typing import Any

# A job that ends sooner needs no bar.
PROGRESS_DELAY_S = 0.5
# A log file gets a line this often, where a terminal is redrawn all the time.
LOG_INTERVAL_S = 5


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
