"""The argument types and options that the subcommands share."""

import argparse
from collections.abc import Callable
from typing import Any

from gnuradio import eng_notation

# Sums of a few counts up to this still fit in 64 bits.
LARGEST_COUNT = 2**62


def number(text: str) -> float:
    """An argument type that takes GNU Radio's 2.4M as well as 2.4e6."""
    try:
        value = eng_notation.str_to_num(text)
    except (ValueError, IndexError):
        raise argparse.ArgumentTypeError(f"must be such as 2.4e6 or 2.4M, not {text!r}") from None
    return float(f"{value:.15g}") if text[-1].isalpha() else value  # 4.1 * 1e6 is a hair off


def whole(low: int, high: int = LARGEST_COUNT) -> Callable[[str], int]:
    """An argument type for a `number` that is whole and in a range."""

    def checked(text: str) -> int:
        value = number(text)
        if not low <= value <= high or value % 1:
            limit = f"from {low} to {high}" if high < LARGEST_COUNT else f"of at least {low}"
            raise argparse.ArgumentTypeError(f"must be a whole number {limit}, not {text}")
        return int(value)

    return checked


def add_overwrite(parser: Any) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def add_fading(parser: Any, doppler_unit: str) -> None:
    add = parser.add_argument
    add("--doppler", type=number, metavar=doppler_unit, help="makes the sources fade")
    add("--k-factor", type=float, metavar="K", help="steady over scattered power (default: 0)")
    add(
        "--spread",
        dest="spread_deg",
        type=float,
        metavar="DEG",
        help="of the rays' angles (default: the antennas fade independently)",
    )
