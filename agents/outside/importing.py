"""Users' classes and functions in this process, from `file.py:Name` or `module:Name`."""

import ast
import hashlib
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from envs import BadInput
from envs.checks.errors import brief
from envs.checks.tracebacks import cause_of, describe_exception, is_users, users_traceback

_SOURCES: dict[str, "Source"] = {}  # by key, so that each runs once in a process
_RUNNING = threading.RLock()


def _imported(tree: ast.AST, path: Path, folder: Path) -> Iterator[Path]:
    """The files in `folder` that the import statements could mean."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            root, names = folder, [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level < len(path.parents):
            root = path.parents[node.level - 1] if node.level else folder
            package = node.module.split(".") if node.module else []
            names = [[*package, alias.name] for alias in node.names]
        else:
            continue
        for name in names:
            for end in range(1, len(name) + 1):
                place = root.joinpath(*name[:end])
                if root != folder or _may_own(place, folder):
                    yield from (place.with_suffix(".py"), place / "__init__.py")


def _may_own(file: Path, folder: Path) -> bool:
    """A user's file does not hide a module of ours, of Python's or of an installed package."""
    name = file.relative_to(folder).parts[0].removesuffix(".py")
    if name in sys.stdlib_module_names or name in ("envs", "agents", "kkota"):
        return False
    installed = [entry for entry in sys.path if not is_users(os.path.join(entry, "_"))]
    return PathFinder.find_spec(name, installed) is None


def imported_files(file: Path, folder: Path) -> dict[Path, bytes]:
    """The text of `file`, and of all in `folder` that its import statements can reach."""
    sources, waiting = {}, [file]
    while waiting:
        if (path := waiting.pop()) not in sources and path.is_file():
            sources[path] = path.read_bytes()
            with suppress(SyntaxError, ValueError):  # running it reports that
                waiting += _imported(ast.parse(sources[path]), path, folder)
    return sources


def modules_in(folder: Path) -> dict[str, Path]:
    """The user's that have been imported from there."""
    places = {n: getattr(m, "__dict__", {}).get("__file__") for n, m in list(sys.modules.items())}
    files = {
        n: Path(p).resolve() for n, p in places.items() if p and p.endswith(".py") and is_users(p)
    }
    return {name: file for name, file in files.items() if file.is_relative_to(folder)}


class _AsRead(SourceFileLoader):
    text = b""

    def get_code(self, name: str) -> CodeType:
        return compile(self.text, self.path, "exec", dont_inherit=True)


class Source(MetaPathFinder):
    """A file or a module, and those beside it that it imports, as they were when they were read."""

    def __init__(self, name: str, folder: Path, sources: dict[Path, bytes], key: str) -> None:
        self.name, self.folder, self.sources, self.key = name, folder, sources, key
        self.main = f"_kkota_user_{key[:16]}" if os.path.isabs(name) else name
        self.files = {
            ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
            for path in sources
            if path.is_relative_to(folder) and is_users(str(path)) and _may_own(path, folder)
        } | ({self.main: Path(name)} if os.path.isabs(name) else {})
        self.loaded: ModuleType | None = None
        # What running it added to `sys.path`, and the modules that no import statement led to.
        self.paths, self.unnamed = list[str](), list[str]()

    @classmethod
    def of(cls, name: str) -> "Source":
        if name.lower().endswith(".py"):
            file = Path(name).resolve()
            name, folder, sources = str(file), file.parent, imported_files(file, file.parent)
        else:
            folder, sources = _module_sources(name)
        key = hashlib.sha256(repr((name, folder, sorted(sources.items()))).encode()).hexdigest()
        return _SOURCES.get(key) or cls(name, folder, sources, key)

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        """Another process runs this text, whatever the files hold by then."""
        return running, (self.name, self.folder, self.sources, self.key)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if (file := self.files.get(name)) is None:
            return None
        loader = _AsRead(name, str(file))
        loader.text = self.sources[file]
        return spec_from_file_location(name, file, loader=loader)

    def module(self) -> ModuleType:
        with _RUNNING:
            if self.loaded is None:
                self._take_names()
                sys.meta_path.insert(0, self)
                with self._own_path():
                    self.loaded, _SOURCES[self.key] = import_module(self.main), self
        return self.loaded

    @contextmanager
    def _own_path(self) -> Iterator[None]:
        """While it runs, it finds nothing through what other sources added to `sys.path`."""
        others = [other for other in _SOURCES.values() if other.folder != self.folder]
        theirs = [entry for other in others for entry in other.paths if entry in sys.path]
        for other in others:
            while other.unnamed:
                sys.modules.pop(other.unnamed.pop(), None)
        path, modules = [entry for entry in sys.path if entry not in theirs], set(sys.modules)
        sys.path[:] = dict.fromkeys([*path, str(self.folder)])
        try:
            yield
        finally:
            self.paths = [entry for entry in sys.path if entry not in path]
            sys.path[:] = dict.fromkeys(sys.path + theirs)
            self.unnamed = [
                name for name in modules_in(self.folder) if name not in {*modules, *self.files}
            ]

    def _take_names(self) -> None:
        """Python has one module of each name. One that the caller has from this file is shared."""
        for other in _SOURCES.values():
            for name, file in self.files.items():
                both = {file, other.files.get(name, file)}
                if len(both) > 1 and both & {*self.imported_late(), *other.imported_late()}:
                    raise BadInput(
                        f"{file} and {other.files[name]} have one name, and a function imports it."
                        " Import it at the top of the file, or rename one of them"
                    )
        if not all(map(self._may_share, self.files.keys() & sys.modules)):
            packages = {name.partition(".")[0] for name in self.files}
            for name in [one for one in sys.modules if one.partition(".")[0] in packages]:
                del sys.modules[name]

    def _may_share(self, name: str) -> bool:
        module, file = sys.modules[name], self.files[name]
        text = getattr(module.__loader__, "text", self.sources[file])
        place = Path(getattr(module, "__file__", None) or "").resolve()
        return (place, text) == (file, self.sources[file])

    def imported_late(self) -> Iterator[Path]:
        for path, text in self.sources.items():
            with suppress(SyntaxError, ValueError):
                for node in ast.walk(ast.parse(text)):
                    if isinstance(node, ast.FunctionDef):
                        yield from _imported(node, path, self.folder)


def running(name: str, folder: Path, sources: dict[Path, bytes], key: str) -> Source:
    source = _SOURCES.get(key) or Source(name, folder, sources, key)
    source.module()
    return source


def source_of(kind: type) -> Source | None:
    """Unpickling it first lets another process find the class."""
    modules = {one.__module__ for one in kind.__mro__}
    return next((one for one in reversed(_SOURCES.values()) if modules & one.files.keys()), None)


def _module_sources(name: str) -> tuple[Path, dict[Path, bytes]]:
    for folder in (Path.cwd(), *(Path(entry).resolve() for entry in sys.path)):
        place = folder.joinpath(*name.split("."))
        for file in filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))):
            if is_users(str(file)):
                return folder, imported_files(file, folder)
            return Path.cwd(), {file: file.read_bytes()}
    return Path.cwd(), {}


@dataclass(frozen=True)
class UserCode:
    scope: Source
    attribute: str
    name: str

    def code(self) -> Any:
        return getattr(self.scope.module(), self.attribute, None)


def split_name(name: str) -> tuple[str, str]:
    """The file or module, and the class if one is named."""
    return (name, "") if name.lower().endswith(".py") else name.rpartition(":")[::2]


def find_code(name: str, role: str = "agent") -> UserCode:
    """Run the file or module, unless this process has run that very text."""
    place, attribute = split_name(name)
    if place.lower().endswith(".py") and not os.path.isfile(place):
        raise BadInput(f"the {role} {brief(name)} names a file that does not exist")
    try:
        module = (source := Source.of(place)).module()
    except (Exception, SystemExit) as error:
        failure = BadInput(f"cannot import {brief(place)}: {cause_of(error)}")
        if role != "agent":
            failure.add_note(users_traceback(error))
        raise failure from error
    found = UserCode(source, attribute or _only_agent(module, place), name)
    if not callable(found.code()):
        raise BadInput(f"{brief(place)} has no class or function {brief(attribute)}")
    return found


def _only_agent(module: ModuleType, place: str) -> str:
    """The file's own classes come before those that it imports from other files of the user's."""
    classes = {v: n for n, v in vars(module).items() if isinstance(v, type) and hasattr(v, "act")}
    names = [name for one, name in classes.items() if one.__module__ == module.__name__] or [
        name
        for one, name in classes.items()
        if one.__module__.partition(".")[0] not in ("envs", "agents", "kkota")
    ]
    if not names:
        raise BadInput(f"{brief(place)} has no class with a method act(view)")
    if len(names) > 1:
        choices = " or ".join(f"{place}:{name}" for name in names)
        raise BadInput(f"{brief(place)} has several classes with act: write {choices}")
    return names[0]


def instantiate(found: UserCode, settings: Mapping[str, Any]) -> Any:
    code = found.code()
    if isinstance(code, type) and not hasattr(code, "act"):
        raise BadInput(f"the agent {brief(found.name)} has no method act(view)")
    try:
        agent = code(**settings)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot make {brief(found.name)}: {describe_exception(error)}") from error
    if not callable(getattr(agent, "act", None)):
        raise BadInput(f"the agent {brief(found.name)} has no method act(view)")
    return agent
