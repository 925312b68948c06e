"""A results folder, which keeps each finished chunk so that an interrupted job can go on."""

import io
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from envs import BadInput
from envs.checks.textfiles import check_format, parse_json, read_text
from envs.native.arrays import Int64Array
from kkota import files, terminal

FORMAT = 1
RESULTS, UNFINISHED, PLAN, FAILURE = "results.json", "unfinished", "plan.json", "failure.json"
SCORES = "scores"  # a finished tournament's chunks
ANSWERS = "answers"  # text agents' ledgers, until the job ends
LARGEST_RESULTS = 64 << 20

Chunk = TypeVar("Chunk")
Results = dict[str, Any]  # as in results.json


class NewFolder(NamedTuple):
    parent: Path


Out = str | Path | NewFolder | bool | None  # True for a new one in results/; None to keep nothing


def anchored(out: Out) -> Out:
    """Call it before any agent is loaded, since one may change the working folder."""
    if isinstance(out, str | os.PathLike):
        return Path(os.path.abspath(out))
    return NewFolder(Path("results").absolute()) if out is True else out


class Store:
    def __init__(self, folder: Path, kept: bool, earlier: Path | None = None) -> None:
        self.folder, self.kept, self.earlier = folder, kept, earlier
        for name in (UNFINISHED, ANSWERS):
            (folder / name).mkdir(exist_ok=True)
        self._places = [folder / UNFINISHED, *(f / SCORES for f in (folder, earlier) if f)]

    def _path(self, key: str) -> Path:
        paths = [place / f"{key}.npz" for place in self._places]
        return next(filter(Path.exists, paths), paths[0])

    def has(self, key: str, chunk_class: type[Any]) -> bool:
        """A damaged or outdated chunk counts as missing, and is played again."""
        try:
            with zipfile.ZipFile(self._path(key)) as dataset:
                names = {f"{name}.npy" for name in (ANSWERS, *_names_of(chunk_class))}
                return set(dataset.namelist()) == names and dataset.testzip() is None
        except Exception:  # a damaged dataset can raise nearly anything
            return False

    def count(self) -> int:
        return sum(1 for _ in os.scandir(self.folder / UNFINISHED))

    def put(self, key: str, chunk: Any, answers: Int64Array) -> None:
        content = io.BytesIO()
        np.savez_compressed(content, **(vars(chunk) | {ANSWERS: answers}))
        files.write_atomically(self.folder / UNFINISHED / f"{key}.npz", content.getvalue())

    def get(self, key: str, chunk_class: type[Chunk]) -> Chunk:
        with np.load(self._path(key), allow_pickle=False) as arrays:
            return chunk_class(**{name: arrays[name] for name in _names_of(chunk_class)})

    def answers(self, key: str) -> Int64Array:
        with np.load(self._path(key), allow_pickle=False) as arrays:
            return np.asarray(arrays[ANSWERS])

    def finish(
        self, results: Mapping[str, Any], others: Mapping[str, Any], keys: Iterable[str]
    ) -> None:
        """The chunks of `keys` stay. Until the new results are whole, nothing is deleted."""
        scores, wanted = self.folder / SCORES, set()
        with files.writing(scores):
            for path in map(self._path, keys):
                scores.mkdir(exist_ok=True)
                wanted.add(path.name)
                if path.parent != scores:
                    own = path.parent == self.folder / UNFINISHED
                    (os.replace if own else shutil.copyfile)(path, scores / path.name)
        write_results(self.folder, results, others)
        for path in scores.glob("*.npz"):
            if path.name not in wanted:
                path.unlink()
        for name in (UNFINISHED, ANSWERS):
            shutil.rmtree(self.folder / name)
        (self.folder / FAILURE).unlink(missing_ok=True)

    def out_flag(self) -> str:
        return "" if self.folder == self.earlier else f" with --out {terminal.quoted(self.folder)}"


def _names_of(chunk_class: type[Any]) -> list[str]:
    return [field.name for field in fields(chunk_class)]


def _check_usable(folder: Path, plan: Mapping[str, Any], earlier: Path | None) -> None:
    if folder == earlier:
        return
    if (folder / RESULTS).exists():
        raise BadInput(f"{folder} already holds results: choose another --out")
    if (folder / PLAN).is_file():
        saved = parse_json(read_text(folder / PLAN))
        check_format(str(folder / PLAN), isinstance(saved, dict) and saved.get("format"), FORMAT)
        for key, value in plan.items():
            if saved.get(key) != value:
                raise BadInput(
                    f"{folder} holds an unfinished job with other {key}: choose another --out"
                )
    elif not files.is_unused(folder):
        raise BadInput(f"{folder} already exists: choose another --out")


@contextmanager
def opened(out: Out, plan: Mapping[str, Any], earlier: Path | None) -> Iterator[Store]:
    """`plan` is what must be the same for a job to go on in an unfinished folder."""
    if out is None or out is False:
        with tempfile.TemporaryDirectory(prefix="kkota-") as temporary:
            yield Store(Path(temporary), False, earlier)
        return
    assert not isinstance(out, str | bool), "the caller anchors it"
    folder = files.new_folder(out.parent, plan["game"]) if isinstance(out, NewFolder) else out
    _check_usable(folder, plan, earlier)
    with files.owning(folder):
        _check_usable(folder, plan, earlier)  # another process may have come and gone in between
        files.write_atomically(folder / PLAN, json.dumps({"format": FORMAT, **plan}))
        yield Store(folder, True, earlier)
        (folder / PLAN).unlink()


def write_results(folder: Path, results: Mapping[str, Any], others: Mapping[str, Any]) -> None:
    """`results.json` goes last, since it marks the folder as finished."""
    for name, content in others.items():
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
