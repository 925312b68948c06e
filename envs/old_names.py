"""Release 1's names of the modules whose classes its pickles hold."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "agents.baselines": "agents.scripted.baselines",
    "agents.network": "agents.model.network agents.model.layers",
    "agents.neural": "agents.model.neural",
    "agents.rule": "agents.scripted.rule",
    "agents.search": "agents.model.search",
    "agents.settings": "agents.model.settings",
    "envs.aec": "envs.adapters.aec",
    "envs.compact": "envs.adapters.compact",
    "envs.decisions": "envs.core.decisions",
    "envs.doudizhu": "envs.games.doudizhu",
    "envs.doudizhu.compact": "envs.games.doudizhu.compact",
    "envs.doudizhu.game": "envs.games.doudizhu.game",
    "envs.errors": "envs.checks.errors",
    "envs.layout": "envs.kernels.layout",
    "envs.options": "envs.core.options",
    "envs.registry": "envs.games.registry",
    "envs.sasaki": "envs.games.sasaki",
    "envs.sasaki.game": "envs.games.sasaki.game",
    "envs.view": "envs.core.view",
}


class _OldNames(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        for name in MOVED[module.__name__].split():
            moved = vars(import_module(name))
            vars(module).update({key: moved[key] for key in moved if not key.startswith("__")})


def install() -> None:
    sys.meta_path.append(_OldNames())
