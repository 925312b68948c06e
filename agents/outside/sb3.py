"""`sb3:`, a MaskablePPO model that was trained in a seat environment."""

import os
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from agents.outside.extras import need
from agents.outside.seeding import seeded_globals
from agents.player import Player, segment_argmax
from envs import GAMES, BadInput, Decisions, Game, get_game
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.native.arrays import Int8Array, Int64Array


def model_file(name: str) -> Path:
    """Stable-Baselines3 adds `.zip` as it saves."""
    for path in (name, name + ".zip"):
        if os.path.isfile(path):
            return Path(path)
    raise BadInput(f"there is no model file {brief(name)}")


def _seat_of(model: Any) -> tuple[Game, bool] | None:
    """The game, and whether the actions are compact."""
    sizes = model.observation_space.shape, getattr(model.action_space, "n", None)
    for game in (game for name in GAMES for game in get_game(name).versions()):
        if sizes == ((game.observation_size,), game.num_actions):
            return game, False
        compact = game.compact_actions()
        if compact and sizes == ((game.observation_size + compact.layout.size,), compact.size):
            return game, True
    return None


def _normalizer(model: Any, file: Path, statistics: str | None) -> Any:
    """A saved model keeps its last observation, both as it saw it and before `VecNormalize`."""
    seen, original = vars(model).get("_last_obs"), vars(model).get("_last_original_obs")
    raw = seen if original is None else original
    if model.observation_space.dtype != np.int8 or (raw is not None and np.any(raw % 1 != 0)):
        raise BadInput(f"{file} was trained on observations that a wrapper changed")
    if statistics is None:
        if original is not None and not np.array_equal(seen, original):
            raise BadInput(
                f"{file} was trained under VecNormalize. Save its statistics with"
                " env.save('stats.pkl'), and add ,normalize=stats.pkl after the model's name"
            )
        return None
    try:
        normalizer = pickle.loads(Path(statistics).read_bytes())
        normalizer.normalize_obs(np.zeros((1, *model.observation_space.shape), np.int8))
    except Exception as error:
        cause = describe_exception(error)
        raise BadInput(f"cannot load {statistics} as VecNormalize's statistics: {cause}") from error
    if original is None and seen is not None:
        raise BadInput(f"{file} was not trained under VecNormalize: drop normalize=")
    # Without these, it cannot be pickled again.
    vars(normalizer).update(class_attributes=None, returns=None)
    return normalizer


class MaskableAgent(Player):
    _normalizer: Any = None

    def __init__(self, name: str, temperature: float, normalize: str | None = None) -> None:
        super().__init__()
        trainer, file = need("sb3_contrib", "sb3", "sb3:").MaskablePPO, model_file(name)
        try:
            with seeded_globals(np.random.SeedSequence(0)):  # loading seeds them
                model = trainer.load(file, device="cpu")
        except Exception as error:
            cause = describe_exception(error)
            raise BadInput(f"cannot load {file} as a MaskablePPO model: {cause}") from error
        if (seat := _seat_of(model)) is None:
            raise BadInput(f"{file} was not trained on the observations of a seat environment")
        self.game, self._compact = seat
        self._policy, self.temperature = model.policy.eval(), temperature
        self._normalizer = _normalizer(model, file, normalize)

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        assert self.game is not None
        try:
            self.game.own_rules(rules)
        except BadInput as error:
            raise BadInput(f"this model cannot play these rules, since {error}") from None

    def choose(self, decisions: Decisions) -> Int64Array:
        if self.game is not None and self.game is not decisions.game:
            infos = decisions.information_states
            for deal in map(self.game.state_class, infos):
                self.check_rules(decisions.game.rules_of(deal))
            decisions = Decisions(self.game, infos, decisions.deals)
        masks = np.zeros((len(decisions), decisions.game.num_actions), np.int8)
        masks[decisions.rows, decisions.moves] = 1
        if not self._compact:
            return self._pick(decisions.observations, masks)
        moves = np.empty(len(decisions), np.int64)
        building = {row: decisions.game.compact_actions() for row in range(len(decisions))}
        while building:
            pending = np.array([play.features(True) for play in building.values()])
            allowed = np.array([play.mask(masks[row]) for row, play in building.items()])
            picks = self._pick(np.c_[decisions.observations[list(building)], pending], allowed)
            for row, pick in zip(list(building), picks, strict=True):
                if (move := building[row].choose(pick, masks[row])) is not None:
                    moves[row] = move
                    del building[row]
        return moves

    @torch.no_grad()
    def _pick(self, observations: Int8Array, masks: Int8Array) -> Int64Array:
        seen = self._normalizer.normalize_obs(observations) if self._normalizer else observations
        distribution = self._policy.get_distribution(self._policy.obs_to_tensor(seen)[0])
        rows, actions = masks.nonzero()
        scores = distribution.distribution.logits.numpy()[rows, actions].astype(np.float64)
        scores += self.temperature * self.random.gumbel(size=len(scores))
        return actions[segment_argmax(scores, np.searchsorted(rows, np.arange(len(masks) + 1)))]
