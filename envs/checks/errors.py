"""The errors that a user's input can cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any


class BadInput(ValueError):
    """Input that cannot be used. The message names the cause."""


class IllegalMove(BadInput):
    """A move that the rules do not allow now. Nothing has changed."""


class NewerFormat(BadInput):
    """A file from a later Kkota. It is not damaged, so nothing may fall back past it."""


class TooLarge(BadInput, MemoryError):
    """More memory was asked for than there is."""


def lacks_memory(error: BaseException) -> bool:
    """Torch and oneDNN have no class of their own for it."""
    signs = ("allocate memory", "out of memory", "bad_alloc", "not enough memory")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError | OSError) and any(sign in str(error) for sign in signs)
    )


@contextmanager
def within_memory(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not lacks_memory(error):
            raise
        raise TooLarge(f"there is not enough memory for {what}") from None


def brief(value: object, limit: int = 80) -> str:
    """A value as it goes into a message: quoted, with control characters escaped, and short."""
    if isinstance(value, int) and value.bit_length() > 4 * limit:
        return "a huge number"
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."


def unknown(what: str, name: object, valid: Iterable[str]) -> BadInput:
    return BadInput(f"unknown {what} {brief(name)}; choose from: {', '.join(valid)}")


def as_scalar(value: Any) -> Any:
    """NumPy's and PyTorch's scalars as Python's."""
    return value.item() if getattr(value, "shape", None) == () else value


def true_or_false(name: str, value: object) -> bool:
    if value not in (True, False):
        raise BadInput(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise BadInput(
            f"{name} must be a whole number from {low:,} to {high:,}, not {brief(value)}"
        )
    return int(value)
