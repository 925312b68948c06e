"""A user's file and the modules beside it, kept as they were read and apart from anyone else's.

Two agents may each have a `helper.py`, and Python has one `sys.modules`. So a scope's modules are
put there while its code runs.
"""

import ast
import builtins
import hashlib
import importlib
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from agents.outside.hashing import Stamp, stamp_of
from envs.checks.tracebacks import is_users

_SCOPES: dict[str, "Scope"] = {}  # by their digests, so that each runs once in a process
_SWAPPING = threading.RLock()


def imported_files(file: Path, folder: Path) -> dict[Path, bytes]:
    """The text of `file`, and of all in `folder` that its import statements can reach."""
    sources, waiting = {}, [file]
    while waiting:
        if (path := waiting.pop()) in sources or not path.is_file():
            continue
        sources[path] = path.read_bytes()
        with suppress(SyntaxError, ValueError):  # running it reports that
            for root, name in _imports(ast.parse(sources[path]), path, folder):
                for end in range(1, len(name) + 1) if root != folder or _may_own(name[0]) else ():
                    place = root.joinpath(*name[:end])
                    waiting += [place.with_suffix(".py"), place / "__init__.py"]
    return sources


def _imports(tree: ast.AST, path: Path, folder: Path) -> Iterator[tuple[Path, list[str]]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((folder, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level < len(path.parents):
            root = path.parents[node.level - 1] if node.level else folder
            package = node.module.split(".") if node.module else []
            yield from ((root, [*package, alias.name]) for alias in node.names)


def _may_own(name: str) -> bool:
    """A user's file does not hide a module of ours, of Python's or of an installed package."""
    if name in sys.stdlib_module_names or name in ("envs", "agents", "kkota"):
        return False
    installed = [entry for entry in sys.path if not is_users(os.path.join(entry, "_"))]
    return PathFinder.find_spec(name, installed) is None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, scope: "Scope") -> None:
        super().__init__(name, path)
        self.scope = scope

    def get_code(self, name: str) -> CodeType:
        path = Path(self.path).resolve()
        text = self.scope.sources.get(path)
        text = self.scope.sources.setdefault(path, path.read_bytes() if text is None else text)
        return compile(text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        self.scope.modules[self.name] = module
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self.scope.import_}
        try:
            super().exec_module(module)
        except BaseException:
            del self.scope.modules[self.name]
            raise


class Scope(MetaPathFinder):
    """`source` is a file's path, or the name of a module that `folder` may hold."""

    def __init__(self, source: str, folder: Path, sources: dict[Path, bytes], key: str) -> None:
        self.source, self.folder, self.sources, self._key = source, folder, sources, key
        self.modules: dict[str, ModuleType] = {}
        self.data: dict[Path, Stamp] = {}  # the other files that its code was seen to read
        self._path: list[str] = []  # what its code added to `sys.path`
        self._cwd: str | None = None  # where its code went, if it did
        self._names = {name for name in _module_names(folder) if _may_own(name)}
        self._depth = 0

    @classmethod
    def of(cls, source: str, folder: Path, sources: dict[Path, bytes]) -> "Scope":
        key = hashlib.sha256(repr((source, folder, sorted(sources.items()))).encode()).hexdigest()
        if key not in _SCOPES or not _SCOPES[key].is_current(sources):
            _SCOPES[key] = cls(source, folder, dict(sources), key)
        return _SCOPES[key]

    def is_current(self, given: Mapping[Path, bytes]) -> bool:
        """Whether the files that it found only as it ran are as it read them."""
        found = self.sources.keys() - given
        same_data = all(stamp_of(path) == stamp for path, stamp in self.data.items())
        return same_data and all(
            path.is_file() and path.read_bytes() == self.sources[path] for path in found
        )

    def note_data(self, files: Sequence[Path]) -> None:
        self.data |= {file: stamp_of(file) for file in files}

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        """Another process runs this text, whatever the files hold by then."""
        return _running, (self.source, self.folder, self.sources, self._key)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Scope":
        return self

    def module(self) -> ModuleType:
        if str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))  # for its own subprocesses and pickles
        with self.entered():
            if not os.path.isabs(self.source):
                return importlib.import_module(self.source)
            name = f"_kkota_user_{self._key[:16]}"
            if name not in self.modules:
                loader = _Loader(name, self.source, self)
                spec = ModuleSpec(name, loader, origin=self.source)
                spec.has_location = True
                sys.modules[name] = module_from_spec(spec)
                loader.exec_module(sys.modules[name])
            return self.modules[name]

    def import_(self, name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        """An import statement finds this scope's modules, whoever called the code that has it."""
        with self.entered():
            return builtins.__import__(name, *arguments, **keywords)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if path is not None:
            if name.partition(".")[0] not in self.modules:
                return None
        elif _may_own(name):
            path = [*(e for e in sys.path if e in self._path or e not in self._outer_path)]
            path.append(str(self.folder))
        spec = None if path is None else PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and spec.origin:
            spec.loader = _Loader(name, spec.origin, self)
        elif spec and spec.origin is None:  # a folder without an `__init__.py`
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
            spec.loader = _FolderLoader(name, "", self)
        return spec

    @contextmanager
    def entered(self) -> Iterator[None]:
        with _SWAPPING:
            self._depth += 1
            if self._depth == 1:
                self._enter()
        try:
            yield
        finally:
            with _SWAPPING:
                self._depth -= 1
                if self._depth == 0:
                    self._leave()

    def _enter(self) -> None:
        others = {name for scope in _SCOPES.values() if scope is not self for name in scope.modules}
        others = {
            n for n in others if isinstance(_loader_of(n), _Loader) and "_kkota_user_" not in n
        }
        strangers = {name for name in self._names if self._is_from_elsewhere(name)}
        if strangers - others:
            others |= {name for name in list(sys.modules) if name.partition(".")[0] in strangers}
        self._hidden = {
            n: sys.modules.pop(n) for n in others if sys.modules.get(n) is not self.modules.get(n)
        }
        sys.modules.update(self.modules)
        self._outer_path, self._outer_cwd = sys.path.copy(), os.getcwd()
        sys.path[:0] = self._path
        sys.meta_path.insert(0, self)
        if self._cwd:
            os.chdir(self._cwd)

    def _leave(self) -> None:
        sys.meta_path.remove(self)
        added = [entry for entry in sys.path if entry not in self._outer_path]
        self._path = [entry for entry in added if is_users(os.path.join(entry, "_"))]
        sys.path[:] = self._outer_path + [entry for entry in added if entry not in self._path]
        sys.modules.update(self._hidden)
        if os.getcwd() != self._outer_cwd:
            self._cwd = os.getcwd()
            os.chdir(self._outer_cwd)

    def _is_from_elsewhere(self, name: str) -> bool:
        """A module that the caller imported from this same folder is shared."""
        module = sys.modules.get(name)
        places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
        return module is not None and not any(
            p and Path(p).parent.resolve() == self.folder for p in places
        )


class _FolderLoader(_Loader):
    def get_code(self, name: str) -> CodeType:
        return compile("", name, "exec")


def _loader_of(name: str) -> object:
    return getattr(sys.modules.get(name), "__loader__", None)


def _module_names(folder: Path) -> set[str]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return {
        p.stem
        for p in entries
        if p.stem.isidentifier() and p.stem[:2] != "__" and (p.suffix == ".py" or p.is_dir())
    }


def _running(source: str, folder: Path, sources: dict[Path, bytes], key: str) -> Scope:
    scope = _SCOPES.get(key) or _SCOPES.setdefault(key, Scope(source, folder, sources, key))
    scope.module()
    return scope
