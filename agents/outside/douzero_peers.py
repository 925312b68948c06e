"""The agents of the `douzero` package, called as its own evaluation calls them."""

import os
import random
import threading
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from agents.outside.extras import need
from agents.player import Player, Seed, segment_argmax
from envs import BadInput, Decisions, get_game
from envs.engine.cards import count_of
from envs.engine.state import PASS, PLAY, logged_move, logged_phase, logged_seat, unseen_by
from envs.games.doudizhu.moves import DECK, RANKS, SEATS
from envs.games.doudizhu.state import DoudizhuState
from envs.native.arrays import Int64Array

POSITIONS = ("landlord", "landlord_down", "landlord_up")  # in the order of play
CARD_NUMBERS = (*range(3, 15), 17, 20, 30)
DECISIONS_AT_ONCE = 32  # for one call of a network
_GLOBAL_GENERATOR = threading.Lock()


def numbers_of(cards: int) -> list[int]:
    cards = int(cards)
    return [CARD_NUMBERS[rank] for rank in range(RANKS) for _ in range(count_of(cards, rank))]


class _Translator(Player):
    def __init__(self, seed: Seed = None) -> None:
        super().__init__(seed)
        self.game = get_game("doudizhu")
        self._cards = self.game.move_cards
        self._numbers: dict[int, list[int]] = {}

    def play_of(self, move: int) -> list[int]:
        """A new list each time, since the package's agents write into what they are given."""
        if move not in self._numbers:
            self._numbers[move] = numbers_of(int(self._cards[move]))
        return self._numbers[move].copy()

    def infoset(self, info: DoudizhuState, legal: list[int]) -> SimpleNamespace:
        """The fields of the package's `InfoSet` that a seat may know."""
        me, landlord = info.viewer, info.landlord
        position = {(landlord + place) % SEATS: name for place, name in enumerate(POSITIONS)}
        log = [entry for entry in info.log[: info.steps].tolist() if logged_phase(entry) == PLAY]
        steps = [(position[logged_seat(entry)], logged_move(entry)) for entry in log]
        if info.start_top > PASS:  # all that a position tells of the moves before it
            owner, waiting = info.start_top_seat, range(1, info.start_passes + 1)
            before = [(owner, info.start_top), *(((owner + n) % SEATS, PASS) for n in waiting)]
            steps = [(position[seat], move) for seat, move in before] + steps
        latest = {**dict.fromkeys(POSITIONS, PASS), **dict(steps)}
        last_two = [PASS, PASS, *(move for _, move in steps[-2:])][:-3:-1]
        return SimpleNamespace(
            player_position=position[me],
            player_hand_cards=numbers_of(info.hand[me]),
            other_hand_cards=numbers_of(unseen_by(info, me, DECK)),
            num_cards_left_dict={
                name: int(info.cards_left[seat]) for seat, name in position.items()
            },
            played_cards={name: numbers_of(info.played[seat]) for seat, name in position.items()},
            card_play_action_seq=[self.play_of(move) for _, move in steps],
            legal_actions=[self.play_of(move) for move in legal],
            last_move=self.play_of(max(info.top, PASS)),
            last_two_moves=[self.play_of(move) for move in last_two],
            last_move_dict={name: self.play_of(move) for name, move in latest.items()},
            last_pid=next((name for name, move in reversed(steps) if move != PASS), "landlord"),
            bomb_num=info.bombs,
        )


def _each(decisions: Decisions) -> list[tuple[DoudizhuState, list[int]]]:
    legal = np.split(decisions.moves, decisions.starts[1:-1])
    infos = map(DoudizhuState, decisions.information_states)
    return [(info, moves.tolist()) for info, moves in zip(infos, legal, strict=True)]


class RLCardAgent(_Translator):
    """The rule agent of the DouZero paper. It knows no auction, so it only opens the bidding."""

    def __init__(self, seed: Seed = None) -> None:
        super().__init__(seed)
        module = need("douzero.evaluation.rlcard_agent", "rlcard", "the agent rlcard")
        self._agents = {position: module.RLCardAgent(position) for position in POSITIONS}

    def choose(self, decisions: Decisions) -> Int64Array:
        # It falls back on Python's global generator: lend it ours, so that its seed decides.
        with _GLOBAL_GENERATOR:
            callers = random.getstate()
            random.seed(int(self.random.integers(2**63)))
            try:
                return np.array([self._choose(*each) for each in _each(decisions)], np.int64)
            finally:
                random.setstate(callers)

    def _choose(self, info: DoudizhuState, legal: list[int]) -> int:
        if info.phase != PLAY:
            return PASS if info.bid else legal[1]
        infoset = self.infoset(info, legal)
        play = self._agents[infoset.player_position].act(infoset)
        return legal[infoset.legal_actions.index(play)]


class DouZeroAgent(_Translator):
    """DouZero's three networks, from a folder of its checkpoints."""

    def __init__(self, folder: Path, seed: Seed = None) -> None:
        super().__init__(seed)
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # its import must not need git
        models = need("douzero.dmc.models", "rlcard", "the agent douzero")
        self.features = need("douzero.env.env", "rlcard", "the agent douzero").get_obs
        self._models = {
            position: _load_checkpoint(models.model_dict[position], path)
            for position, path in zip(POSITIONS, checkpoint_files(folder), strict=True)
        }

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        if rules["bidding"]:
            raise BadInput("douzero cannot bid: add --rule bidding=false")
        if rules.get("doubling", "none") != "none" or rules.get("open_hand"):
            raise BadInput("douzero cannot double or show: use doubling=none and open_hand=false")

    def choose(self, decisions: Decisions) -> Int64Array:
        import torch

        for view in decisions[decisions.phases > PLAY][:1].views():
            self.check_rules(view.rules)
        values = np.empty(len(decisions.moves), np.float32)
        infosets = [self.infoset(*each) for each in _each(decisions)]
        for position, model in self._models.items():
            rows = [row for row, one in enumerate(infosets) if one.player_position == position]
            for first in range(0, len(rows), DECISIONS_AT_ONCE):
                some = rows[first : first + DECISIONS_AT_ONCE]
                features = [self.features(infosets[row]) for row in some]
                history, rest = (
                    torch.from_numpy(np.concatenate([one[key] for one in features]))
                    for key in ("z_batch", "x_batch")
                )
                with torch.inference_mode():
                    output = model(history, rest, return_value=True)["values"]
                values[np.isin(decisions.rows, some)] = output.numpy()[:, 0]
        return decisions.moves[segment_argmax(values, decisions.starts)]


def checkpoint_files(folder: Path) -> list[Path]:
    return [folder / f"{position}.ckpt" for position in POSITIONS]


def _load_checkpoint(model_class: Any, path: Path) -> Any:
    import torch

    if not path.is_file():
        raise BadInput(f"{path} is missing: a douzero folder holds {', '.join(POSITIONS)}.ckpt")
    with torch.random.fork_rng(devices=[]):
        model = model_class()
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        model.load_state_dict({name: saved[name] for name in model.state_dict()})
    except Exception as error:  # unpickling can raise anything
        cause = type(error).__name__
        raise BadInput(f"{path} is damaged, or no DouZero checkpoint ({cause})") from None
    if not all(value.isfinite().all() for value in model.state_dict().values()):
        raise BadInput(f"some weights in {path} are not finite")
    return model.eval()
