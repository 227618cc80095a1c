"""The files that `separate --trace` adds to its results."""

import json
import math
from pathlib import Path
from typing import Any

from ..recordings.ownership import RECORDER, software_of
from ..recordings.staging import Staging
from ..trace import Decision

DATA, PICTURE = NAMES = "trace.json", "trace.png"
# How the data begins, by which --overwrite knows it.
OPENING = f'{{"recorder": "{RECORDER}", "version": '
VERSION = 1


def write(staging: Staging, decisions: list[Decision]) -> None:
    from ..pictures import plots
    from ..pictures.decisions import plot_trace

    lines = ",\n".join(json.dumps(_as_object(decision)) for decision in decisions)
    staging.path(DATA).write_text(f'{OPENING}{VERSION}, "decisions": [\n{lines}\n]}}\n')
    plots.save(plot_trace(decisions), staging.path(PICTURE))


def is_own(path: Path) -> bool:
    if path.name == DATA and path.is_file():
        with path.open("rb") as file:
            return file.read(len(OPENING)) == OPENING.encode()
    return path.name == PICTURE and software_of(path) == RECORDER


def _as_object(decision: Decision) -> dict[str, Any]:
    candidates = [
        one._asdict() | ({} if math.isfinite(one.likelihood) else {"likelihood": None})
        for one in decision.candidates
    ]
    return decision._asdict() | {"candidates": candidates}
