"""A network as an agent."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from agents.network import winning
from agents.network.belief import log_beliefs, with_total
from agents.network.memory import Memories
from agents.network.network import Network, Outputs
from agents.network.settings import BELIEF_WEIGHT
from agents.network.values import expected_rewards, rewards_of, stakes_of
from agents.network.verdicts import verdicts_of
from agents.player import Player, Seed, rotated, segment_argmax, segment_softmax
from agents.scripted.rule import RuleAgent
from envs import BadInput, Batch, Decisions, States, View
from envs.batch import PAUSED
from envs.core.lazy import lazy
from envs.native.arrays import BoolArray, Float32Array, Float64Array, FloatArray, Int64Array

VALUE_SAMPLES = 32
RULED_OUT = -1e4  # the logit of a call that `rule` does not make, where it stands in


def _value_head(outputs: Outputs) -> Float64Array:
    """By decision: each seat's value over the stake, and then the chance of winning."""
    values, win_logits = outputs.own_values()
    return np.c_[values.cpu().numpy(), win_logits.cpu().double().sigmoid().numpy()]


class NetworkAgent(Player):
    """Plays its best move or, given a temperature, samples its policy. Always in float32."""

    objective = "points"  # what its critic's values count
    shaped = False  # whether they count a user's reward too

    def __init__(self, network: Network, temperature: float = 0, seed: Seed = None) -> None:
        super().__init__(seed)
        self.network, self.game, self.temperature = network, network.game, temperature

    @lazy
    def _memories(self) -> Memories:
        return Memories(self.network)

    def reseed(self, seed: Seed) -> None:
        """What it then plays follows from the seed alone, so it forgets any series."""
        super().reseed(seed)
        vars(self).pop("_memories", None)

    def start_tables(self, count: int) -> None:
        vars(self)["_memories"] = Memories(self.network, count)

    def end_deals(self, finished: Decisions) -> None:
        with self._evaluating():
            self._memories.end_deals(finished)

    def start_series(self) -> None:
        """Forget the earlier deals, since the players are new."""
        self.start_tables(1)

    def end_deal(self, view: View) -> None:
        """Learn from a finished deal, if the network has a memory."""
        self.end_deals(self.decisions_of([view]))

    def unseen_rules(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        """The options whose values in these rules its network never trained under."""
        return self.network.trained_rules.unseen(self.network.game, rules)

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        self.network.trained_rules.check(self.network.game, rules)

    def unseen_choices(self, decisions: Decisions) -> BoolArray:
        # Whether each is in a phase that the network never saw, so that its policy means nothing.
        return self.network.trained_rules.unseen_choices(self.network.game, decisions)

    def _check_phases(self, decisions: Decisions) -> None:
        if (unseen := self.unseen_choices(decisions)).any():
            deals = map(decisions.game.state_class, decisions[unseen].information_states)
            for rules in dict.fromkeys(map(decisions.game.rules_of, deals)):
                self.check_rules(rules)

    def _rule_stands_in(self, decisions: Decisions) -> BoolArray:
        is_later = decisions.game.version > self.network.game.version
        if is_later and self.network.trained_rules.shipped:
            return self.unseen_choices(decisions) & (np.diff(decisions.starts) > 0)
        return np.zeros(len(decisions), bool)

    def _after_rules_calls(self, states: States) -> States:
        """The network can value no deal until those are made."""
        if states.game.version <= self.network.game.version or not len(states):
            return states
        batch = Batch.from_states(states)
        while asked := (waiting := batch.pending())[self._rule_stands_in(waiting)]:
            batch.step(RuleAgent().choose(asked), asked.deals)
        return batch.states_of()

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        with torch.no_grad(), torch.autocast(self.network.device.type, enabled=False):
            yield

    def _outputs(self, decisions: Decisions) -> Outputs:
        return self.network.forward(self._memories.inputs(decisions))

    def logits(self, decisions: Decisions) -> Float32Array:
        """The policy's logit for each entry of `decisions.moves`."""
        with self._evaluating():
            return self._logits(decisions, self._outputs(decisions))

    def logits_and_own_values(
        self, decisions: Decisions
    ) -> tuple[Float32Array, Float32Array | None]:
        # From one pass of the trunk. The values are as `_value_head` gives them.
        with self._evaluating():
            outputs, own = self._outputs(decisions), None
            if self.network.has_critic_apart:
                own = _value_head(outputs).astype(np.float32)
                own[self.unseen_choices(decisions)] = np.nan
            if type(self).logits is NetworkAgent.logits:
                return self._logits(decisions, outputs), own
        return self.logits(decisions), own

    def _logits(self, decisions: Decisions, outputs: Outputs) -> Float32Array:
        logits: Float32Array = outputs.logits().cpu().numpy() * self.network.logit_scale
        if not np.isfinite(logits).all():
            raise BadInput("the agent's weights give scores that are not finite")
        if (by_rule := self._rule_stands_in(decisions)).any():
            calls = RuleAgent().choose(asked := decisions[by_rule])
            logits[by_rule[decisions.rows]] = RULED_OUT * (asked.moves != calls[asked.rows])
        return logits

    def belief_logits(self, decisions: Decisions, weight: float = BELIEF_WEIGHT) -> Float32Array:
        """Its belief about the hidden hands, times `weight`, for `Decisions.determinize`."""
        with self._evaluating():
            return self._outputs(decisions).belief_logits().cpu().numpy() * np.float32(weight)

    def critic_values(self, states: States) -> Float32Array:
        """By deal and seat: the reward where a deal has ended, or else what the critic expects."""
        states = self._after_rules_calls(states)
        rewards, going = rewards_of(states.scores, self.objective), np.flatnonzero(~states.over)
        if len(going):
            with self._evaluating():
                rewards[going] = expected_rewards(self.network, states[going], self.objective)
        return rewards

    def choose(self, decisions: Decisions) -> Int64Array:
        return self.picks(decisions, self.logits(decisions))

    def picks(self, decisions: Decisions, logits: Float32Array) -> Int64Array:
        self._check_phases(decisions)
        noise = self.temperature * self.random.gumbel(size=len(logits)) if self.temperature else 0
        return decisions.moves[segment_argmax(logits.astype(np.float64) + noise, decisions.starts)]

    def policy(self, view: View) -> dict[str, float]:
        """Each legal move's probability, at the agent's temperature or, without one, at 1."""
        decisions = self.decisions_of([view])
        return self.policies(decisions, self.logits(decisions))[0] if view.legal_moves else {}

    def policies(self, decisions: Decisions, logits: Float32Array) -> list[dict[str, float]]:
        self._check_phases(decisions)
        probs = segment_softmax(
            logits.astype(np.float64) / (self.temperature or 1), decisions.starts
        )
        names = map(decisions.game.action_name, decisions.moves.tolist())
        pairs = list(zip(names, probs.tolist(), strict=True))
        return [dict(pairs[first:end]) for first, end in pairwise(decisions.starts)]

    def value(self, view: View) -> dict[str, float]:
        """The seat's expected `points`, and its chance of a score above zero, `win`.

        Where the solver proves a win, or the seat can work out every hand, they follow from that.
        """
        return self.values(self.decisions_of([view]))[0]

    def values(self, decisions: Decisions) -> list[dict[str, float]]:
        self._check_phases(decisions)
        counts_points = self.objective == "points" and not self.shaped
        if counts_points and self.network.has_critic_apart:
            values = self._own_values(decisions)
            # The head has learned at real choices alone.
            if (waits := (np.diff(decisions.starts) < 2) | self.unseen_choices(decisions)).any():
                values[waits] = self._mean_over_deals(decisions[waits], self._at_next_choice)
        else:
            fitted = counts_points and decisions.game.name in winning.fits()
            values = self._mean_over_deals(decisions, partial(self._by_critic, fitted))
        for row, verdict in verdicts_of(NetworkAgent(self.network), decisions).items():
            if not verdict.proof.needs_passes:
                values[row] = verdict.value
        return [{"points": points, "win": win} for points, win in values.tolist()]

    def _own_values(self, decisions: Decisions) -> Float64Array:
        """By decision: the points, and the chance of winning."""
        with self._evaluating():
            own = _value_head(self._outputs(decisions))
        return np.c_[own[:, 0] * stakes_of(decisions, "points"), own[:, -1]]

    def _mean_over_deals(
        self, decisions: Decisions, judge: Callable[[States, Int64Array], FloatArray]
    ) -> Float64Array:
        """Of what `judge` makes of determinizations, for a seat."""
        states = decisions.determinize(VALUE_SAMPLES, logits=self.belief_logits(decisions))
        values = judge(self._after_rules_calls(states), decisions.seats.repeat(VALUE_SAMPLES))
        return np.asarray(values.reshape(-1, VALUE_SAMPLES, 2).mean(1, np.float64))

    def _at_next_choice(self, states: States, seats: Int64Array) -> FloatArray:
        own = np.arange(len(states)), seats
        for _ in range(2):  # if `rule` makes the seat's next choice, on to the one after its calls
            batch = Batch.from_states(states)
            batch.controllers[own] = PAUSED
            batch.play_out(NetworkAgent(self.network).choose)
            states = self._after_rules_calls(batch.states_of())
        values = np.c_[batch.scores[own], batch.scores[own] > 0].astype(np.float64)
        if len(going := np.flatnonzero(~batch.over)):
            values[going] = self._own_values(batch.seen_by(going, seats[going]))
        return values

    def _by_critic(self, fitted: bool, states: States, seats: Int64Array) -> FloatArray:
        """Where its values are not in points, the deals are played out instead."""
        batch, plain = Batch.from_states(states), NetworkAgent(self.network)
        batch.play_out(plain.choose, depth=0 if fitted else None)
        points, own = plain.critic_values(batch.states_of()), (np.arange(len(states)), seats)
        wins = winning.chances(states, points) if fitted else points > 0
        return np.asarray(np.c_[points[own], wins[own]])


class BelievingAgent(NetworkAgent):
    """A network agent for a game whose teams are hidden."""

    def beliefs(self, decisions: Decisions) -> Float64Array:
        """By decision and seat. What the cards alone settle is exact."""
        game = decisions.game
        logits = torch.from_numpy(self.belief_logits(decisions, weight=1))
        log_probs = log_beliefs(game, logits, decisions.information_states)
        assert game.side_letter is not None
        unseen = decisions.unseen()[:, game.side_letter]
        by_count = log_probs[..., game.side_letter].double().cpu().numpy()
        others = 1 - with_total(by_count, unseen)[:, 0]
        guessed = rotated(np.pad(others, ((0, 0), (1, 0))), -decisions.seats)
        counted = game.count_sides(decisions.information_states)
        return np.where((counted == 0) | (counted == 1), counted, guessed)

    def belief(self, view: View) -> tuple[float, ...]:
        """For each seat, the probability that it was dealt a red ten."""
        return tuple(self.beliefs(self.decisions_of([view]))[0].tolist())


def agent_of(network: Network, temperature: float = 0) -> NetworkAgent:
    return (BelievingAgent if network.game.side_letter is not None else NetworkAgent)(
        network, temperature
    )
