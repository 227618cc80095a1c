"""Long calls that Ctrl-C need not wait for."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

Value = TypeVar("Value")
# A signal that lands on another thread does not wake this one.
WAKE_INTERVAL_S = 0.1


def interruptibly(function: Callable[..., Value], *arguments: Any) -> Value:
    """Calls `function` in another thread, which a signal's exception abandons.

    Python handles signals only between its own steps, and one call of an engine may take minutes.
    """
    worker = ThreadPoolExecutor(1)
    call = worker.submit(function, *arguments)
    worker.shutdown(wait=False)
    return result_of(call)


def result_of(call: Future[Value]) -> Value:
    """Waits for it, and heeds signals meanwhile."""
    while not call.done():
        wait([call], WAKE_INTERVAL_S)
    return call.result()
