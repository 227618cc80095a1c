"""Runs one function on all cores.

Threads would take turns at Python code. `multiprocessing` either forks, which hangs a program that
has used OpenMP, or runs the user's script again. So each worker is a fresh interpreter.
"""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import Any

import cloudpickle

# The workers fill the cores, so their libraries are not to start threads as well.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve()"


def all_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def calls_of(function: Callable[..., Any], workers: int) -> Iterator[Callable[..., Future]]:
    """Gives what starts a call. Leaving abandons those under way. One worker is just a thread."""
    with ExitStack() as stack:
        if workers > 1:
            pickled = _pickled(function)
            idle: SimpleQueue[_Worker] = SimpleQueue()
            for _ in range(workers):
                worker = _Worker(pickled)
                stack.callback(worker.end)
                idle.put(worker)
            function = partial(_call, idle)
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield partial(threads.submit, function)


def _pickled(function: Callable[..., Any]) -> bytes:
    try:
        return cloudpickle.dumps(function)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(
            f"a function cannot be copied to other processes ({error}): make that object inside "
            "the function, or use one worker"
        ) from error


class _Worker:
    def __init__(self, pickled: bytes) -> None:
        self._unsent: bytes | None = pickled
        self._line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", PROGRAM, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the parent, which ends its workers
            )

    def call(self, arguments: tuple[Any, ...]) -> Any:
        try:
            self._line.send((self._unsent, arguments))
            self._unsent = None
            result, trace = self._line.recv()
        except (EOFError, ConnectionError):
            raise ValueError("a worker crashed or ran out of memory: try one worker") from None
        if trace:
            raise result from RuntimeError(f"in a worker:\n{trace}")
        return result

    def end(self) -> None:
        self._process.kill()
        self._process.wait()


def _call(idle: SimpleQueue[_Worker], *arguments: Any) -> Any:
    worker = idle.get()
    try:
        return worker.call(arguments)
    finally:
        idle.put(worker)


def serve() -> None:
    """A worker's life, which ends with its parent's."""
    line = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        while True:
            pickled, arguments = line.recv()
            try:
                if pickled:
                    function = pickle.loads(pickled)
                answer: tuple[Any, str] = function(*arguments), ""
            except Exception as error:
                answer = error, traceback.format_exc()
            line.send_bytes(cloudpickle.dumps(answer))
