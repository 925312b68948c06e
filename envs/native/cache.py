"""Compiled kernels on disk, each under a hash of all the code and constants that it uses.

Numba's own cache goes by the time stamp of one file, so it misses a change in a function that is
called from another. Here a comment, a docstring or a new path compiles nothing again.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy")  # their versions stand for them
CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("KKOTA_CACHE_DIR") or user_cache_path("kkota"))


def _content(value: Any, games: Sequence[type], seen: set[int]) -> Iterator[str]:
    """Text that changes whenever the code that is compiled from `value` would."""
    value = getattr(value, "py_func", getattr(value, "_defn", value))  # a kernel, an intrinsic
    if isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if id(value) not in seen and value.__module__.partition(".")[0] not in LIBRARIES:
            seen.add(id(value))
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            by_game = [vars(value).get("implementations", {}).get(game) for game in games]
            for part in (*_parts(value, value.__code__), value.__defaults__, *cells, *by_game):
                yield from _content(part, games, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    else:
        yield f"{type(value)} {getattr(value, '_fields', '')} {value}"


def _parts(function: FunctionType, code: CodeType) -> Iterator[Any]:
    """Its bytecode and constants, and what its names stand for."""
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(function, constant)
        elif constant is None or constant != function.__doc__:
            yield constant
    for name in filter(function.__globals__.__contains__, code.co_names):
        value = function.__globals__[name]
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__.partition(".")[0] not in LIBRARIES:
            members = (vars(value)[member] for member in code.co_names if member in vars(value))
            yield from (member for member in members if not isinstance(member, ModuleType))


class KernelCache(NullCache):
    """A file is whole or absent, and has a checksum: Numba would run damaged machine code."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def file_of(self, argument_types: Any, context: Any) -> Path:
        classes = (getattr(argument, "instance_class", None) for argument in argument_types)
        games: list[Any] = [one for one in classes if hasattr(one, "state_type")]
        versions = sys.version_info[:2], numba.__version__, numba.config.BOUNDSCHECK
        target = versions, context.codegen().magic_tuple(), argument_types
        states = [(game.__module__, game.state_type) for game in games]
        content = "\n".join([str(target), str(states), *_content(self.function, games, set())])
        digest = hashlib.sha256(content.encode()).hexdigest()[:24]
        return cache_folder() / f"{self.function.__name__}-{digest}.kernel"

    def load_overload(self, argument_types: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that compiled code needs; the compiler loads far more
        with suppress(OSError):
            content = self.file_of(argument_types, context).read_bytes()
            checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if hashlib.sha256(code).digest() == checksum:
                return CompileResult._rebuild(context, *pickle.loads(code))  # noqa: SLF001
        return None

    def save_overload(self, argument_types: Any, compiled: Any) -> None:
        assert not compiled.library.has_dynamic_globals  # an address, which no other process has
        file = self.file_of(argument_types, compiled.target_context)
        code = serialize.dumps(compiled._reduce())  # noqa: SLF001
        partial = file.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(file)
