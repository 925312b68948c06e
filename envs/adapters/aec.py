"""Any game as a PettingZoo AEC environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from pettingzoo import AECEnv

from envs.adapters import render
from envs.checks.errors import BadInput, IllegalMove, unknown
from envs.checks.textfiles import fold_keys
from envs.core.view import View
from envs.games.registry import get_game
from envs.kernels import features
from envs.kernels.arrays import Generators, Int8Array, Int64Array, State
from envs.kernels.rng import streams
from envs.kernels.state import OVER, PHASE, SCORE, TURN
from envs.records.deal_files import Deal, checked
from envs.records.deals import record_of, state_of

RENDER_MODES = ("ansi", "human", "rgb_array")
FIRST_ROW = np.zeros(1, np.int64)


def reset_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """With their keys in lower case."""
    return fold_keys((options or {}).items())


def spaces_for(
    agents: list[str], actions: int, high: Int8Array
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each agent's action space and observation space."""
    observation = spaces.Box(0, high, dtype=np.int8)
    mask = spaces.Box(0, 1, (actions,), np.int8)
    return (
        {agent: spaces.Discrete(actions) for agent in agents},
        {agent: spaces.Dict(observation=observation, action_mask=mask) for agent in agents},
    )


class CardEnv(AECEnv[str, dict[str, Int8Array], Any]):
    """One deal an episode. See docs/environments.md."""

    def __init__(self, game: str, render_mode: str | None = None, **options: object) -> None:
        super().__init__()
        self.game = get_game(game)
        self.rules = self.game.rules(options)
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.render_mode = render_mode
        self.metadata = {
            "name": f"{self.game.name}_v{self.game.version}",
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.observation_layout = self.game.observation_layout
        self.state_layout = self.observation_layout + self.game.hidden_layout
        self.possible_agents = [f"player_{seat}" for seat in range(self.game.seats)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces, self.observation_spaces = spaces_for(
            self.possible_agents, self.game.num_actions, self.observation_layout.high
        )
        self.state_space = spaces.Box(0, self.state_layout.high, dtype=np.int8)
        self._generator: Generators | None = None
        self._deal: Int64Array | None = None

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def action_id(self, move: str) -> int:
        return self.game.action_id(move)

    def action_name(self, action: int) -> str:
        return self.game.action_name(action)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        generator = self._generator
        if seed is not None or generator is None:
            generator = streams(seed, 1)
        state = self._first_state(reset_options(options), generator)
        self._generator, self._deal = generator, state
        if seed is not None:
            for seat, agent in enumerate(self.possible_agents):
                self.action_spaces[agent].seed(int(seed) * self.game.seats + seat)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self.agent_selection = self.agents[state[TURN]]
        if self.render_mode == "human":
            self.render()

    def _first_state(self, options: dict[str, Any], generator: Generators) -> State:
        game, bits = self.game, self.game.option_bits(self.rules)
        if options.get("start_from") is not None:
            return self._state_after(options["start_from"])
        if options.get("hands") is None:
            return game.deal(game.bits_for_shuffle(bits, options), generator)
        return game.start(bits, options)

    def _state_after(self, deal: Deal) -> State:
        defaults = {"game": self.game.name}
        record = checked(
            {**defaults, **fold_keys(deal.items())} if isinstance(deal, Mapping) else deal
        )
        record["rules"] = {**self.rules, **record["rules"]}
        if (
            get_game(record["game"]) is not self.game
            or self.game.rules(record["rules"]) != self.rules
        ):
            raise BadInput("start_from needs a deal of this environment's game and rules")
        state = state_of(record)[1]
        if state[PHASE] == OVER:
            raise BadInput("start_from needs a deal that is not over")
        return state

    def step(self, action: Any) -> None:
        state = self.deal_state()
        if state[PHASE] == OVER:
            if action is not None or not self.agents:
                raise IllegalMove("the deal is over: step each agent with None, then reset")
            self._was_dead_step(None)
            return
        self.game.play(state, self.game.to_action(action))
        if state[PHASE] == OVER:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = self._cumulative_rewards[agent] = float(state[SCORE + seat])
                self.terminations[agent] = True
            self.agent_selection = self.agents[0]
        else:
            self.agent_selection = self.agents[state[TURN]]
        if self.render_mode == "human":
            self.render()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.deal_state()
        return super().last(observe)

    def observe(self, agent: str) -> dict[str, Int8Array]:
        _, observation, mask = self.game.look(self.deal_state(), self._seat(agent))
        return {"observation": observation, "action_mask": mask}

    def view(self, agent: str | None = None) -> View:
        """All that `agent` knows; by default, the agent on turn."""
        state = self.deal_state()
        return self.game.view(state, self._seat(self.agent_selection if agent is None else agent))

    def state(self) -> Int8Array:
        """Seat 0's observation, then all that seat 0 cannot see. Laid out as `state_layout`."""
        hidden = np.zeros((1, self.game.hidden_layout.size), np.int8)
        state = self.deal_state()
        features.describe_hidden(self.game.tables, state[None], FIRST_ROW, FIRST_ROW, hidden)
        return np.concatenate([self.game.look(state, 0)[1], hidden[0]])

    def record(self) -> dict[str, Any]:
        """The deal so far, in the form of a deal file."""
        return record_of(self.game, self.deal_state())

    def render(self) -> Any:
        if self.render_mode is None:
            logger.warn("render() does nothing unless the environment has a render_mode")
            return None
        view, hands = render.spectators_view(self.game, self.deal_state())
        if self.render_mode == "rgb_array":
            from envs.adapters.picture import draw

            return draw(self.game, view, hands)
        text = render.describe(self.game, view, hands)
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def close(self) -> None:
        """There is nothing to release."""

    def deal_state(self) -> Int64Array:
        """The kernels' state of the deal in progress. Internal."""
        if self._deal is None:
            raise RuntimeError("call reset() before using the environment")
        return self._deal

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        return self._seats[agent]
