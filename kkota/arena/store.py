"""The store of finished work in a results folder. Nothing in it is ever deleted.

A chunk's file is named by all that decides it: the tokens of its agents, and then the rest.
"""

import io
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from envs import BadInput
from envs.checks.textfiles import check_format, parse_json, read_text
from kkota import files

FORMAT = 1
RESULTS, PLAN, FAILURE = "results.json", "plan.json", "failure.json"
SCORES, ANSWERS, LOGS, INDEX = "scores", "answers", "logs", "index.json"
LARGEST_RESULTS = 64 << 20

Arrays = dict[str, Any]
Results = dict[str, Any]  # as in results.json


class NewFolder(NamedTuple):
    parent: Path


class Within(NamedTuple):
    """The store of a folder that the caller owns. The job writes no results there."""

    folder: Path


# True is a new folder in results/, and None keeps nothing.
Out = str | Path | NewFolder | Within | bool | None


def anchored(out: Out) -> Out:
    """Call it before any agent is loaded, since one may change the working folder."""
    if isinstance(out, str | os.PathLike):
        return Path(os.path.abspath(out))
    return NewFolder(Path("results").absolute()) if out is True else out


@dataclass(frozen=True)
class Index:
    """What a folder's results leave out, since it would differ between two equal results."""

    tokens: list[tuple[str, str]] = field(default_factory=list)  # after each agent's label
    places: dict[str, str] = field(default_factory=dict)  # each path as typed, from the folder

    @classmethod
    def read(cls, folder: Path) -> "Index":
        with suppress(ValueError):
            return TypeAdapter(cls).validate_json(read_text(folder / INDEX))
        return cls()

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"


def tokens_in(key: str) -> list[str]:
    return key.partition("_")[0].split("-")


def arrays_in(path: Path, *names: str) -> Arrays | None:
    """A damaged chunk counts as missing, and is played again."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > LARGEST_RESULTS:
                return None
            return {name: arrays[name] for name in names or arrays}
    except Exception:  # a damaged archive can raise nearly anything
        return None


class Store:
    def __init__(self, folder: Path, lasts: bool = True, has_results: bool = True) -> None:
        self.folder, self.lasts, self.has_results = folder, lasts, has_results

    def get(self, key: str, *names: str) -> Arrays | None:
        """Those of its arrays, or else all."""
        return arrays_in(self.folder / SCORES / f"{key}.npz", *names)

    def put(self, key: str, arrays: Arrays) -> None:
        content = io.BytesIO()
        (np.savez_compressed if self.lasts else np.savez)(content, **arrays)
        self._write(self.folder / SCORES / f"{key}.npz", content.getvalue())

    def keys_by_token(self) -> dict[str, list[tuple[str, int]]]:
        """Each with the controller that the agent was."""
        found = defaultdict(list)
        for path in sorted((self.folder / SCORES).glob("*_*.npz")):
            tokens = tokens_in(path.stem)
            for token in dict.fromkeys(tokens):
                found[token].append((path.stem, tokens.index(token)))
        return found

    def answers(self, name: str) -> Path:
        return self.folder / ANSWERS / name

    def add_answers(self, name: str, source: Path) -> None:
        if not self.answers(name).exists():
            self._write(self.answers(name), source.read_bytes())

    def add_all(self, other: Path) -> None:
        """Another folder's finished work. A link in it could lead to any file of the user's."""
        for path in (*other.glob(f"{SCORES}/*_*.npz"), *other.glob(f"{ANSWERS}/*_*")):
            own = self.folder / path.parent.name / path.name
            if not (own.exists() or path.is_symlink() or path.parent.is_symlink()):
                self._write(own, path.read_bytes())

    def _write(self, path: Path, content: bytes) -> None:
        with files.writing(path):
            path.parent.mkdir(exist_ok=True)
            files.write_atomically(path, content) if self.lasts else path.write_bytes(content)


@contextmanager
def opened(out: Out, game: str) -> Iterator[Store]:
    if out is None or out is False:
        with tempfile.TemporaryDirectory(prefix="kkota-") as temporary:
            yield Store(Path(temporary), lasts=False, has_results=False)
    elif isinstance(out, Within):
        yield Store(out.folder, has_results=False)
    else:
        assert not isinstance(out, str | bool), "the caller anchors it"
        folder = files.new_folder(out.parent, game) if isinstance(out, NewFolder) else out
        is_ours = any((folder / name).is_file() for name in (RESULTS, PLAN))
        if not is_ours and not files.is_unused(folder):
            raise BadInput(f"{folder} already exists: choose another --out")
        with files.owning(folder):
            yield Store(folder)


def write_results(folder: Path, results: Mapping[str, Any], others: Mapping[str, Any]) -> None:
    """`results.json` goes last, since it marks the folder as finished."""
    for name, content in others.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            files.write_atomically(folder / name, content)
    files.write_atomically(folder / RESULTS, json.dumps(results, indent=1, allow_nan=False) + "\n")


def read_results(path: str | Path) -> dict[str, Any]:
    """Load the results of a tournament, a benchmark, a study or a sweep, and check their format.

    Args:
        path: A ``results.json``, or the folder that holds one.

    Returns:
        What the file holds.
    """
    file = Path(path, RESULTS) if Path(path).is_dir() else Path(path)
    text = read_text(file, LARGEST_RESULTS)
    try:
        results = parse_json(text)
        if not isinstance(results, dict):
            raise BadInput("it is not a JSON object")
        check_format("it", results.get("format"), FORMAT)
    except BadInput as error:
        raise BadInput(f"cannot read {file}: {error}") from None
    return results
