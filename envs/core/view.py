"""All that one seat knows, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from envs.engine.options import Rules
from envs.native.arrays import Int8Array

FORMAT = 1  # of `to_dict`
ARRAYS = ("observation", "action_mask")

HistoryEntry = tuple[int, str, str]  # seat, phase, move


class Start(Rules):
    """A position's keys, read-only."""

    what = "the start of a deal"


def as_lists(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items()}


@dataclass(frozen=True)
class View:
    """All that one seat knows, as frozen plain data. Each game's subclass adds its own fields."""

    game: str
    rules: Rules
    seat: int
    phase: str
    turn: int | None
    scores: tuple[int, ...] | None
    hand: str
    legal_moves: tuple[str, ...]
    to_beat: str | None
    to_beat_seat: int | None
    history: tuple[HistoryEntry, ...]
    cards_left: tuple[int, ...]
    # The arrays follow from the other fields, so equality leaves them out.
    observation: Int8Array = field(compare=False, repr=False)
    action_mask: Int8Array = field(compare=False, repr=False)
    # The position at which `history` begins, with a deal's keys, if the deal began at one.
    start: Start | None = field(default=None, kw_only=True)

    @property
    def absent(self) -> tuple[int, ...]:
        """The seats that had no cards at the position where the deal began."""
        counts = self.start["cards_left"] if self.start else ()
        return tuple(seat for seat, count in enumerate(counts) if not count)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, without the arrays. `envs.view_from` reads it back."""
        plain = as_lists({k: v for k, v in vars(self).items() if k not in ARRAYS and k[0] != "_"})
        plain |= {"rules": dict(self.rules), "history": list(map(list, self.history))}
        if start := plain.pop("start", None):  # earlier releases refuse the key
            plain["start"] = as_lists(start)
        return {"format": FORMAT, **plain}

    def describe(self) -> str:
        """The position in words."""
        raise NotImplementedError
