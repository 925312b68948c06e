"""Messages and progress in a terminal. Users' text is never read as markup."""

import re
import shlex
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

SECONDS_BETWEEN_LINES = 10  # where the output is a file or a pipe

Update = Callable[[float, str], None]


def printable(text: str) -> str:
    """With control characters spelled out, so that they cannot steer a terminal."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in text
    )


def quoted(argument: object) -> str:
    """As this platform's shell reads it back. cmd.exe knows only double quotes."""
    if sys.platform != "win32":
        return shlex.quote(str(argument))
    return str(argument) if re.fullmatch(r"[\w.:/\\-]+", str(argument)) else f'"{argument}"'


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress(shown: bool) -> Iterator[Update]:
    """Yields a function that takes the share done and a line of text."""
    if not shown:
        yield lambda share, text: None
    elif sys.stderr.isatty():
        columns = (
            BarColumn(20),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
        )
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
            task = bar.add_task("", total=1)
            yield lambda share, text: bar.update(task, completed=share, description=printable(text))
    else:
        due = 0.0

        def line(share: float, text: str) -> None:
            nonlocal due
            if time.monotonic() >= due or share >= 1:
                due = time.monotonic() + SECONDS_BETWEEN_LINES
                warn(f"{min(share, 1):4.0%} {text}")

        yield line
