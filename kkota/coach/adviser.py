"""Any agent as an adviser: its move, its policy and its value, and what another move costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from agents.naming.loading import as_player
from agents.network.agent import NetworkAgent
from agents.outside.adapter import OutsideAgent
from agents.outside.checking import choice_of
from agents.outside.seeding import seeded_for
from envs import BadInput, Batch, Decisions, Game, View
from envs.checks.tracebacks import describe_exception
from envs.core.text import Spell
from envs.native.arrays import Int64Array

LARGEST_BATCH = 4096
NO_VALUE = "This agent has no critic, so it gives no value."

Value = dict[str, float]  # "points" and "win"


@dataclass(frozen=True)
class Opinion:
    move: str
    policy: dict[str, float] | None  # best first
    value: Value | None

    @property
    def ranked(self) -> list[tuple[str, float | None]]:
        """An agent without a policy gives only its move."""
        return list(self.policy.items()) if self.policy else [(self.move, None)]


def percent(share: float) -> str:
    """Only what is certain is 0% or 100%."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def moves_in_words(ranked: Sequence[tuple[str, float | None]], spell: Spell = str) -> str:
    return ", ".join(spell(move) + ("" if p is None else f" ({percent(p)})") for move, p in ranked)


def value_in_words(value: Value | None) -> str:
    if value is None:
        return NO_VALUE
    return f"Expected points: {value['points']:+z.1f}. Chance of winning: {percent(value['win'])}."


def require_move(view: View) -> View:
    if view.phase == "over":
        raise BadInput("the deal is over, so there is no move to advise on: try kkota review")
    if not view.legal_moves:
        raise BadInput(f"seat {view.turn} moves before seat {view.seat}: add that move")
    return view


class Adviser:
    def __init__(self, agent: Any, game: Game) -> None:
        self.game, self.player = game, as_player(agent, game)
        self.network = self.player if isinstance(self.player, NetworkAgent) else None
        self._seeds = np.random.SeedSequence(0)

    def compile(self, rules: Mapping[str, Any]) -> None:
        """Now, and not at the first question."""
        views = Batch(self.game, 1, 0, rule_sets=[rules]).pending().views()
        if self.network:
            self.opinions(views)

    def agent_for(self, seat: int) -> Any:
        return self.player.instance(seat) if isinstance(self.player, OutsideAgent) else self.player

    def opinions(self, views: Sequence[View]) -> list[Opinion]:
        """Each view must have a move."""
        decisions = Decisions.from_views(self.game, views)
        if (network := self.network) and _is_plain(network):  # one pass, and one search, for all
            logits = network.logits(decisions)
            moves, values = network.picks(decisions, logits), network.values(decisions)
            answers = zip(network.policies(decisions, logits), values, strict=True)
            return [self._opinion(m, *a) for m, a in zip(moves.tolist(), answers, strict=True)]
        return list(map(self._asked, self._choose(decisions).tolist(), views))

    def _asked(self, move: int, view: View) -> Opinion:
        methods = (getattr(self.agent_for(view.seat), name, None) for name in ("policy", "value"))
        try:
            return self._opinion(move, *(ask(view) if callable(ask) else None for ask in methods))
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(f"the agent raised {describe_exception(error)}") from error

    def _opinion(self, move: int, policy: Any = None, value: Any = None) -> Opinion:
        name, action = self.game.action_name, self.game.to_action
        ranked = sorted(dict(policy or {}).items(), key=lambda pair: -float(pair[1]))
        policy = {name(action(one)): float(prob) for one, prob in ranked}
        # A class that is older than `value` may mean something else by that name.
        is_value = isinstance(value, dict) and {"points", "win"} <= value.keys()
        value = {key: float(value[key]) for key in ("points", "win")} if is_value else {}
        if not all(map(isfinite, [*policy.values(), *value.values()])):
            raise BadInput("the agent gave a policy or a value that is not finite")
        return Opinion(name(move), policy or None, value or None)

    def _choose(self, decisions: Decisions) -> Int64Array:
        with seeded_for(self.player, self._seeds):
            return choice_of("the agent", self.player, decisions)

    def outcomes(self, views: Sequence[View], moves: Int64Array, samples: int) -> Int64Array:
        """By view, move and sample: the seat's score, once the adviser has played the deal out.

        A view's moves meet the same hidden hands. A network plays on without search.
        """
        game, together, scores = self.game, max(1, LARGEST_BATCH // samples), []
        plain = self.network and NetworkAgent(self.network.network)
        choose = plain.choose if plain else self._choose
        for first in range(0, len(views), together):
            decisions = Decisions.from_views(game, views[first : first + together])
            logits = plain.belief_logits(decisions) if plain else None
            tried = moves[first : first + together]
            drawn = decisions.determinize(samples, logits=logits)
            rows = np.arange(len(drawn)).reshape(len(tried), samples).repeat(tried.shape[1], 0)
            batch = Batch.from_states(drawn[rows.ravel()])
            batch.step_unchecked(tried.repeat(samples), np.arange(len(batch)))
            batch.play_out(choose)
            ends = batch.scores
            own = ends[np.arange(len(ends)), decisions.seats.repeat(tried.shape[1] * samples)]
            scores.append(own.reshape(*tried.shape, samples))
        return np.concatenate(scores)


def _is_plain(agent: NetworkAgent) -> bool:
    """Whether no subclass has its own way to answer."""
    methods = "choose", "policy", "value"
    return all(getattr(type(agent), name) is getattr(NetworkAgent, name) for name in methods)
