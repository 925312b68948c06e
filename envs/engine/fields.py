"""Named fields over a row of int64.

Python reads them through the descriptors here. A kernel reads the same names from a record type.
"""

import copy
from typing import Any, ClassVar, Self

import numpy as np

from envs.native.arrays import Int64Array

SETUP, PLAY, LOG = range(3)  # the parts of a row, in order


class StateField:
    """One number. Over many rows, it is a column."""

    name: str
    start: int  # its first word in the row

    def __init__(self, part: int = PLAY) -> None:
        self.part = part

    def format(self, state: type["Fields"]) -> np.dtype[Any]:
        return np.dtype(np.int64)

    def __get__(self, state: "Fields | None", owner: type) -> Any:
        if state is None:
            return self
        return state.row.item(self.start) if state.row.ndim == 1 else state.row[:, self.start]

    def __set__(self, state: "Fields", value: Any) -> None:
        state.row[..., self.start] = value


class BySeat(StateField):
    def format(self, state: type["Fields"]) -> np.dtype[Any]:
        return np.dtype((np.int64, state.seats))

    def __get__(self, state: "Fields | None", owner: type) -> Any:
        return self if state is None else state.row[..., self.start : self.start + state.seats]

    def __set__(self, state: "Fields", value: Any) -> None:
        state.row[..., self.start : self.start + state.seats] = value


class Log(StateField):
    def format(self, state: type["Fields"]) -> np.dtype[Any]:
        return np.dtype((np.int32, state.longest_deal + state.longest_deal % 2))

    def __get__(self, state: "Fields | None", owner: type) -> Any:
        return self if state is None else state.row[..., self.start :].view(np.int32)


def number(*, setup: bool = False) -> Any:
    """Declare a field. A deal can be played again from its options and its `setup` fields."""
    return StateField(SETUP if setup else PLAY)


def by_seat(*, setup: bool = False) -> Any:
    """Declare a field with a number for each seat."""
    return BySeat(SETUP if setup else PLAY)


def step_log() -> Any:
    return Log(LOG)


class Fields:
    """A subclass that names a game's tables lays its fields out, and those that it inherits."""

    __slots__ = ("row",)
    seats: ClassVar[int]
    longest_deal: ClassVar[int]
    fields: ClassVar[dict[str, StateField]]
    size: ClassVar[int]  # of a row, in words
    setup_size: ClassVar[int]  # of its first part

    def __init_subclass__(cls, tables: Any = None, longest_deal: int = 0) -> None:
        if tables is None:
            return
        cls.seats, cls.longest_deal, cls.fields, cls.size = tables.seats, longest_deal, {}, 0
        members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
        declared = [name for name, value in members.items() if isinstance(value, StateField)]
        for name in sorted(declared, key=lambda name: members[name].part):
            field = cls.fields[name] = copy.copy(members[name])
            field.name, field.start = name, cls.size
            setattr(cls, name, field)
            cls.size += field.format(cls).itemsize // 8
        cls.setup_size = min(field.start for field in cls.fields.values() if field.part == PLAY)
        formats = [(name, field.format(cls)) for name, field in cls.fields.items()]
        type(tables).state_type = np.dtype(formats, align=True)  # for `native.records.named`

    def __init__(self, row: Int64Array) -> None:
        """It reads and writes `row` itself, which may also be many rows."""
        self.row = row

    def values(self) -> dict[str, Any]:
        """By name, for a pickle that outlasts a change of the layout."""
        return {name: np.array(getattr(self, name)) for name in self.fields}

    def copy(self) -> Self:
        return type(self)(self.row.copy())
