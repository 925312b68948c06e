"""A named agent in a process of its own, where a hang, an exit or a print harms nobody else.

`agents.naming.host` is the other end. Each message is a pickle, after its length.
"""

import math
import mmap
import os
import pickle
import struct
import sys
import tempfile
import time
import weakref
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from agents.outside import ledger
from agents.outside.adapter import OutsideAgent, too_slow
from agents.outside.checking import Misplay
from agents.outside.hashing import Watched
from agents.outside.process import MOVE_SECONDS, Process, ProcessFault
from agents.outside.surroundings import Surroundings
from agents.player import Player, Seed
from envs import BadInput, Decisions, Game
from envs.checks.errors import brief
from envs.core.decisions import Supposed
from envs.native.arrays import Int64Array

SECONDS_TO_MAKE = 60.0  # imports and weights take far longer than a move
LEAST_SECONDS_TO_MAKE = 20.0
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
SLOW_BATCH = " (that was a batch: with --move-seconds, each is one move)"
LENGTH = struct.Struct("Q")
# What the child is doing, in memory that we share, so that it is known after a crash too.
DEADLINE, DEAL, DECISIONS = range(3)  # no decisions means that it is loading or making the agent
# Collecting garbage among the imports, and again at the exit, would take a quarter of the time.
_START = """import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]
from agents.naming.host import main; main()"""


class Facts(NamedTuple):
    """What the first process found. The later ones play its snapshot, whatever the files hold."""

    snapshot: bytes
    digest: str | None
    texts: list[bytes]  # of a class
    watched: Watched
    methods: set[str]


def shared_clock(path: str) -> Any:
    with open(path, "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


def _packed(decisions: Decisions) -> tuple[int, bool, bytes, bytes]:
    """Arrays travel as bytes, which takes a fraction of the time."""
    # Most of a state is the empty end of its log.
    words = decisions.game.state_class.log.start + (decisions.history_lengths.max() + 1) // 2
    deals, infos = decisions.deals.astype(np.int64), decisions.information_states[:, :words]
    return decisions.game.version, type(decisions) is Supposed, deals.tobytes(), infos.tobytes()


class ChildAgent(OutsideAgent):
    """Its process starts when it is needed, and again after `close` or a fault."""

    _in_series = False

    def __init__(
        self, name: str, settings: Mapping[str, Any], game: Game, move_seconds: float | None
    ) -> None:
        self.name, self.settings, self.game = name, dict(settings), game
        self.surroundings = Surroundings(self.settings.pop("pass_env", ""))
        self.surroundings.holds = True
        self.move_seconds, self.singly = move_seconds or MOVE_SECONDS, move_seconds is not None
        making = move_seconds and max(LEAST_SECONDS_TO_MAKE, 10 * move_seconds)
        self._seconds_to_make, self.portable = making or SECONDS_TO_MAKE, True
        self._path = [os.path.abspath(entry) for entry in sys.path]
        self._facts: Facts | None = None
        self.__setstate__({})
        Player.__init__(self)
        self._facts = facts = self._call("facts")
        self.digest, self.texts, self.files = facts.digest, facts.texts, facts.watched.files

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_running": None, "_ledger": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._running: list[Process] = []
        self._ledger: ledger.Ledger | None = None
        weakref.finalize(self, _close_all, self._running)

    def close(self) -> None:
        _close_all(self._running)

    def reseed(self, seed: Seed, of_globals: np.random.SeedSequence | None = None) -> None:
        self._seeds, self._has_seeds = (seed, of_globals, self.renews), False

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        self._call("check_rules", rules)

    def unseen_rules(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self._call("unseen_rules", rules))

    def instance(self, seat: int) -> Any:
        """A stand-in, with those of the optional methods that the agent has."""
        methods = self._facts.methods if self._facts else ()
        return SimpleNamespace(**{m: partial(self._call, "method", seat, m) for m in methods})

    def start_tables(self, count: int) -> None:
        self._in_series = True
        self._played("start_tables", count)

    def end_deals(self, finished: Decisions) -> None:
        if finished:
            self._played("on_decisions", "end_deals", self.singly, *_packed(finished))

    def choose(self, decisions: Decisions) -> Int64Array:
        try:
            moves = self._played("on_decisions", "choose", self.singly, *_packed(decisions))
            return np.frombuffer(moves, np.int64)
        except Misplay as error:
            if isinstance(error, _InBatch) and not self._in_series:  # or its memory is lost
                # One move at a time finds the deal, or shows that only the batch was long.
                self.singly = True
                found = self.choose(decisions)
                if error.late:
                    return found
            late = isinstance(error, _InBatch) and error.late
            # Its deal is an earlier batch's, if it ended between two.
            deal = error.deal if error.deal in decisions.deals.tolist() else None
            raise Misplay(str(error) + SLOW_BATCH * late, deal) from None

    def _played(self, *request: Any) -> Any:
        self.surroundings.release()
        try:
            return self._call(*request)
        except BadInput as error:
            raise (
                error if isinstance(error, Misplay) else Misplay(f"failed: {error}", None)
            ) from None

    def _call(self, *request: Any) -> Any:
        if self._facts and (change := self._facts.watched.change()):
            raise Misplay(change, None)
        try:
            if not self._running:
                self._start()
            if not self._has_seeds:
                self._exchange("seed", *self._seeds)
            if (kept := ledger.current()) is not self._ledger:
                self._exchange("use_ledger", kept)
            self._has_seeds, self._ledger = True, kept
            return self._exchange(*request)
        except BaseException as error:
            if not isinstance(error, BadInput):  # after an interrupt, an answer is still to come
                _close_all(self._running, 0)
            raise

    def _start(self) -> None:
        handle, path = tempfile.mkstemp(prefix="kkota-")
        with open(handle, "wb") as file:
            file.write(struct.pack("3d", math.inf, 0, 0))
        try:
            paths = dict.fromkeys([*self._path, *sys.path])  # a Ray node has its own
            command = [sys.executable, "-c", _START, path, *paths]
            environment = self.surroundings.for_class() | ONE_THREAD
            self._running.append(
                Process(command, environment, self.surroundings, shared_clock(path))
            )
            self._has_seeds, self._ledger = False, None
            limits = self.move_seconds, self._seconds_to_make
            snapshot = self._facts and self._facts.snapshot
            self._exchange("load", self.name, self.settings, self.game, limits, snapshot)
        except ProcessFault as fault:
            raise Misplay(str(fault), None) from None
        except BadInput:
            self.close()
            raise
        finally:
            with suppress(OSError):
                os.unlink(path)

    def _exchange(self, *request: Any) -> Any:
        process, message = self._running[0], pickle.dumps(request, 5)
        if request[0] != "load":  # from its first line on, the child renews it
            process.deadline[DEADLINE] = time.monotonic() + self._seconds_to_make
        process.write(LENGTH.pack(len(message)) + message)
        reply = bytearray()
        while len(reply) < LENGTH.size or len(reply) < LENGTH.size + LENGTH.unpack_from(reply)[0]:
            if not (part := process.read()):
                raise self._fault(self._running.pop())
            reply += part
        process.deadline[DEADLINE] = math.inf
        answer, error, counts = pickle.loads(reply[LENGTH.size :])
        if counts and self._ledger:
            self._ledger.answers.add(counts)
        if error is not None:
            error.args = (self.surroundings.redacted(str(error)),)
            raise error
        return answer

    def _fault(self, process: Process) -> BadInput:
        assert self.move_seconds
        deal, count, late = int(process.deadline[DEAL]), process.deadline[DECISIONS], process.late
        if count == 0:
            slow = f"took more than {self._seconds_to_make:g} seconds"
            return BadInput(
                f"making {brief(self.name, 200)} {process.fault(slow if late else None)}"
            )
        cause = str(process.fault(too_slow(self.move_seconds) if late else None))
        return _InBatch(cause, deal, late) if count > 1 else Misplay(cause, deal)


class _InBatch(Misplay):
    def __init__(self, cause: str, deal: int, late: bool) -> None:
        super().__init__(cause, deal)
        self.late = late


def _close_all(running: list[Process], *seconds: float) -> None:
    while running:
        running.pop().close(*seconds)
