"""All that one seat knows, as plain data."""

from dataclasses import dataclass, field
from typing import Any

from envs.engine.options import Rules
from envs.native.arrays import Int8Array

FORMAT = 1  # of `to_dict`
ARRAYS = ("observation", "action_mask")

HistoryEntry = tuple[int, str, str]  # seat, phase, move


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

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, without the arrays. `envs.view_from` reads it back."""
        plain = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if name not in ARRAYS and name[0] != "_"
        }
        plain |= {"rules": dict(self.rules), "history": list(map(list, self.history))}
        return {"format": FORMAT, **plain}

    def describe(self) -> str:
        """The position in words."""
        raise NotImplementedError
