"""The rules that a network has trained under, in all its runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from envs import Game

# The phases that a deal has only under one value of an option.
OPTIONAL_PHASES = {"bid": ("bidding", True)}


@dataclass(frozen=True)
class TrainedRules:
    """Empty for a network that has not trained, of which nothing is said."""

    values: Mapping[str, list[Any]] = field(default_factory=dict)  # by option

    def including(self, game: Game, rule_sets: Iterable[Mapping[str, Any]]) -> Self:
        new = [game.rules(rules) for rules in rule_sets]
        values = {}
        for option in game.options:
            seen = [*self._of(option), *(rules[option.name] for rules in new)]
            values[option.name] = [value for value in option.values if value in seen]
        return type(self)(values)

    def _of(self, option: Any) -> list[Any]:
        """An option that a later release added was at its default."""
        return self.values.get(option.name, [option.default]) if self.values else []

    def unseen(self, game: Game, rules: Mapping[str, Any]) -> dict[str, Any]:
        full, options = game.rules(rules), game.options if self.values else ()
        return {o.name: full[o.name] for o in options if full[o.name] not in self._of(o)}

    def unseen_phases(self) -> dict[str, tuple[str, Any]]:
        """Each with an option, and the value that keeps the phase out of a deal."""
        return {
            phase: (option, seen[0])
            for phase, (option, value) in OPTIONAL_PHASES.items()
            if (seen := self.values.get(option)) and value not in seen
        }
