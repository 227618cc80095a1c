"""Open GNU Radio Companion with the blocks and an example."""

import argparse
import os
import shutil
import sys
from pathlib import Path

DEFAULT_EXAMPLE = "live_separation"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "example",
        nargs="?",
        default=DEFAULT_EXAMPLE,
        help="an example's name, or a .grc file of your own (default: %(default)s)",
    )
    parser.add_argument("--list", action="store_true", help="name the examples")


def shared_folder() -> Path:
    """share/gnuradio of the prefix that this package is installed in."""
    for prefix in (*Path(__file__).parents, Path(sys.prefix)):
        if (prefix / "share/gnuradio/examples/amlss").is_dir():
            return prefix / "share/gnuradio"
    raise FileNotFoundError("the blocks and examples are not installed: install gr-amlss again")


def run(arguments: argparse.Namespace) -> None:
    shared = shared_folder()
    examples = {path.stem: path for path in sorted(shared.glob("examples/amlss/*.grc"))}
    if arguments.list:
        print("\n".join(examples))
        return
    flowgraph = Path(arguments.example)
    example = examples.get(arguments.example.removesuffix(".grc"))
    if not flowgraph.is_file() and example is None:
        raise ValueError(f"{flowgraph} is no file and none of: {', '.join(examples)}")
    companion = shutil.which("gnuradio-companion")
    if companion is None:
        raise FileNotFoundError("gnuradio-companion is not on PATH: install GNU Radio Companion")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise ValueError("GNU Radio Companion needs a display; gr_amlss demo runs without one")

    if example and not flowgraph.is_file():
        # GRC writes beside a flowgraph, and users edit it, so they get a copy, once.
        flowgraph = Path(example.name)
        if not flowgraph.exists():
            shutil.copyfile(example, flowgraph)
            print(f"Copied the example to {flowgraph.resolve()}", flush=True)

    search = [str(shared / "grc/blocks"), os.environ.get("GRC_BLOCKS_PATH", "")]
    environment = os.environ | {"GRC_BLOCKS_PATH": os.pathsep.join(filter(None, search))}
    # GRC runs flowgraphs with the interpreter that started it.
    os.execve(sys.executable, [sys.executable, companion, str(flowgraph.resolve())], environment)
