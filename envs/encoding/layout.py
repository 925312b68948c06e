"""Named slices of a flat array."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from envs.native.arrays import Int8Array


class Field(NamedTuple):
    name: str
    span: slice
    high: int
    meaning: str


class Layout(Mapping[str, slice]):
    """`array[layout["hand"]]` is the field `hand`."""

    def __init__(self, fields: tuple[Field, ...] = ()) -> None:
        self.fields = {field.name: field for field in fields}

    @property
    def size(self) -> int:
        return max((field.span.stop for field in self.fields.values()), default=0)

    @property
    def high(self) -> Int8Array:
        """The largest value of each entry. The smallest is 0."""
        high = np.zeros(self.size, np.int8)
        for field in self.fields.values():
            high[field.span] = field.high
        return high

    def add(self, name: str, width: int, meaning: str, high: int = 1) -> int:
        """Append a field, and return where it starts."""
        start = self.size
        self.fields[name] = Field(name, slice(start, start + width), high, meaning)
        return start

    def __add__(self, other: "Layout") -> "Layout":
        joined = Layout(tuple(self.fields.values()))
        for name, span, high, meaning in other.fields.values():
            joined.add(name, span.stop - span.start, meaning, high)
        return joined

    def __getitem__(self, name: str) -> slice:
        return self.fields[name].span

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)
