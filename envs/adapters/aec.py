"""Any game as a PettingZoo AEC environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from numpy import empty, int64  # as `np.empty`, each would cost a step one percent
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from envs.adapters import render
from envs.checks.errors import BadInput, IllegalMove, brief, unknown
from envs.checks.textfiles import fold_keys
from envs.core.game import FIRST_ROW, INT8
from envs.core.states import States
from envs.core.view import View
from envs.encoding.observing import ILLEGAL
from envs.engine.rng import streams
from envs.engine.state import OVER, State
from envs.games.registry import get_game
from envs.native.arrays import Generators, Int8Array
from envs.records.deal_files import KEYS, Deal, checked, placed, require_game, with_defaults
from envs.records.deals import record_of, state_of
from kkota import migrations

RENDER_MODES = ("ansi", "human", "rgb_array")
PETTINGZOOS_TEST = {"options": 1}  # its `api_test` resets with these


def reset_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Those that have a value, with their keys in lower case."""
    if not isinstance(options, Mapping | None):
        raise BadInput(f"the options of reset must be a dict, not {brief(options)}")
    given = (
        {k: v for k, v in fold_keys(options.items()).items() if v is not None} if options else {}
    )
    return {} if given == PETTINGZOOS_TEST else given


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


class _Turns(AECIterable[str, Any, Any]):
    """PettingZoo's own iterator takes a tenth of a step."""

    def __iter__(self) -> Any:
        env = self.env
        for _ in range(min(self.max_iter, 2**62)):
            if not env.agents:
                return
            yield env.agent_selection


class CardEnv(AECEnv[str, dict[str, Int8Array], Any]):
    """A game as a PettingZoo AEC environment, with one deal an episode. `envs.make` makes one."""

    def __init__(
        self,
        game: str,
        render_mode: str | None = None,
        *,
        version: int | None = None,
        **options: object,
    ) -> None:
        super().__init__()
        self.game = get_game(game, options, version)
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
        self._blank = self.game.blank_state(self.rules)
        self._take(None)

    def _take(self, state: State | None) -> None:
        game, self._deal = self.game, state
        self._seen: dict[str, Int8Array] | None = None  # by the agent on turn, until it takes it
        self._playing: Any = None  # what a step needs, until the deal is over
        if state and state.phase != OVER:
            sizes = game.observation_size, game.num_actions
            self._playing = game.play_and_look, game.tables, state.row, *sizes

    def __getstate__(self) -> dict[str, Any]:
        derived = dict.fromkeys(("_blank", "_playing", "_seen"))
        return vars(self) | derived | {"_deal": self._deal and self._deal.values()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__, game, saved = state.copy(), state["game"], state["_deal"]
        self._blank = game.blank_state(self.rules)
        self._take(None if saved is None else game.state_of(migrations.state_values(game, saved)))

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def action_id(self, move: str) -> int:
        """The action id of a move in notation."""
        return self.game.action_id(move)

    def action_name(self, action: int) -> str:
        """The notation of an action id."""
        return self.game.action_name(action)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a deal. `options` may be a deal, or name one to `start_from`."""
        generator = self._generator
        if seed is not None or generator is None:
            generator = streams(seed, 1)
        state = self._first_state({} if options is None else reset_options(options), generator)
        self._generator = generator
        self._take(state)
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
        self.agent_selection = self.agents[state.turn]
        if self.render_mode == "human":
            self.render()

    def _first_state(self, options: dict[str, Any], generator: Generators) -> State:
        if not options:
            return self.game.deal(self._blank, generator)
        if "start_from" in options:
            for key in options.keys() - {"start_from"}:
                raise BadInput(f"start_from is a whole deal, so {brief(key)} cannot be beside it")
            return self._state_after(options["start_from"])
        if "hands" in options:
            return self._state_after(options)
        keys = (*KEYS, *self.game.setup_keys, *self.game.positions.keys, "start_from")
        for key in options:
            if key in ("game", "rules"):
                self._own_deal({key: options[key], "hands": None})
            elif key not in keys:
                raise unknown("option of reset", key, keys)
            elif key not in self.game.shuffle_keys:
                raise BadInput(f'the option "{key}" needs "hands" too')
        self.game.prepare_shuffle(blank := self._blank.copy(), options)
        return self.game.deal(blank, generator)

    def _own_deal(self, deal: Deal) -> dict[str, Any]:
        """It takes the game and the rules of this environment, and may name no others."""
        is_file = isinstance(deal, str | Path)
        record = checked(deal) if is_file else with_defaults(deal, {"game": self.game.name})
        with placed(record):
            require_game(record, self.game)
            record["rules"] = self.game.rules(self.rules | record["rules"])
            full = self.game.for_rules(record["rules"]).rules(self.rules)
            for key, value in sorted(record["rules"].items() - full.items()):
                raise BadInput(f"this deal has other rules: pass {key}={value!r} to make")
        return record

    def _state_after(self, deal: Deal) -> State:
        state = state_of(self._own_deal(deal))[1]
        if state.phase == OVER:
            raise BadInput(
                'the deal is over after its "moves": leave them out, or the last of them'
            )
        return state

    def step(self, action: Any) -> None:
        """Play an action id, or a move in notation. An illegal one raises, and changes nothing."""
        if self._playing is None:
            return self._retire(action)
        play_and_look, tables, row, size, actions = self._playing
        move = action if type(action) is int64 else self.game.to_action(action)
        # One call of a kernel costs more than the rules do, so it also looks for the next seat.
        observation, mask = empty(size, INT8), empty(actions, INT8)
        turn = play_and_look(tables, row, move, observation, mask)
        if turn >= 0:
            self.agent_selection = self.agents[turn]
            self._seen = {"observation": observation, "action_mask": mask}
        elif turn == ILLEGAL:
            raise self.game.illegal(self.deal_state(), self.game.to_action(move))
        else:
            for agent, score in zip(self.agents, self.deal_state().score.tolist(), strict=True):
                self.rewards[agent] = self._cumulative_rewards[agent] = float(score)
                self.terminations[agent] = True
            self.agent_selection, self._playing = self.agents[0], None
        if self.render_mode == "human":
            self.render()

    def _retire(self, action: Any) -> None:
        """PettingZoo's `_was_dead_step`, for agents that all end at once."""
        self.deal_state()
        if action is not None or not self.agents:
            raise IllegalMove("the deal is over: step each agent with None, then reset")
        self.agents.remove(agent := self.agent_selection)
        del self._cumulative_rewards[agent], self.infos[agent]
        del self.terminations[agent], self.truncations[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.agent_selection = self.agents[0] if self.agents else self.possible_agents[0]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return _Turns(self, max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        seen, self._seen = self._seen, None
        if seen is None:
            self.deal_state()
            seen = self.observe(self.agent_selection) if observe else None
        agent = self.agent_selection
        return (
            seen if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def observe(self, agent: str) -> dict[str, Int8Array]:
        seen, self._seen = self._seen, None
        if seen is not None and agent == self.agent_selection:
            return seen
        _, observation, mask = self.game.look(self.deal_state(), self._seat(agent))
        return {"observation": observation, "action_mask": mask}

    def view(self, agent: str | None = None) -> View:
        """All that `agent` knows; by default, the agent on turn."""
        state = self.deal_state()
        return self.game.view(state, self._seat(self.agent_selection if agent is None else agent))

    def state(self) -> Int8Array:
        """Seat 0's observation, then all that seat 0 cannot see. Laid out as `state_layout`."""
        state = self.deal_state()
        hidden = States(self.game, state.row[None]).hidden(FIRST_ROW)
        return np.concatenate([self.game.look(state, 0)[1], hidden[0]])

    def record(self) -> dict[str, Any]:
        """The deal so far, in the form of a deal file."""
        return record_of(self.game, self.deal_state())

    def render(self) -> Any:
        """The deal with every hand shown, as text or as a picture."""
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

    def deal_state(self) -> State:
        self._seen = None  # the caller may play on it
        if self._deal is None:
            raise RuntimeError("call reset() before using the environment")
        return self._deal

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        return self._seats[agent]
