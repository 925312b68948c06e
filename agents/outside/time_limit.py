"""Stopping a user's code that takes too long."""

import ctypes
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from envs import BadInput
from envs.checks.errors import brief


class TooSlow(BaseException):
    pass


def within(seconds: float | None, call: Callable[[], Any]) -> Any:
    """A thread, not an alarm signal, so that it works on Windows and off the main thread."""
    if seconds is None:
        return call()
    outcome: list[tuple[Any, BaseException | None]] = []

    def run() -> None:
        try:
            outcome.append((call(), None))
        except BaseException as error:
            outcome.append((None, error))

    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome:
        stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
        stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(TooSlow))
        raise TooSlow
    result, error = outcome[0]
    if error is not None:
        raise error
    return result


LEAST_SECONDS_TO_MAKE = 20  # imports and weights take far longer than a move


def made_in_time(name: str, move_seconds: float | None, make: Callable[[], Any]) -> Any:
    seconds = move_seconds and max(LEAST_SECONDS_TO_MAKE, 10 * move_seconds)
    try:
        return within(seconds, make)
    except TooSlow:
        raise BadInput(f"making {brief(name, 200)} took more than {seconds:g} seconds") from None


def checked_seconds(name: str, seconds: Any) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= 1e6:
        raise BadInput(f"{name} must be above 0 and at most 1,000,000, not {brief(seconds)}")
    return seconds
