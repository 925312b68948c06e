"""Agent objects in a config. Only a placeholder can be saved, so a resumed run needs them again."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from envs import BadInput

PLACEHOLDER = "<Python object"


class Objects:
    def __init__(self) -> None:
        self._by_name: dict[str, Any] = {}

    def as_text(self, value: Any) -> Any:
        """`value` with a placeholder for each agent in it, and text for each path."""
        if isinstance(value, Mapping):
            return {key: self.as_text(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.as_text(item) for item in value]
        if not hasattr(value, "act"):
            return fspath(value) if isinstance(value, PathLike) else value
        name = f"{PLACEHOLDER} {len(self._by_name)}: {type(value).__name__}>"
        self._by_name[name] = value
        return name

    def resolve(self, name: str) -> Any:
        """The object that `name` stands for, or else `name`."""
        if name.startswith(PLACEHOLDER) and name not in self._by_name:
            raise BadInput(f"this run needs {name}: give it to kkota.train again, in settings")
        return self._by_name.get(name, name)
