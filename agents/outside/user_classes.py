"""Users' classes and functions, from `file.py:Name` or `module:Name`."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agents.outside.scopes import Scope, imported_files
from envs import BadInput
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception, is_users, users_traceback

_OPENED: ContextVar[dict[Path, bool] | None] = ContextVar("opened", default=None)


@dataclass(frozen=True)
class UserCode:
    scope: Scope
    attribute: str
    name: str

    def code(self) -> Any:
        return getattr(self.scope.module(), self.attribute, None)

    def texts(self) -> list[bytes]:
        """Of its own file, then of those beside it that it imports."""
        return list(self.scope.sources.values())


def find_code(name: str, role: str = "agent") -> UserCode:
    """Run the file or module, unless this process has run that very text."""
    source, _, attribute = name.rpartition(":")
    is_file = source.lower().endswith(".py")
    if is_file and not Path(source).is_file():
        raise BadInput(f"the {role} {brief(name)} names a file that does not exist")
    try:
        found = UserCode(_file_scope(source) if is_file else _module_scope(source), attribute, name)
        with files_read() as files:
            code = found.code()
        found.scope.note_data(files)
    except (Exception, SystemExit) as error:
        failure = BadInput(f"cannot import {brief(source)}: {describe_exception(error)}")
        if role != "agent":
            failure.add_note(users_traceback(error))
        raise failure from error
    if not callable(code):
        raise BadInput(f"{brief(source)} has no class or function {brief(attribute)}")
    return found


def _file_scope(source: str) -> Scope:
    file = Path(source).resolve()
    return Scope.of(str(file), file.parent, imported_files(file, file.parent))


def _module_files(source: str) -> Iterator[tuple[Path, Path]]:
    """Each with the folder that it is imported from."""
    for folder in (Path.cwd(), *(Path(entry).resolve() for entry in sys.path)):
        place = folder.joinpath(*source.split("."))
        files = filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py")))
        yield from ((folder, file) for file in files)


def _module_scope(source: str) -> Scope:
    for folder, file in _module_files(source):
        if is_users(str(file)):
            return Scope.of(source, folder, imported_files(file, folder))
        return Scope.of(source, Path.cwd(), {file: file.read_bytes()})
    return Scope.of(source, Path.cwd(), {})


def instantiate(found: UserCode, settings: Mapping[str, Any]) -> Any:
    code = found.code()
    if isinstance(code, type) and not hasattr(code, "act"):
        raise BadInput(f"the agent {brief(found.name)} has no method act(view)")
    try:
        with found.scope.entered():
            agent = code(**settings)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot make {brief(found.name)}: {describe_exception(error)}") from error
    if not callable(getattr(agent, "act", None)):
        raise BadInput(f"the agent {brief(found.name)} has no method act(view)")
    return agent


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """Afterwards, the list has the user's data files that Python opened here, and only to read."""
    _watch_opens()
    opened, files = dict[Path, bool](), list[Path]()
    token = _OPENED.set(opened)
    try:
        yield files
    finally:
        _OPENED.reset(token)
    code_or_cache = (".py", ".pyc", ".nbi", ".nbc", ".kernel")
    for path, written in opened.items():
        # The system's own files, as in /proc, give their size as 0.
        is_data = path.is_file() and path.stat().st_size > 0 and path.suffix not in code_or_cache
        if is_data and not written and is_users(str(path)) and path.parts[1] not in ("sys", "etc"):
            files.append(path)


@cache
def _watch_opens() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        opened = _OPENED.get() if event == "open" else None
        if opened is not None and isinstance(arguments[0], str | os.PathLike):
            path = Path(os.path.abspath(arguments[0]))
            opened[path] = opened.get(path, False) or bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))

    sys.addaudithook(note)
