"""Hashes that tell whether a user's code or agent is what it was, where its files cannot."""

import copy
import dis
import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor

from agents.naming.kinds import AGENT_FILE
from agents.outside.seeding import seeded_globals
from agents.player import Player
from envs import Batch, Game
from envs.checks.tracebacks import is_users
from kkota.training.config import Config

DEALS, LOOKS, MOVES_BETWEEN = 16, 8, 7
# Code seldom writes these, as it does a log.
DATA = (".json", ".toml", ".yaml", ".yml", ".npy", ".npz", ".pkl", ".pt", ".pth", ".safetensors")


def hash_of_code(value: Any) -> str:
    """Of a function or a class, with the user's code and the plain values that it refers to.

    It holds for one version of Python, and ignores comments and the places of files.
    """
    digest = hashlib.sha256()
    with suppress(RecursionError):
        for content in _contents(value, {}):
            digest.update(ascii(content).encode() if isinstance(content, str) else content)
    return digest.hexdigest()


def data_files(code: Any, folders: Collection[Path]) -> set[Path]:
    """The tables, weights and runs in these folders that its text names."""
    files = set[Path]()
    with suppress(RecursionError):
        for text in {one for one in _contents(code, {}) if isinstance(one, str) and one}:
            files |= {Path(f, text, name) for f in folders for name in ("", AGENT_FILE)}
    return {file for file in files if file.suffix in DATA and os.path.isfile(file)}


def _is_users(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return is_users(file) if file else kind.__module__ not in sys.stdlib_module_names


def _names_in(code: CodeType, *operations: str) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _names_in(step.argval, *operations)
        elif step.opname in operations and not step.argval.startswith("__"):
            yield step.argval


def _used_by(function: FunctionType) -> list[Any]:
    """Its globals, what it reads in the user's other modules, and its closure."""
    used = [function.__globals__.get(n) for n in _names_in(function.__code__, "LOAD_GLOBAL")]
    for module in [vars(one) for one in used if isinstance(one, ModuleType)]:
        if is_users(module.get("__file__") or "<frozen"):
            used += map(module.get, _names_in(function.__code__, "LOAD_ATTR", "LOAD_METHOD"))
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is empty
            used.append(cell.cell_contents)
    return used


def _members(value: Any) -> list[Any]:
    match value:
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(ascii(one) for one in value if isinstance(one, str | int | float))
        case dict():
            return list(value.items())
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case FunctionType() if is_users(value.__code__.co_filename):
            return [value.__code__, value.__defaults__, value.__kwdefaults__, _used_by(value)]
        case type():
            items = (
                item for kind in filter(_is_users, value.__mro__) for item in vars(kind).items()
            )
            return [(k, v) for k, v in items if k[:2] != "__" or isinstance(v, FunctionType)]
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case _ if _is_users(type(value)):
            return [type(value), getattr(value, "__dict__", None)]
        case _ if hasattr(type(value), "state_dict") and hasattr(value, "parameters"):
            return [value.state_dict()]
    wraps = callable(value) or isinstance(value, classmethod)
    return [getattr(value, "__wrapped__", None)] if wraps else []


def _contents(value: Any, seen: dict[int, Any]) -> Iterator[str | bytes]:
    if isinstance(value, str):
        yield value
    elif value is None or isinstance(value, bytes | int | float):
        yield ascii(value).encode()
    elif isinstance(value, Tensor):
        with suppress(Exception):  # a lazy one has no values yet
            yield value.detach().cpu().double().numpy().tobytes()
    elif isinstance(value, np.ndarray | np.generic):
        yield b"" if value.dtype.hasobject else value.tobytes()
    elif id(value) not in seen:
        if not isinstance(value, tuple | frozenset | CodeType):  # Python may share those or not
            seen[id(value)] = value
        for member in _members(value):
            yield from _contents(member, seen)


def hash_of_moves(player: Player, game: Game, config: Config) -> str | None:
    """Of a copy's moves in some fixed positions. `None` if they do not repeat, or if it fails."""
    with suppress(Exception), closing(copy.deepcopy(player)) as twin:  # the run will report that
        first, second = (_moves(twin, game, config) for _ in range(2))
        return hashlib.sha256(first).hexdigest() if first == second else None
    return None


def _moves(player: Player, game: Game, config: Config) -> bytes:
    batch, moves = Batch(game, DEALS, 0, rule_sets=config.rule_sets), []
    with seeded_globals(np.random.SeedSequence(0)):
        player.reseed(np.random.SeedSequence(0))
        for _ in range(LOOKS):
            moves.append(player.choose(batch.pending()))
            batch.play_random(DEALS * MOVES_BETWEEN)
    return np.asarray(moves, np.int64).tobytes()
