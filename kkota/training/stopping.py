"""Ctrl-C and SIGTERM, held back until the run can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(KeyboardInterrupt):
    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number, self.status = signal_number, 128 + signal_number

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return Stopped, (str(self), self.signal_number)


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Yields the list of signals received. A third one interrupts at once."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        received.append(number)
        if len(received) > 2:  # `make` and `timeout` can each deliver one signal twice
            raise KeyboardInterrupt

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler if handler is not None else signal.SIG_DFL)
