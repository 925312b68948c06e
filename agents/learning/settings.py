"""The typed settings of learning. docs/training.md explains each."""

import re
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from agents.network.settings import NetworkSettings, Section

NO_REWARD = "none"
SELF = "self"  # in a pool: the run's own earlier agents
_WEIGHT = re.compile(r",\s*weight\s*=([^,]*)", re.IGNORECASE)

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=100)]
Names = Annotated[list[str], Field(max_length=256)]


def weighted(name: str) -> tuple[str, float]:
    """A pool's member without its `,weight=W`, and that weight."""
    with suppress(ValueError):
        (weight,) = map(float, _WEIGHT.findall(name) or ["1"])
        if 0 < weight <= 1e6:
            return _WEIGHT.sub("", name), weight
    raise ValueError("a member takes one weight, above 0 and at most a million")


def is_self(name: str) -> bool:
    return weighted(name)[0].strip().lower() == SELF


def called(key: str, name: str) -> str:
    """One of `Recipe.agents`, in a message."""
    return f"the teacher {name!r}" if key == "distil" else f"the pool's agent {name!r}"


class UpdateSettings(Section):
    deals: int = Field(default=2048, ge=8, le=65_536)
    epochs: int = Field(default=1, ge=1, le=64)
    minibatches: int = Field(default=16, ge=1, le=1024)  # in each epoch
    optimiser: Literal["soap", "two-sided-soap", "adam"] = "soap"
    learning_rate: float = Field(default=5e-3, gt=0, le=1)
    final_learning_rate: Share = 0.1  # as a share of the first
    weight_decay: Share = 0.05
    averaging: Share = 0.05  # the saved agent averages about this last share of the steps
    belief_weight: Weight = 1.0
    own_value_weight: Weight = 0.25

    @property
    def optimiser_steps(self) -> int:
        return self.epochs * self.minibatches


class PPOSettings(Section):
    clip: float = Field(default=0.2, gt=0, le=10)
    gae_lambda: Share = 0.8
    entropy: Weight = 0.1
    final_entropy: Share = 0.2  # as a share of the first
    value_weight: Weight = 0.5
    keep: float = Field(default=0.7, ge=0.01, le=1)
    foresight: int = Field(default=4, ge=0, le=32)


class DMCSettings(Section):
    exploration: Share = 0.01


class ImitationSettings(Section):
    noise: Share = 0.35
    weight_decay: Weight = 2.0


class DistillationSettings(Section):
    own_deals: Share = 0.25  # those in which the student moves
    temperature: float = Field(default=4.0, ge=0.1, le=100)


class PoolSettings(Section):
    partners: Names = []
    opponents: Names = []
    self_play: Share = 0.0
    series: int = Field(default=1, ge=1, le=1000)

    @field_validator("partners", "opponents")
    @classmethod
    def _weighted(cls, names: list[str]) -> list[str]:
        for name, _ in map(weighted, names):
            if name.lower().startswith(f"{SELF},"):
                raise ValueError(f"{SELF} takes no setting but weight")
        return names

    @property
    def names(self) -> list[str]:
        """In the order of their controllers."""
        return [*self.partners, *self.opponents]


class Recipe(Section):
    """All that a worker needs in order to learn."""

    game: str
    rules: dict[str, Any] = {}
    rule_mix: list[dict[str, Any]] = Field(default=[], max_length=64)
    drop_history: Share = 0.0  # of the deals
    seed: int = Field(default=0, ge=0, lt=2**63)
    algorithm: str = "ppo"
    reward: str = NO_REWARD
    distil: str | None = None  # the teacher
    objective: Literal["points", "wins"] = "points"
    device: str = "cpu"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    network: NetworkSettings = NetworkSettings()
    update: UpdateSettings = UpdateSettings()
    ppo: PPOSettings = PPOSettings()
    dmc: DMCSettings = DMCSettings()
    imitation: ImitationSettings = ImitationSettings()
    distillation: DistillationSettings = DistillationSettings()
    pool: PoolSettings = PoolSettings()

    @property
    def agents(self) -> list[tuple[str, str]]:
        """The key and the name of each agent that a run loads: the pool's, and then the teacher."""
        named = {"pool.partners": self.pool.partners, "pool.opponents": self.pool.opponents}
        pool = [(key, name) for key, names in named.items() for name in names if not is_self(name)]
        return pool if self.distil is None else [*pool, ("distil", self.distil)]

    @property
    def rule_sets(self) -> list[dict[str, Any]]:
        return [{**self.rules, **changes} for changes in self.rule_mix or [{}]]
