"""Named fields over a row of int64.

Python reads them through the descriptors here. A kernel reads the same names from a record type.
"""

import copy
from typing import Any, ClassVar, Self

import numpy as np

from envs.native.arrays import Int64Array
from envs.native.records import AT_START

SETUP, START, PLAY, LOG = range(4)  # the parts of a row, in order


class StateField:
    """One number. Over many rows, it is a column."""

    name: str
    offset: int  # in bytes
    start: int  # its first word in the row

    def __init__(self, part: int = PLAY, kept_as: type | None = None) -> None:
        self.part, self.kept_as = part, kept_as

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


class AtStart(StateField):
    """A kept field's value at the position where the deal began. Short numbers keep rows small."""

    def __init__(self, kept: StateField) -> None:
        super().__init__(START)
        self.kept, self.type = kept, np.dtype(kept.kept_as)

    def format(self, state: type["Fields"]) -> np.dtype[Any]:
        return np.dtype((self.type, self.kept.format(state).shape))

    def _cells(self, state: "Fields") -> Any:
        cells = state.row.view(self.type)[..., self.offset // self.type.itemsize :]
        return cells[..., : state.seats] if isinstance(self.kept, BySeat) else cells[..., 0]

    def __get__(self, state: "Fields | None", owner: type) -> Any:
        if state is None:
            return self
        return cells if (cells := self._cells(state)).ndim else cells.item()

    def __set__(self, state: "Fields", value: Any) -> None:
        self._cells(state)[...] = value


class Log(StateField):
    def format(self, state: type["Fields"]) -> np.dtype[Any]:
        return np.dtype((np.int32, state.longest_deal + state.longest_deal % 2))

    def __get__(self, state: "Fields | None", owner: type) -> Any:
        return self if state is None else state.row[..., self.start :].view(np.int32)


def number(*, setup: bool = False, kept: bool = False) -> Any:
    """Declare a field. A deal can be played again from its options and its `setup` fields.

    A position has its own values of the `kept` fields, which must be public and fit in 16 bits.
    """
    return StateField(SETUP if setup else PLAY, np.int16 if kept else None)


def by_seat(*, setup: bool = False, kept: bool = False) -> Any:
    """Declare a field with a number for each seat."""
    return BySeat(SETUP if setup else PLAY, np.int16 if kept else None)


def public_cards() -> Any:
    """Declare a kept field with a set of cards for each seat."""
    return BySeat(PLAY, np.int64)


def step_log() -> Any:
    return Log(LOG)


class Fields:
    """A subclass that names a game's tables lays its fields out, and those that it inherits."""

    __slots__ = ("row",)
    seats: ClassVar[int]
    longest_deal: ClassVar[int]
    fields: ClassVar[dict[str, StateField]]
    kept: ClassVar[list[str]]  # each has a twin in the set-up, whose name begins with `start_`
    size: ClassVar[int]  # of a row, in words
    setup_size: ClassVar[int]  # of all that comes before play
    start_words: ClassVar[slice]  # the last of those, which hold the twins

    def __init_subclass__(cls, tables: Any = None, longest_deal: int = 0) -> None:
        if tables is None:
            return
        cls.seats, cls.longest_deal = tables.seats, longest_deal
        members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
        declared = {name: copy.copy(f) for name, f in members.items() if isinstance(f, StateField)}
        cls.kept = [name for name, field in declared.items() if field.kept_as]
        declared |= {AT_START + name: AtStart(declared[name]) for name in cls.kept}
        cls.fields = dict(sorted(declared.items(), key=lambda item: item[1].part))
        formats = [(name, field.format(cls)) for name, field in cls.fields.items()]
        record: Any = np.dtype(formats, align=True)
        type(tables).state_type, cls.size = record, record.itemsize // 8  # for `records.named`
        for name, field in cls.fields.items():
            field.name, field.offset = name, record.fields[name][1]
            field.start = field.offset // 8
            setattr(cls, name, field)
        firsts = {field.part: field.start for field in reversed(cls.fields.values())}
        cls.setup_size, cls.start_words = firsts[PLAY], slice(firsts[START], firsts[PLAY])

    def __init__(self, row: Int64Array) -> None:
        """It reads and writes `row` itself, which may also be many rows."""
        self.row = row

    def values(self) -> dict[str, Any]:
        """By name, for a pickle that outlasts a change of the layout."""
        return {name: np.array(getattr(self, name)) for name in self.fields}

    def copy(self) -> Self:
        return type(self)(self.row.copy())
