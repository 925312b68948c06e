"""A file of deals to imitate: checked once, then packed on disk, so it need not fit in memory."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from agents.learning.demonstrations import Demonstrations
from envs import BadInput, Game, States, get_game
from envs.checks.errors import brief
from envs.core.fingerprint import LOG_WORD, SETUP_WORDS
from envs.engine.options import Rules
from envs.engine.state import State
from envs.native.arrays import BoolArray
from envs.records.deal_files import placed, player_name, read_deals, require_game
from envs.records.deals import state_known_to
from kkota import files, terminal
from kkota.training.config import Config

HELD_OUT_ONE_IN = 10
MOST_HELD_OUT = 400  # deals
DEALT_WORDS = slice(1, 5)  # of a fingerprint
MOST_NAMES = 12  # in a message
_PLAYER = re.compile(r",\s*player\s*=", re.IGNORECASE)


def source_of(text: str) -> tuple[str, str | None]:
    """The file and the player, from `FILE[,player=NAME]`."""
    path, *player = [text] if os.path.exists(text) else _PLAYER.split(text, 1)
    return path, player[0] if player else None


class Dataset:
    def __init__(self, source: str, game: Game, scratch: BinaryIO, show: terminal.Update) -> None:
        self.path, player = source_of(source)
        self.game, self._scratch = game, scratch
        fields = [("state", np.int64, game.state_size), ("seats", np.bool_, game.seats)]
        self._record = np.dtype([*fields, ("hands_known", np.bool_)])
        self.size, self.rule_sets, digest = 0, set[Rules](), hashlib.sha256()
        held_out, held_cards = list[bytes](), set[int]()
        for state, packed in self._packed(player):
            words = game.fingerprint(state)
            counted = np.r_[state.steps, words[LOG_WORD:]].astype(np.int32)
            digest.update(
                words[:SETUP_WORDS].tobytes() + counted.tobytes() + packed[state.row.nbytes :]
            )
            cards = int.from_bytes(hashlib.sha256(words[DEALT_WORDS].tobytes()).digest()[:8])
            # By the cards, since a tournament's file has each deal in several seatings.
            if cards % HELD_OUT_ONE_IN == 0 and len(held_out) < MOST_HELD_OUT:
                held_cards.add(cards)
                held_out.append(packed)
            elif cards not in held_cards:
                with files.writing(Path(tempfile.gettempdir())):
                    scratch.write(packed)
                self.size += 1
                if self.size % 5000 == 0:
                    show(0, f"read {self.size:,} deals")
        if not self.size:  # too few to spare any
            scratch.writelines(held_out)
            self.size, held_out = len(held_out), []
        self.digest = digest.hexdigest()
        self.held_out = self._unpacked(held_out) if held_out else None

    @property
    def shared_rules(self) -> dict[str, Any]:
        """The options that every deal has."""
        first, *others = (self.game.changed_rules(rules).items() for rules in self.rule_sets)
        return {key: value for key, value in first if all((key, value) in one for one in others)}

    def sample(self, count: int, random: np.random.Generator, drawn: int = 0) -> Demonstrations:
        """`drawn` is how many deals the run has learned from."""
        records = []
        for index in random.integers(self.size, size=count).tolist():
            self._scratch.seek(index * self._record.itemsize)
            records.append(self._scratch.read(self._record.itemsize))
        return replace(self._unpacked(records), passes=drawn / self.size)

    def _packed(self, player: str | None) -> Iterator[tuple[State, bytes]]:
        """Each deal with a choice to learn from: its last state, and its record."""
        names, useful = dict[str, None](), 0
        for deal in read_deals(self.path):
            with placed(deal):
                seats, state = self._read(deal, player)
            if player is not None and len(names) < MOST_NAMES:
                names |= dict.fromkeys(map(str, deal.get("players") or ()))
            if len(States(self.game, state.row[None]).choices(seats)[0]):
                useful += 1
                self.rule_sets.add(self.game.rules_of(state))
                record = state.row, seats, None not in deal["hands"]
                yield state, np.array(record, self._record).tobytes()
        if not useful and player is not None:
            known = ", ".join(map(brief, names)) or 'no "players" at all'
            raise BadInput(f"{self.path} has no choice by {brief(player)}; it names {known}")
        if not useful:
            raise BadInput(f"{self.path} has no choice to imitate, by a seat whose hand is given")

    def _read(self, deal: dict[str, Any], player: str | None) -> tuple[BoolArray, State]:
        game, players = self.game, deal.get("players")
        require_game(deal, game)
        seats = np.array([hand is not None for hand in game.hands_given(deal)])
        if player is not None:
            players = [None] * game.seats if players is None else players
            if not isinstance(players, list) or len(players) != game.seats:
                raise BadInput(f"players must be a list of {game.seats} names, one for each seat")
            seats &= [
                name is not None and player_name(name) == player_name(player) for name in players
            ]
        return seats, state_known_to(deal, np.flatnonzero(seats).tolist())

    def _unpacked(self, packed: Sequence[bytes]) -> Demonstrations:
        records = np.frombuffer(b"".join(packed), self._record)
        states, seats, hands_known = (records[name].copy() for name in self._record.names or ())
        return Demonstrations(states, seats, hands_known)


@contextmanager
def opened_dataset(config: Config, verbose: bool) -> Iterator[Dataset]:
    with tempfile.TemporaryFile(prefix="kkota-") as scratch:
        with terminal.progress(verbose) as show:
            game = get_game(config.game).versions()[-1]  # which reads the deals of all
            dataset = Dataset(str(config.imitate), game, scratch, show)
        if verbose:
            held = len(dataset.held_out.states) if dataset.held_out else 0
            terminal.say(f"Imitating {dataset.size:,} deals, with {held:,} more held out.")
        yield dataset


def with_rules_of(dataset: Dataset, config: Config) -> Config:
    """A deal is learned under its own rules. Unless told otherwise, the curves follow the deals."""
    given = config.rules or config.rule_mix
    return config if given else config.model_copy(update={"rules": dataset.shared_rules})
