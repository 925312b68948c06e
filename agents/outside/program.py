"""`exec:`, a program in any language. docs/agents.md has the protocol."""

import json
import os
import shlex
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from agents.outside.adapter import checked_move
from agents.outside.checking import Misplay
from agents.outside.process import POSIX, Process, ProgramFault
from agents.player import Player
from envs import BadInput, Decisions
from envs.checks.errors import brief, whole_number
from envs.checks.textfiles import parse_json
from envs.native.arrays import Int64Array

MOVE_SECONDS = 30.0
MOST_COPIES = 256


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
    return [Path(word) for word in words_of(command) if os.path.isfile(word)]


class ProgramAgent(Player):
    """Its copies start at their first move, and again after `close`."""

    def __init__(self, command: str, copies: int = 1, seconds: float = MOVE_SECONDS) -> None:
        super().__init__()
        self.command, self.folder = words_of(command), Path.cwd()
        self.copies, self.move_seconds = whole_number("copies", copies, 1, MOST_COPIES), seconds
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_running": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._running: dict[int, Process] = {}
        weakref.finalize(self, _close_all, self._running)

    def close(self) -> None:
        _close_all(self._running)

    def choose(self, decisions: Decisions) -> Int64Array:
        views, moves = decisions.views(), np.empty(len(decisions), np.int64)
        failures: list[BaseException] = []

        def play_share(copy: int) -> None:
            for row in range(copy, len(views), self.copies):
                if failures:
                    return
                try:
                    answer = self._ask(copy, views[row].to_dict())
                    moves[row] = checked_move(decisions, row, views[row], answer)
                except ProgramFault as fault:
                    failures.append(Misplay(str(fault), int(decisions.deals[row])))
                except BaseException as error:
                    failures.append(error)

        with ThreadPoolExecutor(self.copies) as pool:
            pool.map(play_share, range(1, self.copies))
            play_share(0)
        if failures:
            self.close()
            raise failures[0]
        return moves

    def _ask(self, copy: int, view: dict[str, Any]) -> Any:
        if copy not in self._running:
            self._running[copy] = Process(self.command, self.folder)
        assert self.move_seconds
        line = self._running[copy].ask(json.dumps(view).encode(), self.move_seconds)
        text = line.decode("utf-8-sig", "replace")
        try:
            return parse_json(text)["move"]
        except (BadInput, KeyError, TypeError):
            raise ProgramFault(
                f'answered {brief(text)}, not a line like {{"move": "pass"}}'
            ) from None


def _close_all(running: dict[int, Process]) -> None:
    while running:
        running.popitem()[1].close()
