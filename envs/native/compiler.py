"""How kernels are compiled, and how they find each game's own functions."""

import itertools
import secrets
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import bytecode, event
from numba.extending import overload, register_jitable

from envs.native.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counts, which cost more than the rules.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
# A call passes each field of each array apart. With bounds checks, compiling fast matters more.
_INNER_OPTIONS = _OPTIONS | {"forceinline": not numba.config.BOUNDSCHECK}

# Numba numbers its symbols from 1 in each process. Two games' kernels that were cached by two
# processes could then share a name, and one would run in place of the other.
bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))  # noqa: SLF001


class _CompileNotice(event.Listener):
    """Explains the pause, once a process."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.shown = False

    def on_start(self, started: Any) -> None:
        if not self.shown and started.data["dispatcher"] in self.kernels:
            self.shown = True
            print("Compiling the game's kernels. Later runs load them from disk.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


_notice = _CompileNotice()
event.register("numba:compile", _notice)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no argument."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)  # noqa: SLF001
    _notice.kernels.add(dispatcher)
    return cast(Function, dispatcher)


def bound(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel for arguments of just these types. Looking the types up is most of a short call."""
    entry: Callable[..., Any] = compiled.compile(tuple(map(numba.typeof, arguments)))
    return entry


def inner(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(**_INNER_OPTIONS)(function))


def hook(default: Function) -> Function:
    """Declare a function that a game may replace. Its first argument, the tables, tells which game.

    A hook whose body raises `NotImplementedError` must be replaced. Passing a game's functions as
    arguments instead would turn the disk cache off.
    """
    implementations = vars(default)["implementations"] = dict[type, Callable[..., Any]]()

    def choose(tables: Any, *arguments: Any) -> Callable[..., Any]:
        game = tables.instance_class
        if game not in implementations and "NotImplementedError" in default.__code__.co_names:
            raise NotImplementedError(f"{game.__name__} needs its own {default.__name__}")
        return implementations.get(game, default)

    overload(default, jit_options=_INNER_OPTIONS, strict=False)(choose)
    return default


def implements(declared: Callable[..., Any], tables: type) -> Callable[[Function], Function]:
    """Replace a `hook` for the game with these tables."""

    def register(function: Function) -> Function:
        vars(declared)["implementations"][tables] = function
        return inner(function)

    return register
