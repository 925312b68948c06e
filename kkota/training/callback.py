"""What a user's function is told after each update, and what it may answer."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.learning.settings import NO_REWARD
from agents.network.agent import NetworkAgent, agent_of
from agents.network.network import Network
from envs import BadInput
from envs.checks.errors import brief
from kkota.training.config import Config
from kkota.training.folder import Counters
from kkota.training.monitor import Monitor


@dataclass(frozen=True)
class Progress:
    """A run so far.

    Attributes:
        steps: Its game moves.
        updates: Its updates.
        minutes: Its training time, which leaves out the callback's.
        latest: The latest number of each curve, by tag.
        agent: A copy of the agent as it would now be saved.
    """

    steps: int
    updates: int
    minutes: float
    latest: dict[str, float]
    agent: NetworkAgent


Callback = Callable[[Progress], Any]


def call_back(
    callback: Callback,
    config: Config,
    counters: Counters,
    monitor: Monitor,
    network: Network,
) -> bool:
    """Whether the run is to go on."""
    so_far = counters.steps, counters.updates, counters.seconds / 60
    agent = agent_of(copy.deepcopy(network))
    agent.objective, agent.shaped = config.objective, config.reward != NO_REWARD
    answer = callback(Progress(*so_far, monitor.numbers(), agent))
    if answer is None or isinstance(answer, bool | np.bool_):
        return answer is None or bool(answer)
    try:
        numbers = {str(tag): float(value) for tag, value in answer.items()}
    except (AttributeError, TypeError, ValueError, RuntimeError):
        cause = f"the callback must return None, False or a dict of numbers, not {brief(answer)}"
        raise BadInput(cause) from None
    monitor.curves.add(counters.steps, numbers)
    monitor.latest |= numbers
    return True
