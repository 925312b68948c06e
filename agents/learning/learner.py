"""The network at its seats while it collects experience."""

from collections.abc import Callable

import numpy as np

from agents.learning.members import Teacher
from agents.learning.rollout import Choices
from agents.learning.settings import Recipe
from agents.network.memory import Memories
from agents.network.network import Network, Outputs
from agents.network.values import as_rewards
from envs import Decisions, States
from envs.native.arrays import Float32Array, Int64Array

# From the moves' logits and `starts` to the index of each decision's move.
Explore = Callable[[Float32Array, Int64Array, np.random.Generator], Int64Array]


class Learner:
    """It chooses its moves, or is taught them. `decisions.deals` are tables."""

    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        tables: int,
        explore: Explore,
        random: np.random.Generator,
        teacher: Teacher | None,
    ) -> None:
        self.network, self.objective, self.teacher = network, recipe.objective, teacher
        self.explore, self.random, self.memories = explore, random, Memories(network, tables)
        if teacher:
            self._own_tables = random.random(tables) < recipe.distillation.own_deals

    def decide(self, decisions: Decisions, states: States, deals: Int64Array) -> Choices:
        if self.teacher:
            given = vars(self.teacher.lesson(decisions, states, self.objective))
            logits, own = given["move_scores"].copy(), self._own_tables[decisions.deals]
            if own.any():
                logits[own[decisions.rows]] = self._outputs(decisions[own])[1]
        else:
            outputs, logits = self._outputs(decisions)
            values = as_rewards(outputs.values(states), states, self.objective)
            given = {"move_scores": logits, "values": values}
        picked = self.explore(logits, decisions.starts, self.random)
        return Choices.made(decisions, states, picked, self.objective, deals=deals, **given)

    def _outputs(self, decisions: Decisions) -> tuple[Outputs, Float32Array]:
        outputs = self.network(self.memories.inputs(decisions))
        logits = outputs.logits().cpu().numpy()
        if not np.isfinite(logits).all():
            raise FloatingPointError("the network's scores are not finite")
        return outputs, logits

    def end_deals(self, finished: Decisions) -> None:
        self.memories.end_deals(finished)
        if self.teacher:
            self.teacher.end_deals(finished)
