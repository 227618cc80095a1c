"""The gr_amlss command. Each subcommand's module has `add_arguments` and `run`."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import bursts, demo, experiment, grc, separate, simulate, sweep
from .terminal import tell

COMMANDS = {
    "demo": demo,
    "grc": grc,
    "simulate": simulate,
    "separate": separate,
    "bursts": bursts,
    "sweep": sweep,
    "experiment": experiment,
}
# The shell's convention for a command that a signal ended.
SIGNALLED = 128
USAGE_ERROR = 2
ENDINGS = (signal.SIGTERM, signal.SIGHUP)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    if argv is not None:
        return _run(argv)
    atexit.register(gc.freeze)  # as a whole program, skip the last garbage collection: it is slow
    try:
        status = _run(sys.argv[1:])
    except SystemExit as ending:
        status = int(ending.code or 0)
    if status - SIGNALLED in (signal.SIGINT, *ENDINGS):
        os._exit(status)  # a usual exit would wait for the engine that was abandoned
    return status


def _run(argv: Sequence[str]) -> int:
    parser = _Parser(prog="gr_amlss", description="Blind separation of co-channel transmitters.")
    commands = parser.add_subparsers(dest="command")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return USAGE_ERROR

    # Leaving by an exception removes unfinished results. Under nohup, a hang-up stays ignored.
    endings = [s for s in ENDINGS if signal.getsignal(s) == signal.SIG_DFL]
    for ending in endings:
        signal.signal(ending, lambda number, _: sys.exit(SIGNALLED + number))
    try:
        COMMANDS[arguments.command].run(arguments)
    except KeyboardInterrupt:
        return _fail("interrupted", SIGNALLED + signal.SIGINT)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        return SIGNALLED + signal.SIGPIPE
    except MemoryError:
        return _fail("out of memory: ask for fewer samples, sources or taps")
    except ModuleNotFoundError as error:
        return _fail(f"this needs the Python package {str(error.name).split('.')[0]}: install it")
    except OSError as error:
        place = error.filename or getattr(arguments, "output", arguments.command)
        return _fail(f"{place}: {error.strerror}" if error.strerror else str(error))
    except ValueError as error:
        return _fail(str(error))
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_DFL)
    return 0


def _fail(message: str, status: int = 1) -> int:
    tell(message)
    return status
