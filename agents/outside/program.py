"""`exec:`, a program in any language. docs/agents.md has the protocol."""

import json
import math
import os
import shlex
import shutil
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from agents.outside.adapter import checked_move, too_slow
from agents.outside.checking import Misplay
from agents.outside.hashing import Watched
from agents.outside.process import MOVE_SECONDS, POSIX, SECONDS_TO_START, Process, ProcessFault
from agents.outside.surroundings import Surroundings
from agents.player import Player
from envs import BadInput, Decisions
from envs.checks.errors import brief, whole_number
from envs.checks.textfiles import parse_json
from envs.native.arrays import Int64Array
from kkota import migrations

MOST_COPIES = 256
LONGEST_ANSWER = 1 << 16  # bytes
# A program may write to such a file itself, so only its moves can show that it has changed.
TEXT_SUFFIXES = (".txt", ".json", ".jsonl", ".csv", ".tsv", ".out")
UNFLUSHED = " (does it flush its output?)"
NO_EVENTS = 'The program {} did not answer "start_series", so it plays each deal without events.'


def words_of(command: str) -> list[str]:
    """No shell runs it, so only quotes mean anything."""
    try:
        words = shlex.split(command if POSIX else command.replace("\\", "\\\\"))
    except ValueError as error:
        raise BadInput(f"cannot read the command {brief(command)}: {error}") from None
    if not words:
        raise BadInput("exec: needs a command, as in 'exec:node my_agent.js'")
    if not (program := shutil.which(words[0])):
        cause = "is not executable" if os.path.isfile(words[0]) else "was not found"
        raise BadInput(f"the program {brief(words[0])} {cause}")
    return [os.path.abspath(program), *words[1:]]


def files_of(command: str) -> list[Path]:
    named = (Path(word) for word in words_of(command) if os.path.isfile(word))
    return [file for file in named if file.suffix != ".log"]


class ProgramAgent(Player):
    """Its copies start at their first move, and again after `close`."""

    _has_events: bool | None = None  # unknown until its first series

    def __init__(
        self, command: str, copies: int = 1, seconds: float = MOVE_SECONDS, pass_env: object = ""
    ) -> None:
        super().__init__()
        self.command, self.surroundings = words_of(command), Surroundings(pass_env)
        self.copies, self.move_seconds = whole_number("copies", copies, 1, MOST_COPIES), seconds
        self.watched = Watched(f for f in files_of(command) if f.suffix not in TEXT_SUFFIXES)
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_running": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.program(state))
        self._running: dict[int, Process] = {}
        self._instances: dict[tuple[int, int], int] | None = None  # in a series, by table and seat
        weakref.finalize(self, _close_all, self._running)

    def close(self) -> None:
        _close_all(self._running)

    def start_tables(self, count: int) -> None:
        self.close()
        self._instances = None if self._has_events is False else {}

    def end_deals(self, finished: Decisions) -> None:
        if (instances := self._seat(finished)) is not None:
            views, tables = finished.views(), finished.deals.tolist()
            for instance, view, table in zip(instances, views, tables, strict=True):
                self._tell("end_deal", instance, view.to_dict(), table)

    def _seat(self, decisions: Decisions) -> list[int] | None:
        """In a series, the number of each decision's instance. A new one is started."""
        if self._instances is None:
            return None
        places = list(zip(decisions.deals.tolist(), decisions.seats.tolist(), strict=True))
        for place in places:
            if place not in self._instances:
                try:
                    self._tell("start_series", len(self._instances), {}, place[0])
                except Misplay as error:
                    if self._has_events or UNFLUSHED in str(error):
                        raise
                    # A program for single deals takes the line for a View, or fails on it.
                    self._has_events, self._instances = False, None
                    print(NO_EVENTS.format(brief(shlex.join(self.command), 200)), file=sys.stderr)
                    return None
                self._instances[place], self._has_events = len(self._instances), True
        return [self._instances[place] for place in places]

    def _tell(self, event: str, instance: int, view: dict[str, Any], table: int) -> None:
        line = {"event": event, "instance": instance, **view}
        try:
            if self._ask(instance % self.copies, line, table, "instance") != instance:
                raise Misplay(f"answered {event} with another instance than {instance}", table)
        except BaseException:
            self.close()
            raise

    def choose(self, decisions: Decisions) -> Int64Array:
        views, moves = decisions.views(), np.empty(len(decisions), np.int64)
        instances, failures = self._seat(decisions), list[BaseException]()

        def play_share(copy: int) -> None:
            try:
                for row, number in enumerate(instances or range(len(views))):
                    if number % self.copies == copy and not failures:
                        line = views[row].to_dict() | ({"instance": number} if instances else {})
                        answer = self._ask(copy, line, int(decisions.deals[row]), "move")
                        moves[row] = checked_move(decisions, row, views[row], answer)
            except BaseException as error:
                fail(error)

        def fail(error: BaseException) -> None:
            failures.append(error)
            for process in list(self._running.values()):  # or the other copies are waited for
                process.kill()

        with ThreadPoolExecutor(self.copies) as pool:
            try:
                others = pool.map(play_share, range(1, self.copies))
                play_share(0)
                list(others)
            except KeyboardInterrupt as error:
                fail(error)
        if change := self.watched.change():
            failures.insert(0, Misplay(change, None))
        if failures:
            self.close()
            raise failures[0]
        return moves

    def _ask(self, copy: int, message: dict[str, Any], deal: int, key: str) -> Any:
        try:
            line = self._exchange(copy, json.dumps(message).encode() + b"\n")
        except ProcessFault as fault:
            raise Misplay(str(fault), deal) from None
        text = self.surroundings.redacted(line.decode("utf-8-sig", "replace"))
        try:
            return parse_json(text)[key]
        except (BadInput, KeyError, TypeError):
            example = json.dumps({key: message.get(key, "pass")})
            raise Misplay(f"answered {brief(text)}, not a line like {example}", deal) from None

    def _exchange(self, copy: int, line: bytes) -> bytes:
        assert self.move_seconds
        grace = 0 if copy in self._running else SECONDS_TO_START
        if grace:
            around = self.surroundings
            self._running[copy] = Process(self.command, around.for_program(), around)
        process, answer = self._running[copy], b""
        if process.has_output():
            self._refuse_surplus(process, process.read())
        process.deadline[0] = time.monotonic() + self.move_seconds + grace
        process.write(line)
        while b"\n" not in answer.lstrip():
            if not (part := process.read()):
                late = too_slow(self.move_seconds) + UNFLUSHED
                raise process.fault(late if process.late else None)
            if len(answer := answer + part) > LONGEST_ANSWER:
                raise process.fault(f"wrote over {LONGEST_ANSWER:,} bytes for one move")
        process.deadline[0] = math.inf
        answer, _, surplus = answer.lstrip().partition(b"\n")
        self._refuse_surplus(process, surplus, answer + b"\n")
        return answer

    def _refuse_surplus(self, process: Process, surplus: bytes, answer: bytes = b"") -> None:
        """Or each later answer would go to the wrong position."""
        if surplus.strip():
            text = self.surroundings.redacted((answer + surplus).decode(errors="replace"))
            raise process.fault(f"wrote more than one line for a move: {text[:80]!r}")


def _close_all(running: dict[int, Process]) -> None:
    while running:
        running.popitem()[1].close()
