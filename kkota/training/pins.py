"""What a run or a sweep trains with, so that it never goes on with anything else."""

import copy
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from agents.learning.settings import called
from agents.naming import names
from agents.naming.kinds import AGENT_FILE
from agents.outside.hashing import digest_of
from envs import BadInput, get_game
from envs.checks.textfiles import open_text, read_text
from kkota import files
from kkota.training.config import Config
from kkota.training.dataset import source_of
from kkota.training.fingerprints import data_files, hash_of_code, hash_of_moves
from kkota.training.folder import EARLIER, PINS
from kkota.training.objects import Objects
from kkota.training.places import Places, is_code
from kkota.training.start import Ingredients, network_file

COPIES = "pinned"
LARGEST_PINS = 64 << 20
OUR_MODULES = ("agents:", "agents.")

# By what it is and how it was hashed, as in "the reward: files", and then by file.
Hashes = dict[str, dict[str, str | None]]


@dataclass
class Pins:
    home: str = field(default_factory=os.getcwd)  # the working folder that its paths start from
    hashes: Hashes = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A folder of release 2 has none, and gains them as it goes on."""
        if not (path := folder / PINS).exists():
            return cls()
        try:
            return TypeAdapter(cls).validate_python(json.loads(read_text(path, LARGEST_PINS)))
        except (ValueError, RecursionError):
            raise BadInput(f"{path} is damaged: delete it to go on with today's files") from None

    def write(self, folder: Path) -> None:
        files.write_atomically(folder / PINS, json.dumps(vars(self), indent=1) + "\n")

    def places(self, folder: Path) -> Places:
        """The folders around it serve if the project has moved, or recorded no home."""
        folder = folder.resolve()
        return Places([Path(self.home), Path.cwd(), *folder.parents], folder / COPIES)

    def refuse_changes(self, now: Hashes, folder: Path, advice: str) -> None:
        for key, hashes in now.items():
            then = self.hashes.get(key, {})
            # By content, since a file may move. One that was imported late may be on one side only.
            new = [file for file, digest in hashes.items() if digest not in then.values()]
            if new and not set(then.values()) <= set(hashes.values()):
                raise BadInput(
                    f"{key.rpartition(': ')[0]} has changed since {folder} began"
                    f" ({'; '.join(new)}). Put that back, or {advice}"
                )

    def _add(self, now: Hashes) -> None:
        """Earlier hashes stay: an object that keeps a tally is itself before a run and after it."""
        for key, hashes in now.items():
            known = self.hashes.setdefault(key, {})
            for file, digest in hashes.items():
                if digest not in known.values():
                    known[f"{file}, later" if file in known else file] = digest

    @contextmanager
    def holding(self, folder: Path, afterwards: Callable[[], Hashes]) -> Iterator[None]:
        """Around the training. What fails in it is to be mended, and so loses its pins."""
        self.write(folder)
        written, cause = copy.deepcopy(self.hashes), ""
        try:
            yield
        except BadInput as failure:
            cause = str(failure)
            raise
        finally:
            self._add(afterwards())
            self.hashes = {
                k: v for k, v in self.hashes.items() if k.rpartition(": ")[0] not in cause
            }
            if self.hashes != written:
                self.write(folder)


def file_hashes(config: Config, loaded: Ingredients) -> Hashes:
    """Of the parts and the pool, as they were loaded."""
    hashes: Hashes = {}
    for part in loaded.users_parts:
        is_ours = part.name.startswith(OUR_MODULES)
        texts = {} if is_ours else dict(getattr(part.origin, "sources", {}))
        data = [Path(v) for v in part.keywords.values() if isinstance(v, str) and os.path.isfile(v)]
        contents = texts | {file: file for file in data}
        hashes[f"the {part.role}: files"] = {str(k): digest_of([v]) for k, v in contents.items()}
    for (key, name), player in zip(config.agents, loaded.setup.players, strict=True):
        if player.digest:
            file = f"{names.parse(name).name}, or a file that it reads"
            hashes[f"{called(key, name)}: files"] = {file: player.digest}
    return hashes


def behaviour_hashes(
    config: Config, objects: Objects, loaded: Ingredients, only_objects: bool = False
) -> Hashes:
    """They cover Python objects, which have no file, and what code has read from elsewhere."""
    hashes: Hashes = {}
    for part in loaded.users_parts:
        keywords = {
            k: v for k, v in part.keywords.items() if not isinstance(v, str)
        }  # the name has those
        hashes[f"the {part.role}: code in {sys.implementation.cache_tag}"] = {
            f"the code of {part.name}, or a value that it uses": hash_of_code([part.code, keywords])
        }
        if not only_objects:
            folders = {Path.cwd(), *(file.parent for file in getattr(part.origin, "sources", ()))}
            data = sorted(data_files([part.code, dict(part.keywords)], folders))
            hashes[f"the {part.role}: data"] = {str(file): digest_of([file]) for file in data}
    for (key, name), player in zip(config.agents, loaded.setup.players, strict=True):
        asks = objects.get(name) is not None or (
            not only_objects and is_code(objects.resolve(name))
        )
        if asks and (digest := hash_of_moves(player, get_game(config.game), config)):
            hashes[f"{called(key, name)}: moves"] = {"it makes other moves": digest}
    return hashes


def start_hashes(config: Config, objects: Objects) -> Hashes:
    """Of what each new run of a sweep reads before it has a checkpoint."""
    hashes: Hashes = {}
    if name := config.start_from:
        file = None if objects.get(name) else _weights_of(objects.places.agent(name), config)
        digest = digest_of([file]) if file else hash_of_code(objects.get(name).network.state_dict())
        hashes["the agent to start from: files"] = {str(file or name): digest}
    if config.imitate:
        file = Path(source_of(objects.places.original("imitate", config.imitate))[0])
        with open_text(file):  # which says why it cannot be read
            hashes["the file to imitate: files"] = {str(file): digest_of([file])}
    return hashes


def _weights_of(name: str, config: Config) -> Path | None:
    return network_file(name, get_game(config.game))


def agents_of_runs(config: Config, objects: Objects, *others: str) -> dict[str, bytes]:
    """The files of `config.agents`, or of `others`, that a run may yet replace or drop."""
    named = [*(name for _, name in config.agents), *others]
    named = [name for name in named if objects.get(name) is None]
    found = {name: _weights_of(objects.places.agent(name), config) for name in named}
    return {
        name: file.read_bytes()
        for name, file in found.items()
        if file and (file.name == AGENT_FILE or file.parent.name == EARLIER)
    }


def keep_copies(agents: Mapping[str, bytes], places: Places, folder: Path) -> None:
    places.copies = folder.absolute() / COPIES
    for name, content in agents.items():
        if file := places.copy_of(name):
            with files.writing(file):
                file.parent.mkdir(exist_ok=True)
            files.write_atomically(file, content)


def outdated_copies(config: Config, places: Places) -> Iterator[str]:
    """A line for each agent that is no longer what its name means today."""
    for name in filter(None, (*(name for _, name in config.agents), config.start_from)):
        if (kept := places.copy_of(name)) and kept.is_file():
            try:
                file = _weights_of(places.original("opponents", name), config)
            except BadInput:
                file = None
            if file is None or file.read_bytes() != kept.read_bytes():
                yield f"{name} has changed. Training goes on with its earlier agent, {kept}."
