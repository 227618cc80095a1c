"""Measure error rates and SINRs against one setting of a simulated scene."""

import argparse
import runpy
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from ..arrays import MAX_ANTENNAS
from ..recordings.staging import staged
from ..signals import SIGNALS
from .options import add_fading, add_overwrite, number, whole
from .terminal import curve_tables

AXES = ("snr", "angle", "near-far", "doppler", "antennas", "samples")
NAME = "sweep"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.argument_default = argparse.SUPPRESS  # the function's own defaults hold
    add = parser.add_argument
    add("vary", nargs="?", choices=AXES, default="snr", help="default: %(default)s")
    add(
        "values", nargs="*", type=number, default=[], metavar="VALUE", help="default: a usual range"
    )
    add("-o", "--output", type=Path, default=Path(NAME), metavar="DIR", help="default: %(default)s")
    add(
        "--methods",
        nargs="+",
        default=["amlss"],
        metavar="NAME",
        help="as for separate, or FILE.py:FUNCTION or MODULE:FUNCTION, a function of "
        "(x, num_sources) that returns the outputs (default: amlss)",
    )
    add("--stream", action="store_true", help="run as the blocks do, and score the second half")
    add("--errors", type=whole(1), metavar="N", help="bit errors that end a point (default: 200)")
    add("--runs", type=whole(1), metavar="N", help="at most, at each point (default: 1000)")
    add("--workers", type=whole(1, 1024), metavar="N", help="default: all cores")
    add("--seed", type=whole(0), help="default: 0")
    add_overwrite(parser)
    parser.set_defaults(overwrite=False)

    scene = parser.add_argument_group("the scene")
    add = scene.add_argument
    add("--signals", nargs="+", choices=SIGNALS, help="for each source, or for all (default: qpsk)")
    add("--angles", dest="angles_deg", type=float, nargs="+", metavar="DEG", help="default: 0 20")
    add("--antennas", type=whole(1, MAX_ANTENNAS), metavar="N", help="default: 4")
    add("--snr", dest="snr_db", type=float, metavar="DB", help="of the first source (default: 5)")
    add("--near-far", dest="near_far_db", type=float, metavar="DB", help="the others' excess power")
    add_fading(scene, "PER_SYMBOL")
    add("--samples", type=whole(1), metavar="N", help="in a record (default: 20000)")
    add("--samples-per-symbol", type=whole(1, 64), metavar="N", help="default: 1")


def run(arguments: argparse.Namespace) -> None:
    from ..experiments import report
    from ..experiments.sweeps import sweep

    settings = vars(arguments).copy()
    del settings["command"], settings["output"], settings["overwrite"]
    settings |= {
        "vary": arguments.vary.replace("-", "_"),
        "values": arguments.values or None,
        "methods": {name: _method(name) for name in arguments.methods},
    }
    folder = arguments.output
    with staged(folder, lambda path: report.is_result(path, NAME), arguments.overwrite) as staging:
        paths = report.paths(staging, NAME)
        curves = sweep(**settings)
        report.write(curves, *paths)
    print(f"{curves.title}\n\n{curve_tables(curves)}\n")
    print(f"The plot, and the table with its confidence intervals, are in {folder}")


def _method(name: str) -> Any:
    """A built-in method's name, or the user's function that it points to."""
    place, _, function_name = name.rpartition(":")
    if not place:
        return name
    if not callable(function := _names_in(place).get(function_name)):
        raise ValueError(f"{place} has no function {function_name!r}")

    def reporting(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:  # its author needs to know where
            frames = traceback.extract_tb(error.__traceback__)
            frame = frames[min(1, len(frames) - 1)]
            where = f" at line {frame.lineno}" if len(frames) > 1 else ""
            raise ValueError(f"{name} failed{where}: {error!r}") from error

    return reporting


def _names_in(place: str) -> dict[str, Any]:
    is_file = place.endswith(".py")
    sys.path.append(str(Path(place).parent) if is_file else "")  # for the modules beside it
    try:
        return runpy.run_path(place) if is_file else vars(import_module(place))
    except Exception as error:
        raise ValueError(f"cannot load {place}: {type(error).__name__}: {error}") from error
