"""Users' agent classes, from `file.py:Class` or `module:Class`."""

import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from envs import BadInput
from envs.checks.errors import brief, describe_exception


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import_file(path: Path) -> ModuleType:
    # Named by content too, so that a notebook sees the file's edits.
    name = "_kkota_user_" + hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]
    if name not in sys.modules:
        _look_in(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def find_class(name: str) -> tuple[Any, Path | None]:
    """The class, and the file that defines it."""
    source, _, attribute = name.rpartition(":")
    is_file = source.lower().endswith(".py")
    if is_file and not Path(source).is_file():
        raise BadInput(f"the agent {brief(name)} names a file that does not exist")
    try:
        if is_file:
            module = _import_file(Path(source).resolve())
        else:
            _look_in(Path.cwd())
            module = importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot import {brief(source)}: {describe_exception(error)}") from error
    found = getattr(module, attribute, None)
    if not callable(found):
        raise BadInput(f"{brief(source)} has no class {brief(attribute)}")
    file = getattr(module, "__file__", None)
    return found, Path(file) if file else None


def instantiate(name: str, settings: Mapping[str, Any]) -> Any:
    found, _ = find_class(name)
    if isinstance(found, type) and not hasattr(found, "act"):
        raise BadInput(f"the agent {brief(name)} has no method act(view)")
    try:
        agent = found(**settings)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot make {brief(name)}: {describe_exception(error)}") from error
    if not callable(getattr(agent, "act", None)):
        raise BadInput(f"the agent {brief(name)} has no method act(view)")
    return agent
