"""The child process of a named agent. `agents.outside.child` is the other end."""

import gc
import math
import os
import pickle
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from numba.core import event

from agents.naming.kinds import kind_of
from agents.naming.loading import check_game, load_checked
from agents.outside import ledger
from agents.outside.adapter import OutsideAgent
from agents.outside.checking import Misplay, plain_value
from agents.outside.child import DEADLINE, DEAL, DECISIONS, LENGTH, Facts, shared_clock
from agents.outside.hashing import Watched, digest_of
from agents.outside.importing import find_code, instantiate, modules_in, split_name
from agents.outside.process import SECONDS_TO_START, stay_awake_for
from agents.outside.seeding import seed_globals
from agents.player import Player, latest_defined
from envs import BadInput, Batch, Decisions, Game
from envs.checks.tracebacks import describe_exception, is_users
from envs.core.decisions import Supposed
from envs.native.arrays import Int64Array

METHODS = ("policy", "value", "belief", "beliefs", "logits")


class Host(OutsideAgent, event.Listener):
    """Each request is a call of one of its methods."""

    def __init__(self, clock: Any) -> None:
        super().__init__(self._made)
        self._clock, self._grace = clock, SECONDS_TO_START
        self._compiling: list[float] = []

    # Compiling a kernel can take minutes, and happens once on a machine.

    def on_start(self, _: object) -> None:
        self._compiling.append(self._clock[DEADLINE] - time.monotonic())
        self._clock[DEADLINE] = math.inf

    def on_end(self, _: object) -> None:
        self._clock[DEADLINE] = time.monotonic() + self._compiling.pop()

    def _allow(self, seconds: float, decisions: int = 0) -> None:
        self._clock[DEADLINE], self._clock[DECISIONS] = time.monotonic() + seconds, decisions

    def timed(self, call: Callable[[], Any], deals: list[int]) -> Any:
        self._clock[DEAL] = deals[0]
        self._allow(self._seconds + self._grace, len(deals))
        answer, self._grace = call(), 0
        self._allow(self._seconds_to_make, 1)
        return answer

    def load(
        self,
        name: str,
        settings: dict[str, Any],
        game: Game,
        limits: tuple[float, float],
        snapshot: bytes | None,
    ) -> None:
        self._seconds, self._seconds_to_make = limits
        Batch(game, 1, 0).pending().views()  # loading the kernels is not the agent's time
        gc.freeze()
        gc.enable()
        self._allow(self._seconds_to_make)
        self._settings, self._game, self._data = settings, game, list[Path]()
        seed_globals(np.random.SeedSequence(0))
        if (file := split_name(name)[0]).lower().endswith(".py"):  # before the caller's folders
            paths = [str(Path(file).resolve().parent), *sys.path]
            sys.path[:] = sorted(paths, key=lambda entry: is_users(os.path.join(entry, "_")))
        if snapshot:
            self._found = pickle.loads(snapshot)
        elif not kind_of(name, game)[0].is_class:
            self._found = load_checked(name, settings, game)
        else:
            opened = _watch_opens()
            self._found = find_code(name)
            check_game(self.instance(0), name, game)
            self._data = self._files_read(dict(opened))

    def _made(self) -> Any:
        self._allow(self._seconds_to_make)
        found = self._found
        return found if isinstance(found, Player) else instantiate(found, self._settings)

    def _on_arrays(self, player: Player, decisions: Decisions) -> Int64Array:
        self._allow(math.inf if player.move_seconds else self._seconds_to_make, 1)
        return super()._on_arrays(player, decisions)

    def _files_read(self, opened: Mapping[Path, bool]) -> list[Path]:
        """The modules that no import statement names, the data, and the files of its settings."""
        source = self._found.scope
        files = list(modules_in(source.folder).values())
        for path, written in opened.items():
            # The system's own files, as in /proc, give their size as 0.
            is_data = path.is_file() and path.stat().st_size > 0 and not written
            is_code = path.suffix in (".py", ".pyc", ".nbi", ".nbc", ".kernel")
            if is_data and not is_code and path.parts[1] not in ("sys", "etc"):
                files += [path] * is_users(str(path))
        values = (value for value in self._settings.values() if isinstance(value, str))
        files += [Path(value).resolve() for value in values if os.path.isfile(value)]
        return [f for f in dict.fromkeys(files) if f not in source.sources and f.suffix != ".log"]

    def facts(self) -> Facts:
        agent, found = self.instance(0), self._found
        methods = {name for name in METHODS if callable(getattr(agent, name, None))}
        if not isinstance(agent, Player) or latest_defined(agent, "beliefs", "belief") == "belief":
            methods -= {"beliefs"}
        if isinstance(found, Player):
            return Facts(cloudpickle.dumps(found), found.digest, [], Watched(), methods)
        texts, methods = list(found.scope.sources.values()), methods - {"logits"}
        digest = digest_of([*texts, *self._data])
        return Facts(cloudpickle.dumps(found), digest, texts, Watched(self._data), methods)

    def seed(self, own: Any, of_globals: np.random.SeedSequence | None, renews: bool) -> None:
        is_sequence = isinstance(own, np.random.SeedSequence)
        seed_globals(of_globals or (own if is_sequence else np.random.SeedSequence(own)))
        self.renews = renews
        self.reseed(own)

    def use_ledger(self, kept: ledger.Ledger | None) -> None:
        ledger.use(kept)

    def on_decisions(
        self, method: str, singly: bool, version: int, is_supposed: bool, deals: bytes, infos: bytes
    ) -> bytes | None:
        places, self.singly = np.frombuffer(deals, np.int64), singly
        game, starts = self._game.versions()[version], np.frombuffer(infos, np.int64)
        rows = np.zeros((len(places), game.state_size), np.int64)
        rows[:, : len(starts) // len(places)] = starts.reshape(len(places), -1)
        moves = getattr(self, method)((Supposed if is_supposed else Decisions)(game, rows, places))
        return moves.tobytes() if method == "choose" else None

    def method(self, seat: int, name: str, argument: Any) -> Any:
        """Its answer is made plain, since the parent cannot import the user's classes."""
        call = getattr(self.instance(seat), name)
        try:
            answer = self.timed(lambda: call(argument), [0])
            if name == "value":
                return plain_value(answer)
            if name == "belief":
                return [float(answer[seat]) for seat in range(len(answer))]
            if name == "policy":
                pairs = dict(answer or {}).items()
                return {k if isinstance(k, str) else int(k): float(v) for k, v in pairs}
            return np.asarray(answer)
        except Exception as error:
            raise BadInput(f"the agent raised {describe_exception(error)}") from None


def _watch_opens() -> dict[Path, bool]:
    """The files that Python opens from now on, and whether it may write to each."""
    opened: dict[Path, bool] = {}

    def note(name: str, arguments: tuple[Any, ...]) -> None:
        if name == "open" and isinstance(arguments[0], str | os.PathLike) and len(opened) < 100_000:
            path = Path(os.path.abspath(arguments[0]))
            opened[path] = opened.get(path, False) or bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))

    sys.addaudithook(note)
    return opened


def main() -> None:
    # The agent's own input is empty, and what it prints goes with its errors.
    requests, replies = os.fdopen(os.dup(0), "rb", 1 << 16), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    host, sys.argv = Host(shared_clock(sys.argv[1])), ["kkota"]
    event.register("numba:compile", host)

    while head := requests.read(LENGTH.size):
        name, *arguments = pickle.loads(requests.read(*LENGTH.unpack(head)))
        answer = failure = None
        try:
            answer = getattr(host, name)(*arguments)
        except BadInput as error:
            failure = error if isinstance(error, Misplay) else BadInput(str(error))
        except BaseException as error:
            failure = BadInput(f"raised {describe_exception(error)}")
        kept = ledger.current()
        reply = pickle.dumps((answer, failure, kept and kept.take_answers()))
        replies.write(LENGTH.pack(len(reply)) + reply)
        replies.flush()
        stay_awake_for(requests)
