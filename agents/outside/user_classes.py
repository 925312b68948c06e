"""Users' classes and functions, from `file.py:Class` or `module:Class`."""

import hashlib
import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from envs import BadInput
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception, users_traceback


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


@dataclass(frozen=True)
class UserFile:
    """A file as it was read. Unpickling it runs that text, whatever the file holds by then."""

    path: Path
    text: bytes

    def __reduce__(self) -> tuple[Any, tuple[Path, bytes]]:
        return _imported, (self.path, self.text)

    def module(self) -> ModuleType:
        # Named by content too, so that a notebook sees the file's edits.
        name = "_kkota_user_" + hashlib.sha256(bytes(self.path) + self.text).hexdigest()[:16]
        if name not in sys.modules:
            _look_in(self.path.parent)
            sys.modules[name] = module = ModuleType(name)
            module.__file__ = str(self.path)
            try:
                exec(compile(self.text, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def _imported(path: Path, text: bytes) -> UserFile:
    file = UserFile(path, text)
    file.module()
    return file


class Found(NamedTuple):
    code: Any
    file: Path | None  # that defines it
    origin: UserFile | None  # what another process needs before it can unpickle `code`


def find_class(name: str, role: str = "agent") -> Found:
    source, _, attribute = name.rpartition(":")
    is_file, origin = source.lower().endswith(".py"), None
    if is_file and not Path(source).is_file():
        raise BadInput(f"the {role} {brief(name)} names a file that does not exist")
    try:
        if is_file:
            origin = UserFile(Path(source).resolve(), Path(source).read_bytes())
            module = origin.module()
        else:
            _look_in(Path.cwd())
            module = importlib.import_module(source)
    except (Exception, SystemExit) as error:
        failure = BadInput(f"cannot import {brief(source)}: {describe_exception(error)}")
        if role != "agent":
            failure.add_note(users_traceback(error))
        raise failure from error
    found = getattr(module, attribute, None)
    if not callable(found):
        raise BadInput(f"{brief(source)} has no class or function {brief(attribute)}")
    file = getattr(module, "__file__", None)
    return Found(found, Path(file) if file else None, origin)


def instantiate(name: str, settings: Mapping[str, Any]) -> Any:
    found = find_class(name).code
    if isinstance(found, type) and not hasattr(found, "act"):
        raise BadInput(f"the agent {brief(name)} has no method act(view)")
    try:
        agent = found(**settings)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot make {brief(name)}: {describe_exception(error)}") from error
    if not callable(getattr(agent, "act", None)):
        raise BadInput(f"the agent {brief(name)} has no method act(view)")
    return agent
