"""An exception in a user's code, told without the frames of ours."""

import os
import sysconfig
import traceback
from pathlib import Path

from envs.checks.errors import BadInput

_PACKAGES = Path(__file__).resolve().parents[2]
_NOT_THE_USERS = (
    *(str(_PACKAGES / name) + os.sep for name in ("envs", "agents", "kkota")),
    sysconfig.get_path("stdlib") + os.sep,
    "<frozen",
)


def is_users(file: str) -> bool:
    """Whether it is neither ours, nor Python's, nor an installed package's."""
    installed = {"site-packages", "dist-packages"}.intersection(Path(file).parts)
    return not installed and not file.startswith(_NOT_THE_USERS)


def _frames(error: BaseException) -> tuple[list[traceback.FrameSummary], list[int]]:
    """All of them, and which are the user's. If none is, the last one stands in."""
    frames = list(traceback.extract_tb(error.__traceback__))
    info = [n for n, frame in enumerate(frames) if is_users(frame.filename)]
    return frames, info or list(range(len(frames)))[-1:]


def describe_exception(error: BaseException) -> str:
    """What went wrong and where, in one line."""
    frames, info = _frames(error)
    info = [] if isinstance(error, SyntaxError) else info  # its own words have the place
    places = [f" ({Path(frames[n].filename).name}, line {frames[n].lineno})" for n in info[-1:]]
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{''.join(places)}"


def cause_of(error: BaseException) -> str:
    """Our own message as it is, and any other with its type and place."""
    return str(error) if isinstance(error, BadInput) else describe_exception(error)


def users_traceback(error: BaseException) -> str:
    """From the user's first frame on."""
    frames, info = _frames(error)
    lines = traceback.format_list(frames[min(info, default=0) :])
    ending = traceback.format_exception_only(error)
    return "".join(["Traceback (most recent call last):\n", *lines, *ending]).rstrip()
