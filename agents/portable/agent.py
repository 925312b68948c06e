"""`FILE.onnx` as an agent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from agents.encoders.plain_cards import version_read
from agents.network.trained_rules import TrainedRules
from agents.player import Player
from agents.portable.file import OUTPUTS, inputs_of, open_model
from envs import BadInput, Decisions, Game, View, get_game
from envs.checks.errors import brief
from envs.native.arrays import Float64Array, Int64Array

LARGEST_FILE = 1 << 30


class OnnxAgent(Player):
    """Plays its best move or, given a temperature, samples its policy."""

    game: Game

    def __init__(self, path: Path, temperature: float = 0) -> None:
        super().__init__()
        self.path, self.temperature = path, temperature
        try:
            if not path.is_file() or path.stat().st_size > LARGEST_FILE:
                raise BadInput(f"there is no such file of at most {LARGEST_FILE:,} bytes")
            self.__setstate__({"_content": path.read_bytes()})
        except (OSError, BadInput, ValidationError) as error:
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
            kind = type(error) if isinstance(error, BadInput) else BadInput
            raise kind(f"cannot load {path}: {cause}") from None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._session, metadata = open_model(state["_content"])
        self.game = version_read(get_game(metadata["game"]))
        trained = metadata.get("trained_rules", {})
        self._rules = TrainedRules(TypeAdapter(dict[str, list[Any]]).validate_python(trained))

    def unseen_rules(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        return self._rules.unseen(self.game, rules)

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        self._rules.check(self.game, rules)

    def _run(self, decision: Decisions) -> tuple[Float64Array, dict[str, float]]:
        if self._rules.unseen_choices(self.game, decision).any():
            self.check_rules(decision.views()[0].rules)
        try:
            outputs = self._session.run(OUTPUTS, inputs_of(decision))
            policy, points, win = (np.array(output, np.float64) for output in outputs)
        except Exception as error:
            raise BadInput(f"the model {self.path} failed: {brief(str(error), 300)}") from None
        shapes, wanted = [policy.shape, points.shape, win.shape], [decision.moves.shape, (1,), (1,)]
        if shapes != wanted:
            raise BadInput(f"the model {self.path} gave outputs of shapes {shapes}, not {wanted}")
        if not np.isfinite(np.r_[policy, points, win]).all():
            raise BadInput(f"the model {self.path} gave numbers that are not finite")
        logits = np.log(policy.clip(1e-45))
        policy = np.exp((logits - logits.max(initial=-np.inf)) / (self.temperature or 1))
        return policy / policy.sum(), {"points": points.item(), "win": win.item()}

    def choose(self, decisions: Decisions) -> Int64Array:
        policies = (self._run(decisions[row])[0] for row in range(len(decisions)))
        picks = [
            self.random.choice(len(p), p=p) if self.temperature else p.argmax() for p in policies
        ]
        return decisions.moves[decisions.starts[:-1] + np.array(picks, np.int64)]

    def policy(self, view: View) -> dict[str, float]:
        """Each legal move's probability, at the agent's temperature or, without one, at 1."""
        decision = self.decisions_of([view])
        names = map(decision.game.action_name, decision.moves.tolist())
        return dict(zip(names, self._run(decision)[0].tolist(), strict=True))

    def value(self, view: View) -> dict[str, float]:
        """The seat's expected `points`, and its chance of a score above zero, `win`."""
        return self._run(self.decisions_of([view]))[1]
