"""Python objects in a config. Only a name can be saved, so a resumed run needs them again."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from agents.naming import parts
from envs import BadInput
from kkota.training.places import Places

PLACEHOLDER = "<Python object"


class Objects:
    def __init__(self, places: Places | None = None) -> None:
        self.places = places or Places()
        self._by_name: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._by_name)

    def as_text(self, value: Any) -> Any:
        """`value` with a name for each agent, class and function in it, and text for each path."""
        if isinstance(value, Mapping):
            return {key: self.as_text(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.as_text(item) for item in value]
        if hasattr(value, "act"):
            name = f"{PLACEHOLDER} {len(self._by_name)}: {type(value).__name__}>"
        elif callable(value):
            name = parts.name_of(value)
        else:
            return fspath(value) if isinstance(value, PathLike) else value
        self._by_name[name] = value
        return name

    def resolve(self, name: str) -> Any:
        """The object that `name` stands for, or else the name by which to load the agent."""
        if name.startswith(PLACEHOLDER) and name not in self._by_name:
            raise BadInput(f"this run needs {name}: give it to kkota.train again, in settings")
        return self._by_name[name] if name in self._by_name else self.places.agent(name)

    def get(self, name: str | None) -> Any:
        return self._by_name.get(name or "")

    def code_of(self, role: str, name: str) -> parts.NameOrCode:
        """As `resolve`, but a saved name may have keywords that the object came without."""
        found = self._by_name.get(name, self._by_name.get(parts.split(role, name)[0]))
        return self.places.part(role, name) if found is None else found
