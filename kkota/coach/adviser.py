"""Any agent as an adviser: its move, its policy and its value, and what another move costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from agents.naming.loading import as_player
from agents.network.agent import NetworkAgent
from agents.network.verdicts import bar_worse_moves, played_out
from agents.outside.adapter import agent_at
from agents.outside.checking import choice_of, plain_value
from agents.outside.seeding import seeded_for
from agents.search.likelihood import independent_deals, past_policy
from agents.search.parameters import SearchParameters
from agents.solver.minimax import Minimax
from agents.solver.proofs import proofs_of
from envs import BadInput, Batch, Decisions, Game, States, View
from envs.checks.tracebacks import describe_exception
from envs.core.sampler import Sampler
from envs.core.text import Spell
from envs.native.arrays import Int64Array

LARGEST_BATCH = 4096
DRAWING = SearchParameters(draws=8)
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
        self._plain = NetworkAgent(self.network.network) if self.network else None
        self._seeds = np.random.SeedSequence(0)

    def compile(self, rules: Mapping[str, Any]) -> None:
        """Now, and not at the first question."""
        decisions = Batch(self.game, 1, 0, rule_sets=[rules]).pending()
        if self.network:
            self.opinions(decisions.views())
            Minimax(decisions.game, decisions.determinize(1).rows[0], 0, 2)

    def advice(self, views: Sequence[View]) -> list[Opinion]:
        """As `opinions`, but a network leaves out the moves that give up what the solver proves."""
        return self.opinions(views, with_proofs=True)

    def opinions(self, views: Sequence[View], with_proofs: bool = False) -> list[Opinion]:
        """Each view must have a move."""
        decisions = Decisions.from_views(self.game, views)
        if (network := self.network) and _is_plain(network):  # one pass, and one search, for all
            logits = network.logits(decisions)
            if with_proofs and self._plain:
                bar_worse_moves(self._plain, decisions, logits, network.objective)
            moves, values = network.picks(decisions, logits), network.values(decisions)
            answers = zip(network.policies(decisions, logits), values, strict=True)
            pairs = zip(moves.tolist(), answers, strict=True)
            return [_opinion(decisions.game, move, *answer) for move, answer in pairs]
        return list(map(partial(self._asked, decisions.game), self._choose(decisions), views))

    def _asked(self, game: Game, move: int, view: View) -> Opinion:
        methods = (getattr(agent_at(self.player, view.seat), m, None) for m in ("policy", "value"))
        try:
            return _opinion(game, move, *(ask(view) if callable(ask) else None for ask in methods))
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(f"the agent raised {describe_exception(error)}") from error

    def _choose(self, decisions: Decisions) -> Int64Array:
        with seeded_for(self.player, self._seeds):
            return choice_of("the agent", self.player, decisions)

    def _drawn(self, decision: Decisions, samples: int) -> States:
        """A network draws the hidden hands as search does."""
        if not (plain := self._plain):
            return decision.determinize(samples)
        info, belief = decision.information_states[0], plain.belief_logits(decision)[0]
        sampler = Sampler(decision.game, info, belief)
        return independent_deals(sampler, past_policy(plain), DRAWING, samples)

    def outcomes(self, views: Sequence[View], moves: Int64Array, samples: int) -> Int64Array:
        """By view, move and sample: the seat's score, once the adviser has played the deal out.

        A view's moves meet the same hidden hands. A network plays on without search, and no move
        gets less than it is proved to ensure.
        """
        together, scores = max(1, LARGEST_BATCH // samples), []
        choose = self._plain.choose if self._plain else self._choose
        for first in range(0, len(views), together):
            decisions = Decisions.from_views(self.game, views[first : first + together])
            tried = moves[first : first + together]
            drawn = np.array([self._drawn(decisions[r], samples).rows for r in range(len(tried))])
            deals = States(decisions.game, np.concatenate(drawn.repeat(tried.shape[1], 0)))
            ends = played_out(deals, tried.repeat(samples), choose)
            own = ends[np.arange(len(ends)), decisions.seats.repeat(tried.shape[1] * samples)]
            scores.append(own := own.reshape(*tried.shape, samples))
            for row, proof in proofs_of(decisions).items():
                if not proof.needs_passes:
                    own[row] = own[row].clip(proof.floors[proof.places(tried[row]), None])
        return np.concatenate(scores)


def _opinion(game: Game, move: int, policy: Any = None, value: Any = None) -> Opinion:
    name, action = game.action_name, game.to_action
    ranked = sorted(dict(policy or {}).items(), key=lambda pair: -float(pair[1]))
    policy = {name(action(one)): float(prob) for one, prob in ranked}
    value = plain_value(value) or {}
    if not all(map(isfinite, [*policy.values(), *value.values()])):
        raise BadInput("the agent gave a policy or a value that is not finite")
    return Opinion(name(int(move)), policy or None, value or None)


def _is_plain(agent: NetworkAgent) -> bool:
    """Whether no subclass has its own way to answer."""
    methods = "choose", "policy", "value"
    return all(getattr(type(agent), name) is getattr(NetworkAgent, name) for name in methods)
