"""The rules that a network has trained under, in all its runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from envs import BadInput, Decisions, Game
from envs.engine.options import Option
from envs.native.arrays import BoolArray

# The options that decide whether a deal has a phase, or what may be said in it.
PHASES = {"bidding": "bid", "auction": "bid", "doubling": "double", "open_hand": "show"}
SKIPPED_BY = {
    "bid": ("bidding", False),
    "double": ("doubling", "none"),
    "show": ("open_hand", False),
}


def _in_force(game: Game, rules: Mapping[str, Any]) -> dict[str, Any]:
    full = game.rules(rules)
    return {name: value for name, value in full.items() if name != "auction" or full["bidding"]}


@dataclass(frozen=True)
class TrainedRules:
    """Empty for a network that has not trained, of which only its version says anything.

    Each method takes the network's own `game`.
    """

    values: Mapping[str, list[Any]] = field(default_factory=dict)  # by option
    shipped: bool = False  # then `rule` makes the calls that its version lacks
    latest: Sequence[Mapping[str, Any]] = ()  # the mix of the run that saved it

    def including(
        self, game: Game, rule_sets: Iterable[Mapping[str, Any]], drop_history: bool = False
    ) -> Self:
        new = [_in_force(game, rules) for rules in rule_sets]
        values = {}
        for option in game.options:
            seen = self._of(game, option) if self.values else []
            seen = [*seen, *(rules.get(option.name) for rules in new)]
            values[option.name] = [value for value in option.values if value in seen]
        if drop_history or "drop_history" in self.values:  # no option, but as lasting a fact
            values["drop_history"] = [True]
        return type(self)(values)

    def _of(self, game: Game, option: Option) -> list[Any]:
        """An option that came after its training was at its default."""
        if not self.values:
            return list(option.values) if option in game.options else [option.default]
        had_none = option.name == "auction" and self.values.get("bidding") == [False]
        return self.values.get(option.name, [] if had_none else [option.default])

    def unseen(self, game: Game, rules: Mapping[str, Any]) -> dict[str, Any]:
        seen = {option.name: self._of(game, option) for option in game.all_options}
        given = _in_force(game, rules)
        return {name: value for name, value in given.items() if value not in seen[name]}

    def _instead_of(self, game: Game, rules: Mapping[str, Any]) -> dict[str, Any]:
        """A value that it knows, for each option that asks for calls that it cannot make."""
        unseen = self.unseen(game, rules)
        return {
            option.name: seen[0]
            for option in (game.options if self.shipped else game.all_options)
            if option.name in unseen.keys() & PHASES
            if (option.name, unseen[option.name]) not in SKIPPED_BY.values()
            if (seen := self._of(game, option))
        }

    def skipping_unseen(self, game: Game, rules: Mapping[str, Any]) -> dict[str, Any]:
        """The options that would take the phases that it cannot play out of a deal."""
        return dict(SKIPPED_BY[PHASES[name]] for name in self._instead_of(game, rules))

    def check(self, game: Game, rules: Mapping[str, Any]) -> None:
        for name, value in self._instead_of(game, rules).items():
            rule = f"{name}={value}".lower()
            under = "" if name == "bidding" else f" under {name}={game.rules(rules)[name]}".lower()
            raise BadInput(
                f"a network that trained only with {rule} cannot {PHASES[name]}{under}:"
                f" add --rule {rule}, or fine-tune it under these rules with --start-from"
            )

    def unseen_choices(self, game: Game, decisions: Decisions) -> BoolArray:
        """Whether each decision is in a phase that it never saw under the deal's rules."""
        unseen, asked = np.zeros(len(decisions), bool), decisions.game
        for option in max(game.options, asked.options, key=len):
            seen = self._of(game, option)
            if PHASES.get(option.name) in asked.phases and len(seen) < len(option.values):
                at = decisions.phases == asked.phases.index(PHASES[option.name])
                if not at.any():
                    continue
                codes = getattr(asked.state_class(decisions[at].information_states), option.name)
                unseen[at] |= ~np.isin(codes, [option.codes[value] for value in seen])
        return unseen
